"""The command that reproduces the papers."""

from typing import Annotated

import typer

import eor_gp

from .app import NOT_CONVERGED, Mpi, Output, Seed, Workers, app

Target = Annotated[str, typer.Argument(metavar="gp-table1|gp-table2|z7-table2")]


@app.command()
def reproduce(
    target: Target, output: Output, seed: Seed = 0, workers: Workers = None, mpi: Mpi = False
) -> None:
    """Recompute a paper's table beside its printed values, with its figures."""
    summary = eor_gp.reproduce(target, output, seed=seed, workers=workers, mpi=mpi)
    print(summary["table"])
    print(f"Results and figures are in {output}")
    if not summary["converged"]:
        raise typer.Exit(NOT_CONVERGED)
