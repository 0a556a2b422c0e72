"""Commands that fit, mock or evaluate a history."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import eor_gp
from eor_gp.reports.summary import aligned, format_summary, too_coarse

from .app import Json, Mpi, Output, ParamFile, Seed, Workers, app, given

Uv = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="UV densities. `eor-gp data` lists the names.")
]
Qhii = Annotated[str | None, typer.Option(metavar="NAME|FILE|none", help="Ionized fractions.")]
Tau = Annotated[
    str | None, typer.Option(metavar="NAME|none", help="A CMB optical depth, or one like 0.054+-0.007.")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="gp, nodes, evolving, evolving_gp or tanh.")]
Clumping = Annotated[
    float | None,
    typer.Option(metavar="C", min=0, help="Fix C_HII; in an evolving model, its value at z = 6."),
]
Truncation = Annotated[float | None, typer.Option(metavar="M", help="Count galaxies down to this magnitude.")]
Weighting = Annotated[
    str | None, typer.Option(metavar="equal|simulated", help="How Q goes from mass to volume.")
]
Ess = Annotated[int | None, typer.Option(min=1, help="Effective samples to reach. Default: 2000.")]
MaxSteps = Annotated[
    int | None, typer.Option(min=1, help="Steps of each walker before giving up. Default: 40000.")
]
NOT_CONVERGED = 3  # exit status


def report(summary: Mapping[str, Any], output: Path) -> None:
    print(format_summary(summary))
    if "class_tau_reio" in summary:
        print(f"CLASS gives the median history tau = {summary['class_tau_reio']:.4f}.")
    print(f"Results and figures are in {output}")
    if not summary["converged"]:
        print(
            f"To go on, run the same command with {'--exact' if too_coarse(summary) else 'a larger --max-steps'}."
        )
        raise typer.Exit(NOT_CONVERGED)


@app.command()
def reconstruct(
    output: Output,
    uv: Uv = None,
    qhii: Qhii = None,
    tau: Tau = None,
    model: Model = None,
    clumping: Clumping = None,
    m_trunc: Truncation = None,
    weighting: Weighting = None,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
) -> None:
    """Reconstruct the history from measurements, and run it through CLASS."""
    choices = given(
        uv=uv, qhii=qhii, tau=tau, model=model, clumping=clumping, m_trunc=m_trunc, weighting=weighting
    )
    limits = given(ess=ess, max_steps=max_steps)
    report(eor_gp.reconstruct(output, seed=seed, workers=workers, **limits, **choices), output)


@app.command()
def run(
    param: ParamFile,
    output: Output,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Reweight every kept sample with exact CLASS.")
    ] = False,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Sample a .param file with the built-in engine. A killed run resumes."""
    limits = given(ess=ess, max_steps=max_steps)
    report(eor_gp.run(param, output, seed=seed, exact=exact, workers=workers, mpi=mpi, **limits), output)


@app.command()
def mock(
    param: ParamFile,
    output: Output,
    noise: Annotated[bool, typer.Option("--noise", help="Add a draw of the noise.")] = False,
    seed: Seed = 0,
) -> None:
    """Write the mock data that a .param file would fit."""
    from eor_gp.base.kernels import interpreted

    with interpreted():
        files = eor_gp.mock(param, output, noise=noise, seed=seed)
    for name, file in files.items():
        print(f"{name}: {file}")
    print(f"{output / 'mock.param'} fits them.")


def _setting(text: str) -> tuple[str, float | str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise eor_gp.InputError(f"--set takes NAME=VALUE, as in H0=70, not {text!r}.")
    try:
        return name, float(value)
    except ValueError:
        return name, value


@app.command()
def history(
    file: Annotated[Path, typer.Argument(help="A table of Q, x_HI or x_e against redshift.")],
    quantity: Annotated[
        str | None, typer.Option(metavar="Q|xHI|xe", help="Needed if no header names it.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Write spectra here.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A CLASS parameter.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give tau, z_reio and the CMB spectra of a tabulated history."""
    from eor_gp.base.kernels import interpreted
    from eor_gp.base.storage import to_json

    with interpreted():
        result = eor_gp.history(file, quantity, output=output, cosmology=dict(map(_setting, settings or ())))
    numbers = [
        (name, f"{value:.5g}")
        for name, value in result.items()
        if isinstance(value, float) and name != "tau_extension"
    ]
    ending = f"Spectra and figures are in {output}" if output else "Add -o DIR for the CMB spectra."
    print(to_json(result) if as_json else "\n".join([aligned(numbers), *result["remarks"], ending]))
