"""A finished run, read back from its folder."""

from pathlib import Path

import numpy as np

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import read_job
from eor_gp.base.identity import differences
from eor_gp.base.storage import read_json
from eor_gp.inference.fit import Fit
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.surrogate.region import needs_surrogate

_FILES = ("summary.json", "job.json", "run.param", "chain.txt")
_NOTES = ("seed", "evaluations", "rejected")
_CHI2_TOLERANCE = 0.02  # the chain's eight digits move chi-square by far less


def read_fit(folder: Path) -> Fit:
    """The converged fit that a sampling command left in `folder`, if its data and model are as they were."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the output folder of `reconstruct` or `run`.")
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} holds no finished run of `reconstruct` or `run`: it lacks {missing[0]}.")
    summary, run = read_json(folder / "summary.json", formats.FIT_SUMMARY), read_param(folder / "run.param")
    if not summary["converged"]:
        raise InputError(f"The run in {folder} has not converged. Repeat it with a larger --max-steps.")
    posterior, job = Posterior(run), read_job(folder)
    if changed := differences(job, job | run.identity()):
        raise InputError(
            f"{folder}: run.param or a file that it names has changed since the run was sampled "
            f"(in: {', '.join(changed)}). Restore it, or sample again."
        )

    names, chain = (*posterior.names, *run.derived), folder / "chain.txt"
    try:
        table = np.loadtxt(chain, ndmin=2)
        columns = dict(zip((*names, *posterior.likelihoods), table.T[2:], strict=True))
    except ValueError as error:
        raise InputError(f"{chain} is damaged, or is not the chain of run.param ({error}).") from error
    fit = Fit(
        posterior,
        {name: columns[name] for name in names},
        table[:, 0],
        {name: each.loglike_from(columns[name]) for name, each in posterior.likelihoods.items()},
        np.array([summary["best_fit"][name] for name in posterior.names]),
        summary["converged"],
        summary["ess"],
        {key: summary[key] for key in _NOTES},
    )
    _check_unchanged(fit, summary["parameters"], chain)
    return fit


def _check_unchanged(fit: Fit, stored: dict[str, dict[str, float]], chain: Path) -> None:
    for name, values in fit.samples.items():
        mean, sd = stored[name]["mean"], stored[name]["sd"]
        if mean is not None and abs(np.average(values, weights=fit.weights) - mean) > 1e-5 * sd + 1e-7 * abs(
            mean
        ):
            raise InputError(f"{chain} was cut or edited: its mean of {name} is not that of summary.json.")
    if needs_surrogate(fit.posterior):  # its chi-squares are a surrogate's, and exact ones are slow
        return
    rows = slice(None, None, -(-len(fit.weights) // 8))
    for name, loglike in fit.posterior.evaluate(fit.points[rows]).items():
        if not np.all(2 * np.abs(loglike - fit.loglikes[name][rows]) < _CHI2_TOLERANCE):
            raise InputError(
                f"{chain}: {name} no longer gives the chi-square stored there, so its data or the model "
                "have changed since the run was sampled. Sample again in a new folder."
            )
