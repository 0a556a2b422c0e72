"""Finding the posterior, by sequential Monte Carlo from a distribution that can be drawn from.

The walkers follow start^(1 - beta) posterior^beta. In each stage beta rises as far as their last trail can
be reweighted, a proposal is fitted to that trail, and walkers that are drawn from it move on.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array, evenly_spaced
from eor_gp.base.errors import InputError
from eor_gp.base.progress import progress

from .box import Box
from .proposal import Located, TrainingSet
from .target import Target
from .walkers import WALKERS, Cost, Trail, Walk, fit_proposals, walk_all
from .weights import effective_size, normalised
from .workers import Workers

_KEPT_SHARE = 0.3  # of the effective samples, from one stage to the next
_MAX_STAGES = 150
_MOVES = (3, 24)  # the fewest and the most in a stage
_MAX_BATCHES = 40  # of `WALKERS` first draws, in the search for possible points


@dataclass(frozen=True, eq=False)
class _Annealed:
    """The goal start^(1 - beta) target^beta, for the starting distribution of `box`."""

    box: Box
    beta: float

    def __call__(self, ln_density: Array, located: Located) -> Array:
        return self.beta * ln_density + (1 - self.beta) * self.box.ln_start(located.points)


def anneal(workers: Workers, boxes: Sequence[Box], rng: np.random.Generator) -> tuple[list[Trail], Cost]:
    """Bring a population of walkers to the target from the starting distribution of each box.

    Args:
        workers: They hold the target.
        boxes: Where too few points of one are possible, the target's own box stands in.
        rng: The random numbers.

    Returns:
        Each population's last trail, and the cost of all.

    Raises:
        InputError: If too few points around the target's starting values are possible.
    """
    cost = Cost()
    goals = []
    trails = []
    for box in boxes:
        origin, trail, first_cost = _first_trail(workers, box, rng)
        goals.append(_Annealed(origin, beta=0.0))
        trails.append(trail)
        cost += first_cost

    with progress("Finding the posterior") as report:
        for stage in range(_MAX_STAGES):
            moving = [index for index, goal in enumerate(goals) if goal.beta < 1]
            if not moving:
                break
            trainings = []
            for index in moving:
                goals[index], training = _cooled(goals[index], trails[index])
                trainings.append(training)
            proposals = fit_proposals(workers, trainings, rng)
            walks = []
            for index, training, proposal in zip(moving, trainings, proposals, strict=True):
                trail = trails[index]
                rows = evenly_spaced(training.weights, WALKERS)
                walk = Walk(
                    points=training.points[rows],
                    ln_density=trail.ln_density.ravel()[rows],
                    proposal=proposal,
                    goal=goals[index],
                    step=trail.step,
                    # Enough for a walker to forget its position twice over.
                    moves=int(np.clip(2 / max(trail.renewal, 1e-3), *_MOVES)),
                )
                walks.append(walk)
            moved, stage_cost = walk_all(workers, walks, rng)
            cost += stage_cost
            for index, trail in zip(moving, moved, strict=True):
                trails[index] = trail
            report(min(goal.beta for goal in goals) ** 0.25, f"stage {stage + 1}")
    return trails, cost


def _first_trail(workers: Workers, box: Box, rng: np.random.Generator) -> tuple[Box, Trail, Cost]:
    """Possible points from the starting distribution of `box` or else of the target's, and which that was."""
    target = workers.target
    cost = Cost()
    batches = 4 if target.on_surrogate else 8
    for origin in dict.fromkeys([box, target.box]):
        points = np.empty((0, len(box.start)))
        ln_density = np.empty(0)
        for _ in range(_MAX_BATCHES // batches):
            drawn = origin.draw(batches * WALKERS, rng)
            results = workers.map(Target.evaluate, [(batch,) for batch in np.split(drawn, batches)])
            found = np.concatenate([values for values, _ in results])
            cost += Cost(len(drawn), sum(impossible for _, impossible in results))
            points = np.vstack([points, drawn[found > -np.inf]])
            ln_density = np.append(ln_density, found[found > -np.inf])
            if len(points) >= WALKERS:
                return origin, Trail(points[None], ln_density[None]), cost
    raise InputError(
        f"Only {len(points)} of {_MAX_BATCHES * WALKERS} points around the starting values are possible. "
        "Check the starting values and their steps."
    )


def _cooled(goal: _Annealed, trail: Trail) -> tuple[_Annealed, TrainingSet]:
    """The next goal, and the trail reweighted to it.

    beta rises to 1, or else by as much as keeps `_KEPT_SHARE` of the effective samples, which is found by
    bisection in the logarithm of the rise.
    """
    points = trail.flat_points
    # What each point's ln weight gains for a unit rise in beta.
    gains = trail.ln_density.ravel() - goal.box.ln_start(points)

    def kept_share(rise: float) -> float:
        return effective_size(normalised(rise * gains)) / len(gains)

    rise = 1 - goal.beta
    beta = 1.0
    if kept_share(rise) < _KEPT_SHARE:
        ln_low = np.log(1e-300)
        ln_high = np.log(rise)
        while ln_high - ln_low > 0.03:
            ln_middle = (ln_low + ln_high) / 2
            if kept_share(np.exp(ln_middle)) < _KEPT_SHARE:
                ln_high = ln_middle
            else:
                ln_low = ln_middle
        rise = float(np.exp(ln_low))
        beta = goal.beta + rise
    effective = min(trail.effective, len(gains) * kept_share(rise))
    return _Annealed(goal.box, beta), TrainingSet(points, normalised(rise * gains), effective)
