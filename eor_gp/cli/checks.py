"""Commands that check, compare and export reconstructions."""

from pathlib import Path
from typing import Annotated

import typer

import eor_gp
from eor_gp.reports.checks import format_checks, format_comparison, format_photon_budget

from .app import (
    Clumping,
    Ess,
    Igm,
    Kernel,
    MaxSteps,
    Model,
    Mpi,
    Output,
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

Finished = Annotated[Path, typer.Argument(metavar="DIR", help="The output folder of reconstruct or run.")]


def _repeatable(metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=f"{text} Can be repeated.")


@app.command()
def check(
    folder: Finished,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    only: Annotated[
        list[str] | None,
        _repeatable("NAME...", "predictive, influence, prior, profile, tension or evidence."),
    ] = None,
    tau: Annotated[
        list[str] | None,
        _repeatable("NAME|VALUE", "A CMB tau for the tension, like 0.09+-0.012. Default: all shipped."),
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Make the checks that a referee asks of a finished run."""
    if more and not only:
        raise eor_gp.InputError(f"Give one folder, not also {more[0]!r}. Names of checks follow --only.")
    names = [*(only or ()), *(more or ())]
    print(format_checks(eor_gp.check(folder, only=names, tau=tau or (), seed=seed, workers=workers, mpi=mpi)))
    print(f"\nFigures and checks.json are in {folder / 'checks'}")


@app.command()
def compare(
    output: Output,
    model: Annotated[list[str] | None, _repeatable("NAME", "A model.")] = None,
    weighting: Annotated[list[str] | None, _repeatable("equal|simulated", "A weighting of Q.")] = None,
    uv: Annotated[list[str] | None, _repeatable("NAME|FILE", "UV densities.")] = None,
    kernel: Annotated[list[str] | None, _repeatable("NAME", "A kernel of the GP.")] = None,
    igm: Annotated[
        list[str] | None, _repeatable("NAME|FILE|none", "Photoionization rates and mean free paths.")
    ] = None,
    qhii: Qhii = None,
    tau: Tau = None,
    clumping: Clumping = None,
    m_trunc: Truncation = None,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Compare models, weightings, UV sets, kernels and IGM data, and give the error budget of tau.

    If any of these five is repeated, all combinations are run, and the first is the baseline. Otherwise each
    one that is not given is varied in turn. A killed comparison resumes.
    """
    options = given(model=model, weighting=weighting, uv=uv, qhii=qhii, tau=tau, clumping=clumping)
    options |= given(kernel=kernel, igm=igm, m_trunc=m_trunc, ess=ess, max_steps=max_steps)
    print(format_comparison(eor_gp.compare(output, seed=seed, workers=workers, mpi=mpi, **options)))
    print(f"Runs, figures and compare.json are in {output}")


@app.command()
def budget(
    output: Output,
    m_trunc: Annotated[
        list[float] | None, _repeatable("M", "A truncation. Default: -17, -15, -13, -11.")
    ] = None,
    fesc_xi: Annotated[
        float | None,
        typer.Option(metavar="LOG10", help="Fix log10 f_esc xi_ion at z = 6, and find the clumping."),
    ] = None,
    clumping: Clumping = None,
    emissivity: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Also fit emissivities, such as ndot_ion.")
    ] = None,
    uv: Uv = None,
    qhii: Qhii = None,
    igm: Igm = None,
    tau: Tau = None,
    model: Model = None,
    kernel: Kernel = None,
    weighting: Weighting = None,
    seed: Seed = 0,
    ess: Ess = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Give the f_esc xi_ion, or the clumping, that the data need against M_trunc."""
    options = given(
        m_trunc=m_trunc, fesc_xi=fesc_xi, clumping=clumping, emissivity=emissivity, uv=uv, qhii=qhii
    )
    options |= given(
        igm=igm, tau=tau, model=model, kernel=kernel, weighting=weighting, ess=ess, max_steps=max_steps
    )
    print(format_photon_budget(eor_gp.budget(output, seed=seed, workers=workers, mpi=mpi, **options)))
    print(f"Runs, the figure and budget.json are in {output}")


@app.command()
def export(
    folder: Finished,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Default: export, inside the run's folder."),
    ] = None,
    flat_prior: Annotated[
        bool, typer.Option("--flat-prior", help="Reweight tau to a flat prior first.")
    ] = False,
    seed: Seed = 0,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    mpi: Mpi = False,
) -> None:
    """Write tau as a likelihood for Cobaya and MontePython, a LaTeX table, and the references."""
    written = eor_gp.export(
        folder,
        output,
        flat_prior=flat_prior,
        seed=seed,
        workers=workers,
        mpi=mpi,
        **given(max_steps=max_steps),
    )
    print(*written["remarks"], "", *written["files"], sep="\n")
