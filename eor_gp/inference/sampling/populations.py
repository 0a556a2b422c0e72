"""Independent populations, each of which improves its own proposal round by round.

In a round, a population fits a proposal to what it has seen, and draws from it. Those weighted draws are
its result. Meanwhile its walkers scout: they follow the target times a bonus for the places that the
proposal covers worst, such as the end of a ridge or the neck of a funnel, which the next proposal then covers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array, evenly_spaced

from .draws import Draws, draw_all
from .proposal import Located, Proposal, TrainingSet
from .walkers import WALKERS, Cost, Trail, Walk, fit_proposals, walk_all
from .weights import clipped, effective_size, ln_sum
from .workers import Workers

_MAX_BONUS = 4.0  # in ln density
_BONUS_QUANTILE = 0.75  # of the walkers' ln weights, above which the bonus begins
_SCOUTING_EFFICIENCY = 0.01  # effective samples a draw. A poorer proposal shows its faults without a bonus.
_SCOUTED_DRAWS = 1500
_SCOUTS_SHARE = 0.25  # of a training set, at least
_MAX_TRAINING = 8000  # draws
_NEVER = 100  # times as many draws as a round has would bring one to such a region, if it held all the weight
_FEWEST_UNSEEN = 12  # effective draws. Fewer are a chance gap in a proposal, and no mode.
_TOO_HEAVY = 0.01  # of the weight of all draws in a round
_STRAY_WALKERS = 5  # may stand in such places. With the whole bonus, they stand for 0.02% of the posterior.
_HEAVIEST = 12  # draws of each round, from which walkers set out


@dataclass(frozen=True, eq=False)
class Population:
    """One of the independent searches.

    Attributes:
        trail: Where its walkers have lately been.
        draws: Those of its last two rounds, the latest last.
    """

    trail: Trail
    draws: tuple[Draws, ...] = ()

    def training_set(self) -> TrainingSet:
        """The draws and the trail, each in proportion to what it is worth."""
        points = []
        weights = []
        for draws in self.draws:
            if len(draws.points):
                capped = clipped(draws.weights)
                rows = slice(_MAX_TRAINING // len(self.draws))
                points.append(draws.points[rows])
                unclipped = np.minimum(capped, draws.weights).sum()
                worth = effective_size(capped[rows]) * unclipped**2
                weights.append(capped[rows] / capped[rows].sum() * worth)
        of_draws = sum(each.sum() for each in weights)
        of_trail = max(self.trail.effective, of_draws * _SCOUTS_SHARE / (1 - _SCOUTS_SHARE))
        points.append(self.trail.flat_points)
        weights.append(np.full(len(points[-1]), of_trail / len(points[-1])))
        total = of_draws + of_trail
        effective = total**2 / (of_draws + of_trail**2 / self.trail.effective)
        return TrainingSet(np.vstack(points), np.concatenate(weights) / total, effective)


@dataclass(frozen=True)
class Effort:
    """What each population spends in a round.

    Attributes:
        draws: How many.
        walk: The moves of each walker.
        moves: Those of each draw towards the target: see `draw_all`.
    """

    draws: int
    walk: int = 0
    moves: int = 0


@dataclass(frozen=True, eq=False)
class State:
    """A run between two rounds.

    Attributes:
        populations: Two or more.
        rounds: How many are done.
        effort: That of the last one.
        cost: Of the whole run.
        missed: The parameter in which the last round found a mode that some population had missed, if it did.
        uncovered: The parameter in which its walkers went beyond the reach of its draws, if they did.
        inherited: The evaluations in `cost` that went into a checkpoint of format 1, and do not count as steps.
    """

    populations: tuple[Population, ...]
    rounds: int
    effort: Effort
    cost: Cost
    missed: str = ""
    uncovered: str = ""
    inherited: int = 0


@dataclass(frozen=True)
class _Scouting:
    """The goal of the target times its ratio to the proposal, where that passes exp(`level`), up to a limit."""

    level: float
    limit: float

    def __call__(self, ln_density: Array, located: Located) -> Array:
        return ln_density + np.clip(ln_density - located.ln_proposal - self.level, 0, self.limit)


def next_round(workers: Workers, state: State, effort: Effort, rng: np.random.Generator) -> State:
    """Let each population fit a proposal, draw from it, and scout around it."""
    populations = state.populations
    proposals = fit_proposals(workers, [each.training_set() for each in populations], rng)
    step = min(each.trail.step for each in populations)
    latest, drawing_cost = draw_all(workers, proposals, effort.draws, rng, moves=effort.moves, step=step)
    walks = [
        _scouting(each.trail, draws, proposal, effort.walk)
        for each, draws, proposal in zip(populations, latest, proposals, strict=True)
    ]
    trails, scouting_cost = walk_all(workers, walks, rng)

    missed = ""
    everyone = Draws.joined(latest).balanced()
    beyond = _beyond_draws(trails, proposals, everyone)
    uncovered = workers.target.names[_most_apart(beyond, everyone.points)] if len(beyond) else ""
    for index, proposal in enumerate(proposals):
        rows = _unseen(everyone, proposal, effort.draws)
        if len(rows):
            missed = workers.target.names[_most_apart(everyone.points[rows], trails[index].flat_points)]
            trails[index] = _with_visitors(trails[index], everyone.points[rows], everyone.ln_density[rows])
    return replace(
        state,
        populations=tuple(
            Population(trail, (*old.draws[-1:], draws))
            for old, trail, draws in zip(populations, trails, latest, strict=True)
        ),
        rounds=state.rounds + 1,
        effort=effort,
        cost=state.cost + drawing_cost + scouting_cost,
        missed=missed,
        uncovered=uncovered,
    )


def _scouting(trail: Trail, draws: Draws, proposal: Proposal, moves: int) -> Walk:
    """The walkers' next walk. A few set out from the heaviest draws, and a quarter from those that earn a bonus."""
    points = trail.points[-1].copy()
    ln_density = trail.ln_density[-1].copy()
    heaviest = np.argsort(draws.ln_weights)[-_HEAVIEST:]
    points[3::4][: len(heaviest)] = draws.points[heaviest]
    ln_density[3::4][: len(heaviest)] = draws.ln_density[heaviest]
    goal = _Scouting(level=0.0, limit=0.0)
    if draws.effective > _SCOUTING_EFFICIENCY * draws.count:
        rows = evenly_spaced(draws.weights, _SCOUTED_DRAWS)
        located = proposal.locate(draws.points[rows])
        level = np.quantile(draws.ln_density[rows] - located.ln_proposal, _BONUS_QUANTILE)
        goal = _Scouting(level=float(level), limit=_MAX_BONUS)
        bonuses = np.exp(goal(draws.ln_density[rows], located) - draws.ln_density[rows])
        rows = rows[evenly_spaced(clipped(bonuses), WALKERS // 4)]
        points[1::4] = draws.points[rows]
        ln_density[1::4] = draws.ln_density[rows]
    return Walk(
        points=points,
        ln_density=ln_density,
        proposal=proposal,
        goal=goal,
        step=trail.step,
        moves=moves,
        probes=True,
    )


def _unseen(everyone: Draws, proposal: Proposal, count: int) -> NDArray[np.intp]:
    """The rows of all populations' draws where `count` from this proposal would never fall, if they matter."""
    if not len(everyone.points):
        return np.empty(0, int)
    rows, repeats = np.unique(evenly_spaced(everyone.weights, _SCOUTED_DRAWS), return_counts=True)
    ln_posterior = everyone.ln_density[rows] - everyone.ln_integral.value
    is_seen = ln_posterior - proposal.locate(everyone.points[rows]).ln_proposal < np.log(_NEVER * count)
    repeats = repeats[~is_seen]
    is_a_region = len(repeats) > 0 and effective_size(repeats.astype(float)) >= _FEWEST_UNSEEN
    return rows[~is_seen] if is_a_region else rows[:0]


def _beyond_draws(trails: Sequence[Trail], proposals: Sequence[Proposal], everyone: Draws) -> Array:
    """The walkers that stand where a single draw would weigh too much, if there are more than a few."""
    points = np.vstack([trail.points[-1] for trail in trails])
    if not len(everyone.points):
        return points[:0]
    ln_density = np.concatenate([trail.ln_density[-1] for trail in trails])
    ln_proposals = np.array([proposal.locate(points).ln_proposal for proposal in proposals])
    ln_weights = ln_density - ln_sum(ln_proposals) + np.log(len(proposals))
    is_beyond = ln_weights > ln_sum(everyone.ln_weights) + np.log(_TOO_HEAVY)
    return points[is_beyond] if is_beyond.sum() > _STRAY_WALKERS else points[:0]


def _most_apart(points: Array, others: Array) -> int:
    """The parameter in which (samples, parameters) `points` lie furthest from the `others`."""
    return int(np.argmax(np.abs(points - others.mean(axis=0)).mean(axis=0) / others.std(axis=0)))


def _with_visitors(trail: Trail, points: Array, ln_density: Array) -> Trail:
    """The trail, with up to half of its walkers moved to those points."""
    snapshots = len(trail.points)
    walkers = 2 * np.arange(min(len(points) // 2, WALKERS // 2))
    rows = np.resize(np.arange(len(points)), (snapshots, len(walkers)))
    moved = replace(trail, points=trail.points.copy(), ln_density=trail.ln_density.copy())
    moved.points[:, walkers] = points[rows]
    moved.ln_density[:, walkers] = ln_density[rows]
    return moved
