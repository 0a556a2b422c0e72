"""tau without a part of the data: by importance weights; where those fail, by new draws or a new fit."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.inference.fit import Fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.inference.surrogate.region import surrogate_of
from eor_gp.likelihoods.measured import Measured

from .base import CheckSettings
from .residuals import Residuals, Row, significance
from .reweighting import reweighted_fit
from .tau import TauSamples

MIN_EFFECTIVE = 200  # samples, which give a median to a tenth of its posterior's width
MAX_REFITS = 40
REFIT_CHECKS = 3  # samples of a new fit that go to exact CLASS, on a surrogate that has already passed
_DRAWS = 4000
_REFIT_ESS = 5 * MIN_EFFECTIVE

Method = Literal["weights", "redrawn", "refit"]


@dataclass(frozen=True, eq=False)
class LeftOut:
    """What the other data say when one measurement is left out.

    Attributes:
        tau: Their posterior.
        sigma: By how much their prediction lies above the measurement.
        method: How that posterior was found.
    """

    tau: TauSamples
    sigma: float
    method: Method


def without_rows(fit: Fit, settings: CheckSettings, likelihood: str | None = None) -> dict[Row, LeftOut]:
    """Leave out each measurement in turn: those of one `likelihood`, or by default all.

    Raises:
        InputError: If that would take more than MAX_REFITS new fits, or one of them fails.
    """
    tau = TauSamples.of(fit)
    residuals = Residuals.at(fit.posterior, fit.points)
    found = {}
    for row, pulls in zip(residuals.rows, residuals.pulls.T, strict=True):
        if likelihood in (None, row.likelihood):
            without = tau.reweighted(pulls**2 / 2)
            found[row] = LeftOut(without, float(significance(pulls, without.weights)), "weights")

    unsound = [row for row, left_out in found.items() if left_out.tau.ess < MIN_EFFECTIVE]
    if len(unsound) > MAX_REFITS:
        raise InputError(
            f"Leaving out each measurement would take {len(unsound)} new fits, and the limit is {MAX_REFITS}. "
            "Sample with a larger --ess, so that importance weights can stand in for more of them."
        )
    jobs = [(fit, row, settings.sampling) for row in unsound]
    refits = settings.parallel.map(refit_without, jobs, label="Fitting again without single measurements")
    return found | dict(zip(unsound, refits, strict=True))


def without_likelihood(fit: Fit, name: str) -> TauSamples | None:
    """Leave out a whole likelihood by importance weights. None if too few effective samples remain."""
    without = TauSamples.of(fit).reweighted(-fit.loglikes[name])
    return without if without.ess >= MIN_EFFECTIVE else None


def refit_without(fit: Fit, row: Row, sampling: Sampling, *, may_redraw: bool = True) -> LeftOut:
    """Find the posterior without one measurement: by `reweighted_fit` if that `may_redraw` and is sound, else afresh.

    Raises:
        InputError: If it is the only one, or the fit does not converge.
    """
    whole = fit.posterior
    rest = run_without(whole, row)
    if not rest.likelihoods.keys() & whole.data_likelihoods.keys():
        raise InputError(f"{row.label} is this run's only measurement, so it cannot be left out.")
    posterior = Posterior(rest)
    surrogate = surrogate_of(whole)
    if surrogate:
        posterior = posterior.with_solver(surrogate)
    sampling = replace(sampling, ess=_REFIT_ESS)
    redrawn = reweighted_fit(fit, posterior, sampling) if may_redraw else None
    refit = redrawn or fit_posterior(posterior, sampling, checks=REFIT_CHECKS)
    if not refit.converged:
        raise InputError(f"The fit without {row.label} did not converge. Try another --seed.")
    residuals = Residuals.at(whole.with_solver(refit.posterior.theory.solver), refit.draws(_DRAWS))
    pulls = residuals.pulls[:, residuals.rows.index(row)]
    return LeftOut(TauSamples.of(refit), float(significance(pulls)), "redrawn" if redrawn else "refit")


def run_without(posterior: Posterior, row: Row) -> Run:
    """The posterior's run without one measurement, and without its likelihood if that has no other."""
    run = posterior.run
    likelihood = posterior.likelihoods[row.likelihood]
    assert isinstance(likelihood, Measured)
    if len(likelihood.data) == 1:
        others = {name: options for name, options in run.likelihoods.items() if name != row.likelihood}
        return replace(run, likelihoods=others)
    rows_in_file = len(likelihood.data) + len(set(likelihood.drop))
    fitted = np.setdiff1d(np.arange(rows_in_file), likelihood.drop)
    return run.with_options(row.likelihood, drop=[*likelihood.drop, int(fitted[row.index])])
