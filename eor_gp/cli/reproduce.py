"""The command that reproduces the papers."""

from typing import Annotated

import typer

import eor_gp

from .app import Output, Seed, Workers, app
from .fitting import NOT_CONVERGED


@app.command()
def reproduce(
    target: Annotated[str, typer.Argument(metavar="gp-table1|gp-table2|z7-table2")],
    output: Output,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Recompute a paper's table beside its printed values, with its figures."""
    summary = eor_gp.reproduce(target, output, seed=seed, workers=workers)
    print(summary["table"])
    print(f"Results and figures are in {output}")
    if not summary["converged"]:
        print("NOT CONVERGED: see each run's summary.json before you use these numbers.")
        raise typer.Exit(NOT_CONVERGED)
