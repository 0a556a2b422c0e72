"""The optical depth of a fit: the prior that its model implies, and its tension with the CMB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.measurements import Measurements
from eor_gp.inference.fit import Fit, statistics
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.surrogate.region import needs_surrogate
from eor_gp.likelihoods.overlap import CMB_TAU, data_used
from eor_gp.likelihoods.prior import Prior

from .predictive import significance
from .uv_prior import UVPrior

TAU = "tau_reio"
_PRIOR_DRAWS = 200_000
_BINS = 50  # of equal prior mass
_RESOLVED = 0.99  # the share of the posterior that must lie where the prior's density is known


def tau_at(posterior: Posterior, points: Array) -> Array:
    return posterior.evaluate(points, (TAU,))[TAU]


@dataclass(frozen=True, eq=False)
class TauSamples:
    values: Array
    weights: Array
    ess: float

    @classmethod
    def of(cls, fit: Fit) -> "TauSamples":
        if fit.posterior.theory.model is None:
            raise InputError("This run has no reionization model of eor-gp, so its tau cannot be examined.")
        if TAU not in fit.samples and needs_surrogate(fit.posterior):
            raise InputError(f"This run's chain lacks {TAU}. Sample it with that as a derived parameter.")
        values = fit.samples[TAU] if TAU in fit.samples else tau_at(fit.posterior, fit.points)
        if not np.ptp(values) > 0:
            raise InputError(f"tau is fixed at {values[0]:.4f} in this run, so it has no posterior.")
        return cls(values, fit.weights, fit.ess)

    def reweighted(self, ln_factors: Array) -> "TauSamples":
        """The effective size falls by Kish's factor."""
        factors = np.exp(ln_factors - ln_factors.max())
        mean, square = (np.average(factors**power, weights=self.weights) for power in (1, 2))
        return TauSamples(self.values, self.weights * factors, float(self.ess * mean**2 / square))

    @property
    def statistics(self) -> dict[str, float]:
        return statistics(self.values, self.weights)


def cmb_sources(posterior: Posterior) -> list[str]:
    """The parts of a run that tell it tau directly."""
    used = data_used(posterior.run.likelihoods, posterior.likelihoods)
    found = [name for name, data in used.items() if CMB_TAU in data]
    if posterior.prior and TAU in posterior.prior.gaussian:
        found.append(f"{Prior.name}.gaussian")
    return found


@dataclass(frozen=True, eq=False)
class TauPrior:
    """The density of tau under a `UVPrior`, at the middles of bins that hold equal shares of it."""

    tau: Array
    density: Array
    statistics: dict[str, float]
    span: tuple[float, float]

    @classmethod
    def implied(cls, prior: UVPrior, seed: int = 0) -> "TauPrior":
        if not prior.posterior.names:
            raise InputError("This run varies no parameter of the history, so it implies no prior on tau.")
        values = tau_at(prior.posterior, prior.draw(_PRIOR_DRAWS, np.random.default_rng(seed)))
        values = values[np.isfinite(values)]
        edges = np.quantile(values, np.linspace(0, 1, _BINS + 1))
        middles, widths = (edges[1:] + edges[:-1]) / 2, np.maximum(np.diff(edges), 1e-12)
        return cls(
            middles, 1 / (_BINS * widths), statistics(values, np.ones(len(values))), (edges[0], edges[-1])
        )

    def flatten(self, samples: TauSamples) -> TauSamples:
        """The posterior that a flat prior on tau would have given."""
        inside = (samples.values > self.span[0]) & (samples.values < self.span[1])
        if np.average(inside, weights=samples.weights) < _RESOLVED:
            raise InputError(
                "The posterior of tau lies outside its prior's draws, so it cannot be reweighted."
            )
        return samples.reweighted(-np.interp(samples.values, self.tau, np.log(self.density)))


def tensions(samples: TauSamples, depths: Sequence[Measurements]) -> list[dict[str, Any]]:
    """How far each CMB value lies above the fit's tau, as the Gaussian equivalent of P(difference < 0).

    Published errors are taken as the distances to the 16th and 84th percentiles of a two-sided Gaussian.
    """
    found = []
    for cmb in depths:
        gap = cmb.centre[0] - samples.values
        pulls = gap / np.where(gap > 0, cmb.sigma_lo[0], cmb.sigma_hi[0])
        sigma = float(significance(pulls, samples.weights))
        published = {"tau": cmb.value[0], "err_lo": cmb.err_lo[0], "err_hi": cmb.err_hi[0]}
        found.append(
            {
                "name": cmb.name,
                **published,
                "sigma": sigma,
                "p": 2 * ndtr(-abs(sigma)),
                "reference": cmb.references[0],
            }
        )
    return found
