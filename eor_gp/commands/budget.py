"""`eor-gp budget`: the photons that galaxies must supply, against the faintest galaxy counted."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import (
    Workers,
    open_parallel,
)
from eor_gp.base.storage import write_json
from eor_gp.checks.predictive import DRAWS, predictive_check
from eor_gp.checks.tau import TauSamples
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.names import match_name
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.figures.comparison import draw_photon_budget
from eor_gp.inference.fit import statistics
from eor_gp.inference.reconstruction import Choices, reconstruction_run
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling
from eor_gp.likelihoods.emissivity import Emissivity
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator
from eor_gp.reionization.models import MODELS

from .batch import MAX_RUNS, check_data, finish, several

TRUNCATIONS = (-17.0, -15.0, -13.0, -11.0)
REDSHIFTS = (6.0, 8.0, 10.0)
CLUMPING = (1.0, 100.0)  # the prior on C_HII when that is what the data must find
_EDGE = 0.1  # an interval that ends this near a bound, in units of its own width, is cut by it


def _needed(
    choices: Choices, fesc_xi: float | None, emissivity: str | None, folder: Path, sampling: Sampling
) -> dict[str, Any]:
    run, sought = (
        reconstruction_run(choices, sampling, folder),
        "log10_fesc_xi" if fesc_xi is None else "C_HII",
    )
    if fesc_xi is not None:
        run = run.with_parameter("log10_fesc_xi", default=fesc_xi, step=0.0)
        run = run.with_parameter("C_HII", lower=CLUMPING[0], upper=CLUMPING[1])
    if emissivity:
        run = run.with_options(Emissivity.name, dataset=emissivity).anchored(Path.cwd())
    result = finish(run, folder, sampling)
    sources, row = result.posterior.predict(result.draws(DRAWS))[0].sources, {}
    for name, curves in (("log10_fesc_xi", sources.log10_fesc_xi), ("C_HII", sources.clumping)):
        values = np.broadcast_to(curves, (len(curves), len(Z_GRID))) @ grid_interpolator(REDSHIFTS)
        row[name] = [statistics(column, np.ones(len(column))) for column in values.T]

    found, prior = (
        statistics(result.samples[sought], result.weights),
        run.varied[sought],
    )
    margin = _EDGE * (found["hi95"] - found["lo95"])
    check = predictive_check(result)[0]["predictive"]
    return row | {
        "m_trunc": choices.m_trunc,
        "tau": TauSamples.of(result).statistics,
        "p": min(each["p"] for each in (check, *check["sets"].values())),
        "acceptable": check["acceptable"],
        "at_bound": min(found["lo95"] - prior.lower, prior.upper - found["hi95"]) < margin,
        "folder": folder.name,
    }


def budget(
    output: Path | str,
    *,
    m_trunc: Iterable[float] | float = TRUNCATIONS,
    fesc_xi: float | None = None,
    emissivity: str | Path | None = None,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    workers: Workers = None,
    mpi: bool = False,
    **choices: Any,
) -> dict[str, Any]:
    """Fit at each truncation, and return what budget.json holds. Calling again resumes.

    It finds f_esc xi_ion or, if `fesc_xi` gives the log10 of that at z = 6, the clumping.
    `choices` are the other fields of `Choices`. `emissivity` adds measurements of the emissivity.
    """
    folder, base = Path(output), Choices(**choices)
    model = MODELS[match_name(base.model, MODELS, "model")]
    if not model.has_galaxies:
        raise InputError(f"The {model.name} model has no galaxies, so it has no photon budget.")
    known = model.parameters["log10_fesc_xi"]
    if fesc_xi is not None and base.clumping is not None:
        raise InputError("Give f_esc xi_ion or the clumping, not both. The data find the other.")
    if fesc_xi is not None and not known.lower <= fesc_xi <= known.upper:
        raise InputError(
            f"log10 f_esc xi_ion in Hz/erg must be from {known.lower} to {known.upper}, not {fesc_xi:g}."
        )
    if not 0 < len(limits := sorted(several(map(float, several(m_trunc))))) <= MAX_RUNS:
        raise InputError(f"Give from 1 to {MAX_RUNS} truncations, not {len(limits)}.")
    check_data(base)
    for limit in limits:
        load_uv(str(base.uv), limit)
    extra = None if str(emissivity).lower() == "none" else str(emissivity)
    if extra:
        load_emissivity(extra)

    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    given = {"fesc_xi": fesc_xi, "emissivity": extra, **vars(base), "model": model.name}
    jobs = [
        (replace(base, m_trunc=limit), fesc_xi, extra, folder / f"m_trunc{limit}", sampling)
        for limit in limits
    ]
    with (
        open_parallel(workers, mpi=mpi) as parallel,
        output_folder(folder, {"command": "budget", "seed": seed, **given}),
    ):
        rows = parallel.map(_needed, jobs, label=f"Fitting {len(jobs)} truncations")
        sought = "log10_fesc_xi" if fesc_xi is None else "C_HII"
        evolves = any(np.ptp([level["median"] for level in row[sought]]) > 1e-6 for row in rows)
        result = {
            "sought": sought,
            "z": REDSHIFTS[: None if evolves else 1],
            "evolves": evolves,
            "given": given,
            "rows": rows,
        }
        draw_photon_budget(result, folder / "budget")
        write_json(folder / "budget.json", formats.PHOTON_BUDGET, result)
    return result
