"""The optical depth of a fit, as the checks use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.fit import Fit, statistics
from eor_gp.inference.posterior import BATCH, Posterior
from eor_gp.inference.sampling.weights import effective_size
from eor_gp.likelihoods.overlap import CMB_TAU

TAU = "tau_reio"
Statistics = Mapping[str, float]  # what `statistics` gives: mean, sd, median, lo68, hi68 and so on
_BINS = 50
_MARGIN = 2  # standard deviations by which a histogram reaches past the 95% interval


@dataclass(frozen=True, eq=False)
class TauDensity:
    """A distribution of tau, to quote and to draw.

    Attributes:
        statistics: Its moments and quantiles.
        tau: The middles of its bins, ascending.
        density: The probability per unit tau in each.
    """

    statistics: Statistics
    tau: Array
    density: Array


@dataclass(frozen=True, eq=False)
class TauSamples:
    """Weighted samples of tau.

    Attributes:
        values: (samples,).
        weights: (samples,).
        ess: How many independent samples they are worth.

    Example:
        >>> samples = TauSamples(np.array([0.05, 0.06]), np.ones(2), ess=2.0)
        >>> round(samples.reweighted(np.log([1.0, 3.0])).statistics["mean"], 4)
        0.0575
    """

    values: Array
    weights: Array
    ess: float

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """The posterior of a fit's tau, in the order of its chain.

        Raises:
            InputError: If the run has no model of reionization, or tau does not vary in it.
        """
        if fit.posterior.theory.model is None:
            raise InputError("This run has no reionization model of eor-gp, so its tau cannot be examined.")
        values = fit.samples[TAU] if TAU in fit.samples else tau_at(fit.posterior, fit.points)
        samples = cls(values, fit.weights, fit.ess)
        if samples.is_fixed:
            raise InputError(f"tau is fixed at {values[0]:.4f} in this run, so it has no posterior.")
        return samples

    @property
    def is_fixed(self) -> bool:
        """Whether all samples have one value."""
        return not np.ptp(self.values) > 0

    @cached_property
    def statistics(self) -> Statistics:
        """The moments and quantiles."""
        return statistics(self.values, self.weights)

    def reweighted(self, ln_factors: Array) -> "TauSamples":
        """The same values, with their weights times exp(`ln_factors`). `ess` changes as Kish's size does."""
        with np.errstate(divide="ignore"):
            ln_weights = np.log(self.weights) + ln_factors
        weights = np.exp(ln_weights - ln_weights.max())
        return TauSamples(
            self.values, weights, self.ess * effective_size(weights) / effective_size(self.weights)
        )

    def histogram(self) -> TauDensity:
        """The density in bins of equal width."""
        margin = _MARGIN * self.statistics["sd"]
        span = (self.statistics["lo95"] - margin, self.statistics["hi95"] + margin)
        mass, edges = np.histogram(self.values, _BINS, span, weights=self.weights / self.weights.sum())
        return TauDensity(self.statistics, tau=(edges[1:] + edges[:-1]) / 2, density=mass / np.diff(edges))


@batch_arithmetic()
def tau_at(posterior: Posterior, points: Array) -> Array:
    """tau at (samples, varied) `points`, without evaluating any likelihood. It is NaN at an impossible one."""
    tau = np.empty(len(points))
    for first in range(0, len(points), BATCH):
        batch = slice(first, first + BATCH)
        prediction, _ = posterior.predict(points[batch])
        tau[batch] = prediction.derived(TAU)
    return tau


def cmb_likelihoods(posterior: Posterior) -> list[str]:
    """The names of the likelihoods that tell a run the CMB's tau."""
    return [name for name, likelihood in posterior.data_likelihoods.items() if CMB_TAU in likelihood.uses]


def prior_on_tau(posterior: Posterior) -> str | None:
    """The name of the option by which the user put a Gaussian prior on tau itself, if they did."""
    prior = posterior.prior
    return f"{prior.name}.gaussian" if prior and TAU in prior.gaussian else None
