"""`prior`: does the prior that the model implies for tau matter?"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.base.rounding import interval
from eor_gp.inference.fit import Fit, statistics

from .base import DEFAULT_SETTINGS, CheckResult, CheckSettings
from .tau import TauDensity, TauSamples, tau_at
from .uv_prior import UVPrior, uv_prior

_DRAWS = 100_000
_BINS = 50  # of equal prior mass
_RESOLVED = 0.99  # the share of the posterior that must lie where the prior's density is known
_NARROWEST_BIN = 1e-12


@dataclass(frozen=True, eq=False)
class TauPrior:
    """The distribution of tau under a `UVPrior`.

    Attributes:
        histogram: Its density, in bins that hold equal shares of it.
        span: The smallest and the largest tau that was drawn.
    """

    histogram: TauDensity
    span: tuple[float, float]

    @classmethod
    def implied(cls, prior: UVPrior, seed: int = 0) -> Self:
        """From draws of `prior`.

        Raises:
            InputError: If the run varies no parameter of the history.
        """
        if not prior.posterior.names:
            raise InputError("This run varies no parameter of the history, so it implies no prior on tau.")
        tau = tau_at(prior.posterior, prior.draw(_DRAWS, np.random.default_rng(seed)))
        tau = tau[np.isfinite(tau)]
        edges = np.quantile(tau, np.linspace(0, 1, _BINS + 1))
        widths = np.maximum(np.diff(edges), _NARROWEST_BIN)
        histogram = TauDensity(
            statistics(tau, np.ones(len(tau))), tau=(edges[1:] + edges[:-1]) / 2, density=1 / (_BINS * widths)
        )
        return cls(histogram, span=(edges[0], edges[-1]))

    def flatten(self, samples: TauSamples) -> TauSamples:
        """The posterior that a flat prior on tau would have given.

        Raises:
            InputError: If `samples` reach beyond the prior's draws.
        """
        lowest, highest = self.span
        is_resolved = (samples.values > lowest) & (samples.values < highest)
        if np.average(is_resolved, weights=samples.weights) < _RESOLVED:
            raise InputError(
                "The posterior of tau lies outside its prior's draws, so it cannot be reweighted."
            )
        ln_prior = np.interp(samples.values, self.histogram.tau, np.log(self.histogram.density))
        return samples.reweighted(-ln_prior)


@dataclass(frozen=True, eq=False)
class PriorEffect(CheckResult):
    """The prior on tau, and the posterior with and without it.

    Attributes:
        prior: What the model's priors imply, once they have met any UV data.
        posterior: The fit's.
        flat: The posterior for a flat prior on tau.
        ess: The effective samples behind `flat`.
        after_uv: Whether the run has UV data.
    """

    prior: TauDensity
    posterior: TauDensity
    flat: TauDensity
    ess: float
    after_uv: bool

    @property
    def remarks(self) -> list[str]:
        prior = self.prior.statistics
        before = self.posterior.statistics
        after = self.flat.statistics
        source = "With the UV data alone, the model's priors" if self.after_uv else "The model's priors"
        shift = (after["median"] - before["median"]) / before["sd"]
        return [
            f"{source} give tau from {prior['lo95']:.3f} to {prior['hi95']:.3f} (95%).",
            f"A flat prior on tau instead turns {interval(before)} into {interval(after)}, "
            f"a shift of {shift:+z.2f} standard deviations.",
        ]


def check_prior(fit: Fit, settings: CheckSettings = DEFAULT_SETTINGS) -> PriorEffect:
    """Find the prior that the run puts on tau, and divide it out of the posterior.

    Raises:
        InputError: If the run has no such prior, or its posterior cannot be reweighted.
    """
    samples = TauSamples.of(fit)
    given_uv = uv_prior(fit, settings.sampling)
    prior = TauPrior.implied(given_uv, settings.sampling.seed)
    flat = prior.flatten(samples)
    return PriorEffect(
        prior=prior.histogram,
        posterior=samples.histogram(),
        flat=flat.histogram(),
        ess=flat.ess,
        after_uv=given_uv.evidence is not None,
    )
