"""Commands that prepare other samplers."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import eor_gp

from .app import Output, ParamFile, app


@app.command()
def montepython_setup(
    montepython: Annotated[Path, typer.Argument(metavar="MONTEPYTHON_DIR", help="MontePython's top folder.")],
    output: Output,
    likelihood: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add a likelihood of your own.")
    ] = None,
) -> None:
    """Write a folder from which an unmodified MontePython runs eor-gp."""
    for file in eor_gp.montepython_setup(montepython, output, likelihood or ()):
        print(f"Kept {file}, which differs from the shipped one. Delete it to get that.")
    script = montepython / "montepython/MontePython.py"
    inputs = ["--conf", str(output / "default.conf"), "-p", str(output / "input/reconstruction.param")]
    _suggest(["python", str(script), "run", *inputs, "-o", "mcmc", "--silent"])


@app.command()
def cobaya_input(
    param: ParamFile,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The YAML file.")],
) -> None:
    """Translate a .param file for cobaya-run."""
    from eor_gp.base.kernels import interpreted

    with interpreted():
        eor_gp.cobaya_input(param, output)
    _suggest(["cobaya-run", str(output), "-o", "chains/run"])


def _suggest(command: list[str]) -> None:
    print(f"Now, for example:\n{shlex.join(command)}")
