"""Commands for forecasts, and for chains that were made on the surrogate for CLASS."""

from pathlib import Path
from typing import Annotated

import typer

import eor_gp
from eor_gp.base.rounding import rounded
from eor_gp.reports.summary import aligned, format_check

from .app import Json, Mpi, Output, ParamFile, Workers, app, given


@app.command()
def fisher(
    param: ParamFile,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Write the covariance here.")
    ] = None,
    as_json: Json = False,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Forecast a .param file's errors from the Fisher matrix at its central values."""
    from eor_gp.base.storage import to_json

    result = eor_gp.fisher(param, output, workers=workers, mpi=mpi)
    if as_json:
        print(to_json(result))
        return
    rows = [("parameter", "value", "sd")]
    for name in result["main_parameters"]:
        forecast = result["parameters"][name]
        value, sd = rounded(forecast["sd"], forecast["value"], forecast["sd"])
        rows.append((name, value, sd))
    print(aligned(rows))
    print(f"\nNoiseless mocks stand for: {', '.join(result['mocks'])}.")


@app.command()
def reweight(
    chains: Annotated[Path, typer.Argument(help="MontePython's output folder, or Cobaya's output root.")],
    output: Output,
    samples: Annotated[
        int | None, typer.Option(min=2, help="Steps to keep. Default: 64, for a check.")
    ] = None,
    burn_in: Annotated[float | None, typer.Option(help="Share of each chain to drop. Default: 0.3.")] = None,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Check and reweight a chain of MontePython or Cobaya with exact CLASS."""
    summary = eor_gp.reweight(
        chains, output, workers=workers, mpi=mpi, **given(samples=samples, burn_in=burn_in)
    )
    print(format_check(summary["surrogate"]))
    print(f"The reweighted samples are in {output}")
