"""How far a surrogate is from exact CLASS on a posterior's samples."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.inference.posterior import Posterior

MAX_SCATTER = 0.2  # of exact minus surrogate chi-square
MAX_DIFFERENCE = 1.0  # between them at any one sample
MAX_DERIVED_ERROR = 0.2  # rms, in the parameter's standard deviations
_CLASS_NOISE = 1e-4  # relative; the only spread that a constant derived parameter has


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """A comparison with exact CLASS. Delta chi-square is exact CLASS's less the surrogate's.

    Attributes:
        delta_chi2_sd: Its standard deviation over the posterior.
        delta_chi2_mean: Its mean.
        delta_chi2_max: Its largest size at any sample, the least sure included.
        efficiency: The share of effective samples that importance weights keep.
        derived_error: The largest rms error of a derived parameter, in its standard deviations, or None
            if they were not compared.
        checked: How many samples exact CLASS was given.
        class_failures: How many of them it could not compute.
    """

    delta_chi2_sd: float
    delta_chi2_mean: float
    delta_chi2_max: float
    efficiency: float
    derived_error: float | None
    checked: int
    class_failures: int

    @property
    def excess(self) -> float:
        """The largest ratio of an error to its limit."""
        return max(
            self.delta_chi2_sd / MAX_SCATTER,
            self.delta_chi2_max / MAX_DIFFERENCE,
            (self.derived_error or 0.0) / MAX_DERIVED_ERROR,
        )

    @property
    def passed(self) -> bool:
        """Whether every error is within its limit."""
        return self.excess <= 1

    def summary(self) -> dict[str, float]:
        """The attributes and `passed`, as summary.json has them."""
        measured = {name: value for name, value in vars(self).items() if value is not None}
        return measured | {"passed": self.passed}


def efficiency(ln_weights: Array) -> float:
    """The share of the samples that importance weights leave effective. NaN weighs nothing."""
    finite = ln_weights[np.isfinite(ln_weights)]
    if not len(finite):
        return 0.0
    weights = np.exp(finite - finite.max())
    return float(weights.sum() ** 2 / (len(ln_weights) * np.sum(weights**2)))


def accuracy_of(ln_weights: Array, *, least_sure: int = 0, derived_error: float | None = None) -> Accuracy:
    """Sum up a comparison.

    Args:
        ln_weights: Exact less surrogate ln L: (samples,). It is not finite where CLASS failed.
        least_sure: How many samples, at the end, were chosen for being hard and not drawn at random.
            They count only towards `delta_chi2_max`.
        derived_error: As `Accuracy` has it.

    Raises:
        InputError: If CLASS computed fewer than two of the random samples.

    Example:
        >>> found = accuracy_of(np.array([0.05, -0.05, 0.0, -1.0]), least_sure=1)
        >>> round(found.delta_chi2_sd, 2), found.delta_chi2_max, found.passed
        (0.1, 2.0, False)
    """
    drawn = ln_weights[: len(ln_weights) - least_sure]
    errors = -2 * drawn[np.isfinite(drawn)]
    if len(errors) < 2:
        raise InputError(f"Exact CLASS could compute only {len(errors)} of {len(drawn)} posterior samples.")
    computed = np.isfinite(ln_weights)
    return Accuracy(
        delta_chi2_sd=float(errors.std(ddof=1)),
        delta_chi2_mean=float(errors.mean()),
        delta_chi2_max=float(2 * np.abs(ln_weights[computed]).max()),
        efficiency=efficiency(drawn),
        derived_error=derived_error,
        checked=len(ln_weights),
        class_failures=int(np.sum(~computed)),
    )


def compare(posterior: Posterior, points: Array, exact: Mapping[str, Array], least_sure: int = 0) -> Accuracy:
    """Compare a posterior on its surrogate with the `exact` values of `ExactValues` at `points`.

    `least_sure` is as for `accuracy_of`.
    """
    ours = posterior.evaluate(points, posterior.run.derived)
    drawn = slice(len(points) - least_sure)
    errors = [_relative_error(ours[name][drawn], exact[name][drawn]) for name in posterior.run.derived]
    ln_weights = total_loglike(posterior, exact) - total_loglike(posterior, ours)
    return accuracy_of(ln_weights, least_sure=least_sure, derived_error=max(errors, default=0.0))


def total_loglike(posterior: Posterior, values: Mapping[str, Array]) -> Array:
    """The sum of the posterior's likelihoods among `values`, as `Posterior.evaluate` gives them: (samples,)."""
    return np.sum([values[name] for name in posterior.likelihoods], axis=0)


def _relative_error(ours: Array, exact: Array) -> float:
    """The rms difference over the spread of `exact`, among the samples that have both."""
    both = np.isfinite(ours - exact)
    if np.array_equal(ours[both], exact[both]):
        return 0.0
    spread = exact[both].std() + _CLASS_NOISE * abs(exact[both].mean())
    return float(np.sqrt(np.mean((ours[both] - exact[both]) ** 2)) / spread)
