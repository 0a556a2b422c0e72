"""`profile`: which tau is allowed without priors?

Chi-square is minimised at each tau over all else. Flat priors enter as bounds only. Gaussian priors stay in
as penalties, since without them a GP would pass through every point.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.rounding import rounded
from eor_gp.inference.fit import Fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.sampling.optimize import maximize
from eor_gp.inference.surrogate.region import search_and_extend

from .base import DEFAULT_SETTINGS, CheckResult, CheckSettings
from .sum_of_squares import is_sum_of_squares, minimize_squares, terms_and_tau
from .tau import TAU, TauDensity, TauSamples

LEVEL_68 = 1.0  # of Delta chi2
LEVEL_95 = 3.841
TOP = 9.0  # the Delta chi2 at which the profile stops

# Distances in tau are in standard deviations of its posterior.
_FIRST_STEP = 0.5
_GROWTH = 1.2  # of each step over the last
_MAX_STEPS = 18  # on each side
_SPRING = 0.3  # the distance from the target that costs 1 in chi-square
_SAMPLED = 3.0  # the chain has starting points this far from the best fit
_STUCK = 3.0  # an optimum this far from its target has met the end of the model's range
_PRIOR_SET = 2.0  # a posterior's limit rests on the priors if the profile's is this many times as far out
_SCALE_DRAWS = 4000
_SQUARES_STRIDE = 100  # of those draws, at which the posterior is tried for being a sum of squares
_INWARDS = 0.02  # a search starts this share of the way to the mean, as it could not leave a bound


@dataclass(frozen=True, eq=False)
class Profile(CheckResult):
    """The profile likelihood of tau.

    Attributes:
        best: Where it peaks.
        lo68: Its outermost crossing of LEVEL_68 below that. A limit is None if the profile ends before it.
        hi68: The same above.
        lo95: Its outermost crossing of LEVEL_95 below.
        hi95: The same above.
        tau: Where it was found, ascending.
        delta_chi2: Its value there.
        posterior: The fit's, to compare with.
    """

    best: float
    lo68: float | None
    hi68: float | None
    lo95: float | None
    hi95: float | None
    tau: Array
    delta_chi2: Array
    posterior: TauDensity

    @classmethod
    def through(cls, tau: Array, delta_chi2: Array, posterior: TauDensity) -> Self:
        """The profile through these points, with `tau` ascending."""
        return cls(
            best=float(tau[np.argmin(delta_chi2)]),
            lo68=_first_crossing(tau, delta_chi2, LEVEL_68),
            hi68=_first_crossing(tau[::-1], delta_chi2[::-1], LEVEL_68),
            lo95=_first_crossing(tau, delta_chi2, LEVEL_95),
            hi95=_first_crossing(tau[::-1], delta_chi2[::-1], LEVEL_95),
            tau=tau,
            delta_chi2=delta_chi2,
            posterior=posterior,
        )

    @property
    def remarks(self) -> list[str]:
        posterior = self.posterior.statistics

        def text(tau: float | None) -> str:
            return "no limit" if tau is None else rounded(posterior["sd"], tau)[0]

        remarks = [
            f"The profile likelihood peaks at tau = {text(self.best)}. "
            f"Delta chi2 < 1: {text(self.lo68)} to {text(self.hi68)}; "
            f"Delta chi2 < 3.84: {text(self.lo95)} to {text(self.hi95)}.",
            f"The posterior's 95% interval is {posterior['lo95']:.4f} to {posterior['hi95']:.4f}.",
        ]
        sides = (("lower", self.lo95, posterior["lo95"]), ("upper", self.hi95, posterior["hi95"]))
        for side, limit, posterior_limit in sides:
            reach = abs(posterior_limit - posterior["median"])
            if limit is None or abs(limit - posterior["median"]) > _PRIOR_SET * reach:
                remarks.append(
                    f"The posterior's {side} limit rests on the priors: histories far beyond it fit nearly as "
                    "well, but take up little of the prior volume."
                )
        return remarks


def check_profile(fit: Fit, settings: CheckSettings = DEFAULT_SETTINGS) -> Profile:
    """Follow the best fit towards low tau, and then towards high tau. A surrogate is extended along the way."""
    samples = TauSamples.of(fit)
    scales = fit.draws(_SCALE_DRAWS)
    by_squares = is_sum_of_squares(fit.posterior, scales[::_SQUARES_STRIDE])

    def optima_of(posterior: Posterior) -> tuple[Array, Array]:
        search = _Search(replace(fit, posterior=posterior), samples, scales, by_squares)
        best, *below = search.follow(fit.best, direction=-1)
        optima = np.array([*below, *search.follow(best, direction=+1)])
        return optima, optima

    optima, posterior = search_and_extend(fit.posterior, optima_of, settings.parallel)
    tau, ln_posterior = _evaluate(posterior, optima)
    order = np.argsort(tau)
    delta_chi2 = 2 * (ln_posterior.max() - ln_posterior)
    return Profile.through(tau[order], delta_chi2[order], samples.histogram())


@dataclass(frozen=True, eq=False)
class _Search:
    """Each optimum is drawn towards a target by a spring. It lies on the profile at the tau that it reaches.

    Attributes:
        fit: Whose posterior is searched.
        samples: Of its tau.
        scales: Points of its chain, which tell the optimizer the size of each direction.
        by_squares: Whether the posterior is a sum of squares.
    """

    fit: Fit
    samples: TauSamples
    scales: Array
    by_squares: bool

    def follow(self, best: Array, direction: int) -> list[Array]:
        """The optima from `best` outwards. They are then retraced, in case the last found a better branch."""
        width = self.samples.statistics["sd"]
        (centre,), (peak,) = _evaluate(self.fit.posterior, best[None])
        targets = [centre]
        optima = [best]
        for step in range(_MAX_STEPS):
            target = targets[-1] + direction * _FIRST_STEP * width * _GROWTH**step
            sampled = self._best_sample(target)
            optimum = self._improved(sampled, target, start=optima[-1])
            if abs(target - centre) < _SAMPLED * width:
                optimum = self._improved(optimum, target, start=sampled)
            targets.append(target)
            optima.append(optimum)
            (tau,), (ln_posterior,) = _evaluate(self.fit.posterior, optimum[None])
            if 2 * (peak - ln_posterior) > TOP or abs(tau - target) > _STUCK * width:
                break
        for step in reversed(range(len(optima) - 1)):
            optima[step] = self._improved(optima[step], targets[step], start=optima[step + 1])
        return optima

    def _stretch(self, tau: Array, target: float) -> Array:
        """Of the spring, such that its square is its cost in chi-square."""
        return (tau - target) / (_SPRING * self.samples.statistics["sd"])

    def _with_spring(self, points: Array, target: float) -> Array:
        tau, ln_posterior = _evaluate(self.fit.posterior, points)
        return ln_posterior - self._stretch(tau, target) ** 2 / 2

    def _terms_with_spring(self, points: Array, target: float) -> Array:
        terms, tau = terms_and_tau(self.fit.posterior, points)
        return np.column_stack([terms, self._stretch(tau, target)])

    def _best_sample(self, target: float) -> Array:
        ln_posterior = np.sum(list(self.fit.loglikes.values()), axis=0)
        row = np.argmax(ln_posterior - self._stretch(self.samples.values, target) ** 2 / 2)
        return np.array([self.fit.samples[name][row] for name in self.fit.posterior.names])

    def _improved(self, known: Array, target: float, start: Array) -> Array:
        """The better of `known` and the optimum that is reached from `start`."""
        objective = partial(self._with_spring, target=target)
        inside = start + _INWARDS * (self.scales.mean(axis=0) - start)
        if self.by_squares:
            terms = partial(self._terms_with_spring, target=target)
            optimum = minimize_squares(terms, self.fit.posterior, self.scales, inside)
        else:
            optimum = maximize(objective, self.fit.posterior.box, self.scales, inside)
        candidates = np.array([known, optimum])
        return candidates[np.argmax(objective(candidates))]


def _evaluate(posterior: Posterior, points: Array) -> tuple[Array, Array]:
    """tau and ln posterior. They are 0 and -inf at a point that is forbidden."""
    box = posterior.box
    values = posterior.evaluate(np.clip(points, box.lower, box.upper), (TAU,))
    tau = values.pop(TAU)
    ln_posterior = np.sum(list(values.values()), axis=0)
    is_inside = np.all((points >= box.lower) & (points <= box.upper), axis=1)
    is_allowed = is_inside & np.isfinite(ln_posterior + tau)
    return np.where(is_allowed, tau, 0.0), np.where(is_allowed, ln_posterior, -np.inf)


def _first_crossing(tau: Array, delta_chi2: Array, level: float) -> float | None:
    """Where the profile first falls below `level`, or None if it starts there. A parabola's is exact."""
    first_below = int(np.argmax(delta_chi2 < level))
    if first_below == 0:
        return None
    pair = [first_below, first_below - 1]
    return float(np.interp(np.sqrt(level), np.sqrt(delta_chi2[pair]), tau[pair]))
