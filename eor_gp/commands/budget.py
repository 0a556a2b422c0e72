"""`eor-gp budget`: the photons that galaxies must supply, against the faintest galaxy counted."""

from collections.abc import Iterable
from pathlib import Path

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import Workers, open_parallel
from eor_gp.base.storage import write_json
from eor_gp.checks.photon_budget import BudgetQuestion, PhotonBudget, Truncation, truncation
from eor_gp.checks.variants import MAX_RUNS
from eor_gp.datasets.sources import Source, is_in_memory
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.figures.comparison import draw_photon_budget
from eor_gp.inference.reconstruction import (
    DEFAULT_MODEL,
    DEFAULT_QHII,
    DEFAULT_UV,
    MODELS_DEFAULT,
    Choices,
    named_model,
)
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling
from eor_gp.reports.as_json import photon_budget_record, question_record
from eor_gp.reports.records import PhotonBudgetRecord

from .arguments import checked_arguments
from .batch import finish, optional, require_ionization_data, several

TRUNCATIONS = (-17.0, -15.0, -13.0, -11.0)


@checked_arguments
def budget(
    output: Path | str,
    *,
    m_trunc: Iterable[float] | float = TRUNCATIONS,
    fesc_xi: float | None = None,
    clumping: float | None = None,
    emissivity: Source | None = None,
    uv: Source = DEFAULT_UV,
    qhii: Source | None = DEFAULT_QHII,
    igm: Source | None = MODELS_DEFAULT,
    tau: Source | None = None,
    model: str = DEFAULT_MODEL,
    kernel: str | None = None,
    weighting: str | None = None,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    workers: Workers = None,
    mpi: bool = False,
) -> PhotonBudgetRecord:
    """Find the f_esc xi_ion, or the clumping, that the data need at each truncation. Calling again resumes.

    Args:
        output: The folder for the runs, the figure and budget.json.
        m_trunc: The faintest absolute magnitudes to count.
        fesc_xi: Fix log10 f_esc xi_ion at z = 6, in Hz/erg, and find the clumping.
        clumping: Fix C_HII at z = 6, in a model that has it.
        emissivity: Measurements of the emissivity to fit too: a name or a file.
        uv: UV luminosity functions, or a shipped set that was made from some.
        qhii: Ionized fractions.
        igm: Photoionization rates and mean free paths. By default the shipped set, if the model predicts them.
        tau: A CMB optical depth to fit too.
        model: A shipped model with galaxies, or your own `eor_...`.
        kernel: The GP's. By default the model's.
        weighting: "equal" or "simulated". By default the model's.
        seed: Of the random numbers.
        ess: The effective samples of each fit.
        max_steps: The steps of each walker after which a fit is given up.
        workers: A number of local processes, or an executor. By default, one process a core.
        mpi: Work on the ranks of an MPI job instead.

    Returns:
        What budget.json holds.

    Raises:
        InputError: If an option is wrong, which is found before any fit, or a fit does not converge.
    """
    folder = Path(output)
    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    name = named_model(model).name
    choices = Choices(
        uv=uv, qhii=qhii, igm=igm, tau=tau, model=name, kernel=kernel, clumping=clumping, weighting=weighting
    )
    require_ionization_data(choices)
    question = BudgetQuestion(
        choices, fesc_xi, emissivity if is_in_memory(emissivity) else optional(emissivity)
    )
    magnitudes = sorted({float(each) for each in several(m_trunc)})
    if not 0 < len(magnitudes) <= MAX_RUNS:
        raise InputError(f"Give from 1 to {MAX_RUNS} truncations, not {len(magnitudes)}.")
    for magnitude in magnitudes:
        load_uv(uv, magnitude)

    job = {"command": "budget", "seed": seed, **question_record(question)}
    with open_parallel(workers, mpi=mpi) as parallel, output_folder(folder, job):
        jobs = [(question, magnitude, folder / f"m_trunc{magnitude}", sampling) for magnitude in magnitudes]
        rows = parallel.map(_fitted_truncation, jobs, label=f"Fitting {len(jobs)} truncations")
        result = PhotonBudget(question, rows)
        record = photon_budget_record(result)
        write_json(folder / "budget.json", formats.PHOTON_BUDGET, record)
        draw_photon_budget(result, folder / "budget")
    return record


def _fitted_truncation(
    question: BudgetQuestion, m_trunc: float, folder: Path, sampling: Sampling
) -> Truncation:
    fit = finish(question.run(m_trunc, sampling, folder), folder, sampling)
    return truncation(question, m_trunc, fit, folder.name)
