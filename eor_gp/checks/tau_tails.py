"""The far tails of tau's posterior, by umbrella sampling (Torrie & Valleau 1977).

A chain of 2000 effective samples says nothing of a tail probability of 1e-4. So the posterior is sampled once
more, divided by a power of F (1 - F), where F is a guess at tau's cumulative probability. That gives the far tails
a share of the samples. Weights then undo the division, so a poor guess biases nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.inference.fit import Fit, quantiles
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.likelihoods.base import Likelihood
from eor_gp.theory.prediction import Prediction

from .base import CheckSettings
from .leave_out import REFIT_CHECKS
from .tau import TAU, TauSamples

TAIL_ESS = 1000
TAIL_STEPS = 2000  # of the sampler. The tests of convergence can take far longer than tau's tails need.
_SETTINGS = CheckSettings(sampling=Sampling(ess=TAIL_ESS, max_steps=TAIL_STEPS))
_MIN_ESS = 100

# Places in a distribution are given as log-odds, ln(F / (1 - F)).
_TAIL_SAMPLES = 20  # a chain gives F as far out as it has this many effective samples,
_KNOWN_ODDS = (3.0, 8.0)  # but at least to the first of these, and at most to the second
_KNOTS = 11
_SLOPE_STEPS = 2  # between knots, over which each tail's slope is measured
_LAST_ODDS = 10.5  # the umbrella is level beyond a tail probability of 3e-5
_POWER = 0.7  # with 1, a tail that is heavier than the guess would take nearly all the samples


@dataclass(kw_only=True, eq=False)
class Umbrella(Likelihood):
    """The factor (F (1 - F))^-_POWER by which the posterior is multiplied.

    Attributes:
        tau: Ascending.
        log_odds: ln(F / (1 - F)) there. It is linear in between, and constant outside.
    """

    name = "eor_umbrella"
    needs = Needs(history=True, volume=False)

    tau: Array
    log_odds: Array

    @classmethod
    def over(cls, samples: TauSamples) -> Self:
        """With F from `samples`, continued as an exponential tail on each side."""
        furthest = np.clip(np.log(samples.ess / _TAIL_SAMPLES), *_KNOWN_ODDS)
        odds = np.linspace(-furthest, furthest, _KNOTS)
        known = quantiles(samples.values, samples.weights, expit(odds))
        reach = (_LAST_ODDS - furthest) / (odds[_SLOPE_STEPS] - odds[0])
        lowest = known[0] + reach * (known[0] - known[_SLOPE_STEPS])
        highest = known[-1] + reach * (known[-1] - known[-1 - _SLOPE_STEPS])
        return cls(
            tau=np.array([lowest, *known, highest]),
            log_odds=np.array([-_LAST_ODDS, *odds, _LAST_ODDS]),
        )

    def ln_factor(self, tau: Array) -> Array:
        """Its logarithm at each `tau`."""
        log_odds = np.interp(tau, self.tau, self.log_odds)
        return -_POWER * (log_expit(log_odds) + log_expit(-log_odds))

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        return self.ln_factor(prediction.derived(TAU))


@dataclass(frozen=True, eq=False)
class TauTails:
    """Samples of tau that resolve tail probabilities down to about 3e-5.

    Attributes:
        samples: The fit's and the umbrella's together.
        doubts: The tests of convergence that the fit under the umbrella failed, as sentences.
    """

    samples: TauSamples
    doubts: list[str]


def tau_with_tails(fit: Fit, settings: CheckSettings = _SETTINGS) -> TauTails:
    """Sample the fit's posterior under an umbrella.

    Raises:
        InputError: If the fit has no posterior of tau, or hardly any samples of its tails are found.
    """
    chain = TauSamples.of(fit)
    umbrella = Umbrella.over(chain)
    posterior = fit.posterior.with_likelihood(umbrella)
    spread_out = fit_posterior(posterior, settings.sampling, parallel=settings.parallel, checks=REFIT_CHECKS)
    doubts = [problem.message for problem in spread_out.diagnosis]
    if spread_out.ess < _MIN_ESS:
        raise InputError(f"The tails of tau could not be sampled. {' '.join(doubts)}")
    return TauTails(pooled(chain, TauSamples.of(spread_out), umbrella), doubts)


def pooled(chain: TauSamples, spread_out: TauSamples, umbrella: Umbrella) -> TauSamples:
    """Samples of a posterior and samples under an umbrella, as one set for the posterior.

    Each is weighted by the posterior over the mixture of both densities (Veach & Guibas 1995).
    """
    mean_factor = 1 / np.average(np.exp(-umbrella.ln_factor(spread_out.values)), weights=spread_out.weights)
    values = np.concatenate([chain.values, spread_out.values])
    counts = np.concatenate([each.ess * each.weights / each.weights.sum() for each in (chain, spread_out)])
    mixture = chain.ess + spread_out.ess * np.exp(umbrella.ln_factor(values)) / mean_factor
    weights = counts / mixture
    return TauSamples(values, weights, ess=float(weights.sum() ** 2 / np.sum(weights / mixture)))
