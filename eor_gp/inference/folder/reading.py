"""A finished run, read back from its folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.folders import JOB_FILE, read_job
from eor_gp.base.identity import by_content, differences
from eor_gp.base.storage import read_json
from eor_gp.inference.fit import Fit
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.draws import Estimate
from eor_gp.inference.surrogate.region import needs_surrogate

from .fitted_data import on_stored_data, stored_options

_FILES = ("summary.json", JOB_FILE, "run.param", "chain.txt")
_NOTES = ("seed", "evaluations", "rejected")
_LEADING_COLUMNS = 2  # of a chain: the weight and -ln posterior

# The chain's eight digits move these by far less.
_CHI2_TOLERANCE = 0.02
_MEAN_TOLERANCE_IN_SD = 1e-5
_MEAN_TOLERANCE = 1e-7  # relative
_ROWS_EVALUATED = 8


def read_fit(folder: Path) -> Fit:
    """The converged fit that a sampling command left in `folder`, on the data that it fitted.

    Raises:
        InputError: If the folder holds no such fit, was edited, or today's model gives other chi-squares.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the output folder of `reconstruct` or `run`.")
    for name in _FILES:
        if not (folder / name).is_file():
            raise InputError(f"{folder} holds no finished run of `reconstruct` or `run`: it lacks {name}.")
    summary = read_json(folder / "summary.json", formats.FIT_SUMMARY)
    if not summary["converged"]:
        reasons = [problem["message"] for problem in summary.get("diagnosis", [])]
        advice = " ".join(reasons) or "Repeat it with a larger --max-steps."
        raise InputError(f"The run in {folder} has not converged. {advice}")

    posterior = Posterior(_read_run(folder))
    chain = folder / "chain.txt"
    names = (*posterior.names, *posterior.run.derived)
    weights, columns = _read_chain(chain, (*names, *posterior.likelihoods))
    fit = Fit(
        posterior=posterior,
        samples={name: columns[name] for name in names},
        weights=weights,
        loglikes={name: each.loglike_from(columns[name]) for name, each in posterior.likelihoods.items()},
        best=np.array([summary["best_fit"][name] for name in posterior.names]),
        converged=True,
        ess=summary["ess"],
        notes={key: summary[key] for key in _NOTES},
        ln_integral=Estimate(**summary["ln_integral"]) if summary.get("ln_integral") else None,
    )
    _require_whole_chain(fit, summary["parameters"], chain)
    if not needs_surrogate(posterior):  # whose chi-squares are a surrogate's, while exact ones are slow
        _require_same_chi2(fit, chain)
    return fit


def _read_run(folder: Path) -> Run:
    """The run of run.param on the folder's own data, if it is still the run that was sampled."""
    run = on_stored_data(read_param(folder / "run.param"), folder)
    job = read_job(folder)
    for name in run.likelihoods.keys() & job.keys():
        job[name] = by_content(stored_options(name, job[name], folder))
    changed = differences(job, job | run.identity())
    if changed:
        raise InputError(
            f"{folder}: run.param or a file that it names has changed since the run was sampled "
            f"(in: {', '.join(changed)}). Restore it, or sample again."
        )
    return run


def _read_chain(chain: Path, names: tuple[str, ...]) -> tuple[Array, dict[str, Array]]:
    """The weights, and the named columns."""
    try:
        table = np.loadtxt(chain, ndmin=2)
        return table[:, 0], dict(zip(names, table.T[_LEADING_COLUMNS:], strict=True))
    except ValueError as error:
        raise InputError(f"{chain} is damaged, or is not the chain of run.param ({error}).") from error


def _require_whole_chain(fit: Fit, stored: Mapping[str, Mapping[str, float]], chain: Path) -> None:
    for name, values in fit.samples.items():
        mean = stored[name]["mean"]
        if mean is None:  # a derived parameter that is NaN somewhere
            continue
        tolerance = _MEAN_TOLERANCE_IN_SD * stored[name]["sd"] + _MEAN_TOLERANCE * abs(mean)
        if abs(np.average(values, weights=fit.weights) - mean) > tolerance:
            raise InputError(f"{chain} was cut or edited: its mean of {name} is not that of summary.json.")


def _require_same_chi2(fit: Fit, chain: Path) -> None:
    """Refuse a chain if today's likelihoods give other chi-squares at a few of its rows."""
    by_weight = np.argsort(fit.weights, kind="stable")
    heavier_half = by_weight[len(fit.weights) // 2 :]  # far out, rounding moves chi2 more
    rows = heavier_half[np.linspace(0, len(heavier_half) - 1, _ROWS_EVALUATED).astype(int)]
    for name, loglike in fit.posterior.evaluate(fit.points[rows]).items():
        change = 2 * np.abs(loglike - fit.loglikes[name][rows])
        if not np.all(change < _CHI2_TOLERANCE):
            raise InputError(
                f"{chain}: {name} no longer gives the chi-square stored there, so its data or the model "
                "have changed since the run was sampled. Sample again in a new folder."
            )
