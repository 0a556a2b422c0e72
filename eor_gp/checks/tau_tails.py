"""The far tails of tau's posterior, by umbrella sampling (Torrie & Valleau 1977).

A chain of 2000 effective samples says nothing of a tail probability of 1e-4. So the posterior is sampled once
more, divided by F (1 - F), where F is a guess at tau's cumulative probability. If the guess is right, every
decade of both tails gets as many samples. Weights then undo the division, so a poor guess biases nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.inference.fit import Fit, quantiles
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.likelihoods.base import Likelihood
from eor_gp.theory.prediction import Prediction

from .base import DEFAULT_SETTINGS, CheckSettings
from .leave_out import REFIT_CHECKS
from .tau import TAU, TauSamples

# Places in a distribution are given as log-odds, ln(F / (1 - F)).
_KNOWN_ODDS = np.linspace(-4.0, 4.0, 9)  # a chain gives these, out to a tail probability of 2%
_LAST_ODDS = 11.5  # the umbrella is level beyond a tail probability of 1e-5
_SLOPE_STEPS = 2  # of _KNOWN_ODDS, over which each tail's slope is measured


@dataclass(kw_only=True, eq=False)
class Umbrella(Likelihood):
    """The factor 1 / (F (1 - F)) by which the posterior is multiplied.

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
        known = quantiles(samples.values, samples.weights, expit(_KNOWN_ODDS))
        reach = (_LAST_ODDS - _KNOWN_ODDS[-1]) / (_KNOWN_ODDS[_SLOPE_STEPS] - _KNOWN_ODDS[0])
        lowest = known[0] + reach * (known[0] - known[_SLOPE_STEPS])
        highest = known[-1] + reach * (known[-1] - known[-1 - _SLOPE_STEPS])
        return cls(
            tau=np.array([lowest, *known, highest]),
            log_odds=np.array([-_LAST_ODDS, *_KNOWN_ODDS, _LAST_ODDS]),
        )

    def ln_factor(self, tau: Array) -> Array:
        """Its logarithm at each `tau`."""
        log_odds = np.interp(tau, self.tau, self.log_odds)
        return -log_expit(log_odds) - log_expit(-log_odds)

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        return self.ln_factor(prediction.derived(TAU))


def tau_with_tails(fit: Fit, settings: CheckSettings = DEFAULT_SETTINGS) -> TauSamples:
    """Weighted samples of the fit's tau that resolve tail probabilities down to about 1e-5.

    Raises:
        InputError: If the fit has no posterior of tau, or its tails cannot be sampled.
    """
    chain = TauSamples.of(fit)
    umbrella = Umbrella.over(chain)
    posterior = fit.posterior.with_likelihood(umbrella)
    spread_out = fit_posterior(posterior, settings.sampling, parallel=settings.parallel, checks=REFIT_CHECKS)
    if not spread_out.converged:
        reasons = " ".join(problem.message for problem in spread_out.diagnosis)
        raise InputError(f"The fit to the tails of tau did not converge. {reasons}")
    return pooled(chain, TauSamples.of(spread_out), umbrella)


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
