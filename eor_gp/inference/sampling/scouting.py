"""Sending walkers to look for what a proposal misses.

They follow the target times a bonus. A walker earns it where the target exceeds the proposal, and in the
tails of one parameter that is its own. That takes them to the end of a ridge or into the neck of a funnel,
where they would otherwise seldom go, and the next proposal is fitted to cover what they find.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array, Mask, evenly_spaced

from .draws import Draws
from .proposal import Located, Proposal
from .walkers import WALKERS, Goal, Trail, Walk
from .weights import clipped

_MAX_BONUS = 4.0  # in ln density
_BONUS_QUANTILE = 0.75  # of the ln weights over the posterior, above which they earn a bonus
_TAIL_EDGES = (0.002, 0.1, 0.9, 0.998)  # quantiles. The bonus rises from the inner ones to the outer.
_MIN_EFFICIENCY = 0.01  # effective samples a draw. A poorer proposal shows its faults without a bonus.
_PROBE_EVERY = 3  # moves, once long steps are taken too
_HEAVIEST = 12  # draws, from which walkers set out
_TYPICAL_DRAWS = 1500


@dataclass(frozen=True, eq=False)
class _WithBonus:
    """The scouts' goal.

    Attributes:
        level: The ln weight from which the bonus rises.
        columns: The parameters whose tails earn it, which are dealt out to the walkers in turn.
        edges: Their values at _TAIL_EDGES: (4, columns).
    """

    level: float
    columns: NDArray[np.intp]
    edges: Array

    def __call__(self, ln_density: Array, located: Located) -> Array:
        walkers = np.arange(len(ln_density))
        own = walkers % len(self.columns)
        values = located.points[walkers, self.columns[own]]
        lowest, low, high, highest = self.edges[:, own]
        depth_in_tail = np.fmax((low - values) / (low - lowest), (values - high) / (highest - high))
        bonus = np.fmax(ln_density - located.ln_proposal - self.level, _MAX_BONUS * depth_in_tail)
        return ln_density + np.clip(bonus, 0, _MAX_BONUS)


def _without_bonus(ln_density: Array, located: Located) -> Array:
    return ln_density


def plain_walk(trail: Trail, proposal: Proposal, moves: int) -> Walk:
    """The walkers' next walk, from where they are and with no bonus, so that they sample the target itself."""
    return Walk(
        points=trail.points[-1],
        ln_density=trail.ln_density[-1],
        proposal=proposal,
        goal=_without_bonus,
        step=trail.step,
        moves=moves,
        probe_every=_PROBE_EVERY if trail.step > 1 else 3 * _PROBE_EVERY,
    )


def scouting_walk(trail: Trail, draws: Draws, proposal: Proposal, linear: Mask, moves: int) -> Walk:
    """The walkers' next walk. A few set out from the heaviest draws, and a quarter from other heavy ones.

    Args:
        trail: Where the walkers are.
        draws: The latest from `proposal`.
        proposal: What guides the walkers.
        linear: The parameters whose tails need no search.
        moves: How many each walker makes.
    """
    rows = np.argsort(draws.ln_weights)[-_HEAVIEST:]
    goal: Goal = _without_bonus
    if draws.effective > _MIN_EFFICIENCY * draws.count:
        typical = evenly_spaced(draws.weights, _TYPICAL_DRAWS)
        ln_weights = draws.ln_density[typical] - proposal.locate(draws.points[typical]).ln_proposal
        level = float(np.quantile(ln_weights, _BONUS_QUANTILE))
        columns = np.flatnonzero(~linear | linear.all())
        goal = _WithBonus(level, columns, np.quantile(draws.points[typical][:, columns], _TAIL_EDGES, axis=0))
        bonuses = np.exp(np.clip(ln_weights - level, 0, _MAX_BONUS))
        rows = np.append(rows, typical[evenly_spaced(clipped(bonuses), WALKERS // 4)])

    replaced = np.linspace(1, WALKERS - 1, len(rows)).astype(int)
    points = trail.points[-1].copy()
    ln_density = trail.ln_density[-1].copy()
    points[replaced] = draws.points[rows]
    ln_density[replaced] = draws.ln_density[rows]
    return replace(plain_walk(trail, proposal, moves), points=points, ln_density=ln_density, goal=goal)
