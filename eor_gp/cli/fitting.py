"""Commands that fit a run, or write the mocks that it would fit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

import eor_gp
from eor_gp.reports.summary import format_summary

from .app import (
    NOT_CONVERGED,
    Clumping,
    Ess,
    Igm,
    Kernel,
    MaxSteps,
    Model,
    Mpi,
    Output,
    ParamFile,
    Qhii,
    Seed,
    Tau,
    Truncation,
    Uv,
    Weighting,
    Workers,
    app,
    given,
)

Exact = Annotated[bool, typer.Option("--exact", help="Reweight every kept sample with exact CLASS.")]
Noise = Annotated[bool, typer.Option("--noise", help="Add a draw of the noise.")]


@app.command()
def reconstruct(
    output: Output,
    uv: Uv = None,
    qhii: Qhii = None,
    igm: Igm = None,
    tau: Tau = None,
    model: Model = None,
    kernel: Kernel = None,
    clumping: Clumping = None,
    m_trunc: Truncation = None,
    weighting: Weighting = None,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Reconstruct the history from measurements, and run it through CLASS."""
    summary = eor_gp.reconstruct(
        output,
        **given(uv=uv, qhii=qhii, igm=igm, tau=tau),
        **given(model=model, kernel=kernel, clumping=clumping, m_trunc=m_trunc, weighting=weighting),
        **given(seed=seed, ess=ess, max_steps=max_steps, workers=workers, mpi=mpi),
    )
    _report(summary, output)


@app.command()
def run(
    param: ParamFile,
    output: Output,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    exact: Exact = False,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Sample a .param file with the built-in engine. A killed run resumes."""
    limits = given(ess=ess, max_steps=max_steps)
    summary = eor_gp.run(param, output, seed=seed, exact=exact, workers=workers, mpi=mpi, **limits)
    _report(summary, output)


@app.command()
def mock(param: ParamFile, output: Output, noise: Noise = False, seed: Seed = 0) -> None:
    """Write the mock data that a .param file would fit."""
    from eor_gp.base.kernels import interpreted

    with interpreted():
        files = eor_gp.mock(param, output, noise=noise, seed=seed)
    for likelihood, file in files.items():
        print(f"{likelihood}: {file}")
    print(f"{output / 'mock.param'} fits them.")


def _report(summary: Mapping[str, Any], output: Path) -> None:
    """Print a fit's summary, and exit with `NOT_CONVERGED` if it has not converged."""
    print(format_summary(summary))
    if "class_tau_reio" in summary:
        print(f"CLASS gives the median history tau = {summary['class_tau_reio']:.4f}.")
    print(f"Results and figures are in {output}")
    if summary["converged"]:
        return
    if not summary["diagnosis"]:  # whose messages say what to try
        print("To go on, run the same command with a larger --max-steps.")
    raise typer.Exit(NOT_CONVERGED)
