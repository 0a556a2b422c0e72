"""The profile likelihood of tau.

Chi-square is minimised at each tau over all else. Flat priors enter as bounds only. Gaussian priors stay in
as penalties, since without them a GP would pass through every point.
"""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array

from .fit import Fit
from .optimize import maximize
from .tau import TAU, TauSamples

LEVELS = {"68": 1.0, "95": 3.841}  # of Delta chi^2
_TOP = 9.0  # where the profile stops
_STEP = 0.5  # of tau's posterior width, at first
_GROWTH = 1.15
_MAX_STEPS = 22  # on each side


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


def profile(fit: Fit) -> Profile:
    """Each optimum is drawn towards a target by a spring. It lies on the profile at the tau that it reaches."""
    posterior, samples, points = fit.posterior, TauSamples.of(fit), fit.points
    box, width, scales = posterior.box, samples.statistics["sd"], fit.draws(4000)
    ln_posterior = np.sum([*fit.loglikes.values()], axis=0)

    def evaluate(trials: Array) -> tuple[Array, Array]:
        results = posterior.evaluate(np.clip(trials, box.lower, box.upper), (TAU,))
        tau, total = results.pop(TAU), np.sum([*results.values()], axis=0)
        valid = np.all((trials >= box.lower) & (trials <= box.upper), axis=1) & np.isfinite(total + tau)
        return np.where(valid, tau, 0.0), np.where(valid, total, -np.inf)

    def optimum(target: float, neighbour: Array) -> Array:
        def spring(tau: Array, total: Array) -> Array:
            return total - 0.5 * ((tau - target) / (0.3 * width)) ** 2

        def pulled(trials: Array) -> Array:
            return spring(*evaluate(trials))

        # A parameter that has reached a bound cannot leave it, so the neighbour is moved slightly inside.
        starts = (
            0.98 * neighbour + 0.02 * scales.mean(axis=0),
            points[np.argmax(spring(samples.values, ln_posterior))],
        )
        found = np.array([maximize(pulled, box, scales, start) for start in starts])
        return found[np.argmax(pulled(found))]

    centre = evaluate(fit.best[None])[0][0]
    optima = [optimum(centre, fit.best)]
    for direction in (-1, 1):
        latest, target = optima[0], centre
        for step in range(_MAX_STEPS):
            target += direction * _STEP * width * _GROWTH**step
            optima.append(latest := optimum(target, latest))
            tau, total = evaluate(np.array(optima))
            if 2 * (total.max() - total[-1]) > _TOP or abs(tau[-1] - target) > 3 * width:
                break
    order = np.argsort(tau)
    return Profile(tau[order], 2 * (total.max() - total[order]))
