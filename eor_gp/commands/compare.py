"""`eor-gp compare`: models, weightings and UV sets side by side, and the error budget of tau."""

from pathlib import Path
from typing import cast

from eor_gp.base import formats
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import Workers, open_parallel
from eor_gp.base.storage import write_json
from eor_gp.checks.base import CheckSettings
from eor_gp.checks.comparison import ComparedRun, Comparison
from eor_gp.checks.registry import find_checks
from eor_gp.checks.variants import AXES, Variant, plan_variants
from eor_gp.datasets.sources import Source
from eor_gp.figures.comparison import draw_comparison, draw_error_budget
from eor_gp.inference.reconstruction import (
    DEFAULT_QHII,
    Choices,
    reconstruction_run,
)
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling
from eor_gp.reports.as_json import comparison_record
from eor_gp.reports.records import ComparisonRecord, InfluenceRecord

from .arguments import checked_arguments
from .batch import Names, Sources, finish, optional, require_ionization_data, several
from .check import run_checks


@checked_arguments
def compare(
    output: Path | str,
    *,
    model: Names = (),
    weighting: Names = (),
    uv: Sources = (),
    qhii: Source | None = DEFAULT_QHII,
    tau: Source | None = None,
    clumping: float | None = None,
    m_trunc: float | None = None,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    workers: Workers = None,
    mpi: bool = False,
) -> ComparisonRecord:
    """Fit several variants of a reconstruction, each in a folder inside `output`. Calling again resumes.

    If one of `model`, `weighting` and `uv` has several values, all combinations are fitted, and the first
    is the baseline. Otherwise each of them that is not given is varied in turn.

    Args:
        output: The folder for the runs, the figures and compare.json.
        model: Shipped models, or your own `eor_...`.
        weighting: "equal", "simulated" or both.
        uv: UV data sets or files.
        qhii: The ionized fractions of every run.
        tau: A CMB optical depth for every run to fit.
        clumping: A value at which to fix C_HII, in the models that have it.
        m_trunc: The faintest absolute magnitude counted in the UV densities.
        seed: Of the random numbers.
        ess: The effective samples of each fit.
        max_steps: The steps of each walker after which a fit is given up.
        workers: A number of local processes, or an executor. By default, one process a core.
        mpi: Work on the ranks of an MPI job instead.

    Returns:
        What compare.json holds.

    Raises:
        InputError: If an option is wrong, which is found before any fit, or a fit does not converge.
    """
    folder = Path(output)
    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    base = Choices(qhii=qhii, tau=tau, clumping=clumping, m_trunc=m_trunc)
    require_ionization_data(base)
    asked = {"model": model, "weighting": weighting, "uv": uv}
    variants = plan_variants(base, {axis: list(map(str, several(values))) for axis, values in asked.items()})
    shared = {name: str(value) for name, value in vars(base).items() if name not in AXES}
    job = {"command": "compare", "seed": seed, **shared}
    with open_parallel(workers, mpi=mpi) as parallel, output_folder(folder, job):
        jobs = [(variant, folder / variant.folder, sampling) for variant in variants]
        runs = parallel.map(_fitted_variant, jobs, label=f"Fitting {len(jobs)} runs")
        left_out = _influence(
            folder / variants[0].folder, CheckSettings(sampling=sampling, parallel=parallel)
        )
        comparison = Comparison.of(runs, left_out, cmb=optional(base.tau))
        draw_comparison(comparison, folder / "comparison")
        draw_error_budget(comparison, folder / "error_budget")
        record = comparison_record(comparison)
        write_json(folder / "compare.json", formats.COMPARISON, record)
    return record


def _fitted_variant(variant: Variant, folder: Path, sampling: Sampling) -> ComparedRun:
    fit = finish(reconstruction_run(variant.choices, sampling, folder), folder, sampling)
    return ComparedRun.of(variant, fit, CheckSettings(sampling=sampling))


def _influence(folder: Path, settings: CheckSettings) -> dict[str, float]:
    """The shift of tau without each measurement, for the run in `folder`. It is empty if none can be left out."""
    (record,) = run_checks(folder, find_checks(["influence"]), settings).values()
    return {each["label"]: each["shift"] for each in cast(InfluenceRecord, record).get("measurements", [])}
