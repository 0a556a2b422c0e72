"""`eor-gp reconstruct`: from measurements to a history, and through CLASS."""

from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.parallel import (
    Workers,
    open_parallel,
)
from eor_gp.base.progress import progress
from eor_gp.base.storage import write_json
from eor_gp.checks.predictive import predictive_check
from eor_gp.figures.fit import draw_fit
from eor_gp.inference.folder.writing import write_montepython_inputs, write_run
from eor_gp.inference.reconstruction import Choices, reconstruction_run
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling

from .history import L_MAX, write_spectra
from .run import fitted


def reconstruct(
    output: Path | str,
    *,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    workers: Workers = None,
    **choices: Any,
) -> dict[str, Any]:
    """Fit a model to the data, write all results in `output`, and return the summary.

    `choices` are the fields of `Choices`: uv, qhii, tau, model, clumping, m_trunc and weighting.
    """
    folder = Path(output)
    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    description = reconstruction_run(Choices(**choices), seed)
    with open_parallel(workers) as parallel, fitted(description, folder, sampling, parallel) as result:
        entries, remarks = predictive_check(result)
        write_run(result, folder)
        summary = result.summary() | entries
        summary["remarks"] += remarks
        if not result.posterior.needs.history:
            summary["remarks"].append(
                "Without Q_HII or tau data, the history and tau are those of the priors."
            )
        write_montepython_inputs(result, folder / "reconstruction", "Written by eor-gp reconstruct.")
        with progress("Drawing figures"):
            draw_fit(result, folder)
        table = {"reio_table_file": str(folder / "xe.txt")}
        summary["class_tau_reio"] = write_spectra(table, {}, folder, "median history", L_MAX)
        write_json(folder / "summary.json", formats.FIT_SUMMARY, summary)
    return summary
