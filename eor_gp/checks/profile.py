"""The profile likelihood of tau.

Chi-square is minimised at each tau over all else. Flat priors enter as bounds only. Gaussian priors stay in
as penalties, since without them a GP would pass through every point.
"""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.inference.fit import Fit
from eor_gp.inference.sampling.optimize import maximize

from .tau import TAU, TauSamples

LEVELS = {"68": 1.0, "95": 3.841}  # of Delta chi^2
_TOP = 9.0  # where the profile stops
_STEP = 0.5  # of tau's posterior width, at first
_GROWTH = 1.2
_SPRING = 0.3  # of that width: the distance from the target that costs 1 in chi-square
_MAX_STEPS = 18  # on each side


@dataclass(frozen=True, eq=False)
class Profile:
    tau: Array  # ascending
    delta_chi2: Array

    @property
    def best(self) -> float:
        return float(self.tau[np.argmin(self.delta_chi2)])

    def limits(self) -> dict[str, float | None]:
        """The outermost crossings of each level; None where the profile ends below it."""
        found: dict[str, float | None] = {}
        for side, order in (("lo", slice(None)), ("hi", slice(None, None, -1))):
            tau, height = self.tau[order], np.sqrt(self.delta_chi2[order])
            for name, level in LEVELS.items():
                first = int(np.argmax(height < np.sqrt(level)))
                pair = [first, first - 1]
                found[side + name] = (
                    float(np.interp(np.sqrt(level), height[pair], tau[pair])) if first else None
                )
        return found


@dataclass(frozen=True, eq=False)
class _Search:
    """Each optimum is drawn towards a target by a spring. It lies on the profile at the tau that it reaches."""

    fit: Fit
    scales: Array  # samples, which tell the optimizer the size of each direction
    samples: TauSamples
    width: float

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """tau and ln posterior."""
        box = self.fit.posterior.box
        results = self.fit.posterior.evaluate(np.clip(points, box.lower, box.upper), (TAU,))
        tau, total = results.pop(TAU), np.sum([*results.values()], axis=0)
        valid = np.all((points >= box.lower) & (points <= box.upper), axis=1) & np.isfinite(total + tau)
        return np.where(valid, tau, 0.0), np.where(valid, total, -np.inf)

    def spring(self, target: float, tau: Array, total: Array) -> Array:
        return total - 0.5 * ((tau - target) / (_SPRING * self.width)) ** 2

    def sampled(self, target: float) -> Array:
        """The best point that the chain has."""
        total = np.sum([*self.fit.loglikes.values()], axis=0)
        row = np.argmax(self.spring(target, self.samples.values, total))
        return np.array([self.fit.samples[name][row] for name in self.fit.posterior.names])

    def improve(self, target: float, known: Array, neighbour: Array) -> Array:
        """The better of `known` and the optimum that is reached from `neighbour`."""

        def pulled(points: Array) -> Array:
            return self.spring(target, *self.evaluate(points))

        start = 0.98 * neighbour + 0.02 * self.scales.mean(
            axis=0
        )  # a parameter on a bound could not leave it
        found = np.array([known, maximize(pulled, self.fit.posterior.box, self.scales, start)])
        return found[np.argmax(pulled(found))]


def profile(fit: Fit) -> Profile:
    """Outwards from the best fit, from the chain and from each neighbour; then back, to follow any new branch."""
    samples = TauSamples.of(fit)
    search = _Search(fit, fit.draws(4000), samples, width := samples.statistics["sd"])
    (centre,), (peak,) = search.evaluate(fit.best[None])
    optima = [fit.best]
    for direction in (-1, 1):
        targets, path = [centre], [optima.pop(0)]
        for step in range(_MAX_STEPS):
            targets.append(target := targets[-1] + direction * _STEP * width * _GROWTH**step)
            path.append(search.improve(target, start := search.sampled(target), path[-1]))
            if abs(target - centre) < 3 * width:
                path[-1] = search.improve(target, path[-1], start)
            (tau,), (total,) = search.evaluate(path[-1][None])
            if 2 * (peak - total) > _TOP or abs(tau - target) > 3 * width:
                break
        for step in reversed(range(len(path) - 1)):
            path[step] = search.improve(targets[step], path[step], path[step + 1])
        optima = [*path, *optima]
    tau, total = search.evaluate(np.array(optima))
    order = np.argsort(tau)
    return Profile(tau[order], 2 * (total.max() - total[order]))
