"""What tau would be without each measurement: by importance weights, or by a new fit where those fail."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.base.parallel import Parallel
from eor_gp.inference.fit import Fit, fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.measured import Measured
from eor_gp.likelihoods.prior import Prior

from .predictive import Residuals, Row, significance
from .tau import TauSamples

MIN_EFFECTIVE = 200  # samples, which give a median to a tenth of its posterior's width
MAX_REFITS = 40


@dataclass(frozen=True, eq=False)
class LeftOut:
    tau: TauSamples
    sigma: float  # by which the prediction from the other data lies above the measurement
    refitted: bool


def run_without(posterior: Posterior, row: Row) -> Run:
    run, likelihood = posterior.run, posterior.likelihoods[row.likelihood]
    assert isinstance(likelihood, Measured)
    if len(likelihood.data) == 1:
        return replace(run, likelihoods={n: o for n, o in run.likelihoods.items() if n != row.likelihood})
    fitted = np.setdiff1d(np.arange(len(likelihood.data) + len(set(likelihood.drop))), likelihood.drop)
    return run.with_options(row.likelihood, drop=[*likelihood.drop, int(fitted[row.index])])


def refit_without(run: Run, row: Row, seed: int) -> LeftOut:
    whole = Posterior(run)
    rest = run_without(whole, row)
    if not rest.likelihoods.keys() - {Prior.name}:
        raise InputError(f"{row.label} is this run's only measurement, so it cannot be left out.")
    if not (result := fit(Posterior(rest), Sampling(seed=seed, ess=5 * MIN_EFFECTIVE))).converged:
        raise InputError(f"The fit without {row.label} did not converge. Try another --seed.")
    residuals = Residuals.at(whole, result.points)
    sigma = significance(residuals.pulls[:, residuals.rows.index(row)], result.weights)
    return LeftOut(TauSamples.of(result), float(sigma), True)


def leave_out(result: Fit, parallel: Parallel, seed: int = 0, only: str | None = None) -> dict[Row, LeftOut]:
    """Each measurement in turn, or `only` those of one likelihood."""
    tau, residuals = TauSamples.of(result), Residuals.at(result.posterior, result.points)
    found = {}
    for row, pulls in zip(residuals.rows, residuals.pulls.T, strict=True):
        if only in (None, row.likelihood):
            without = tau.reweighted(pulls**2 / 2)
            found[row] = LeftOut(without, float(significance(pulls, without.weights)), False)
    weak = [row for row, each in found.items() if each.tau.ess < MIN_EFFECTIVE]
    if len(weak) > MAX_REFITS:
        raise InputError(
            f"Leaving out each measurement would take {len(weak)} new fits, and the limit is {MAX_REFITS}. "
            "Sample with a larger --ess, so that importance weights can stand in for more of them."
        )
    jobs = [(result.posterior.run, row, seed) for row in weak]
    refits = parallel.map(refit_without, jobs, label="Fitting again without single measurements")
    return found | dict(zip(weak, refits, strict=True))


def influence(result: Fit, parallel: Parallel, seed: int = 0) -> list[dict[str, Any]]:
    """`shift` is the median of tau without a measurement, less that with it."""
    median = TauSamples.of(result).statistics["median"]
    return [
        {
            "label": row.label,
            "likelihood": row.likelihood,
            "tau": each.tau.statistics,
            "shift": each.tau.statistics["median"] - median,
            "sigma": each.sigma,
            "ess": each.tau.ess,
            "method": "refit" if each.refitted else "weights",
        }
        for row, each in leave_out(result, parallel, seed).items()
    ]
