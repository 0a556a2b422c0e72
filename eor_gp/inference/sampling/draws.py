"""Importance sampling: independent draws from a proposal, weighted to the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from eor_gp.base.arrays import Array

from .proposal import Proposal
from .target import Target
from .walkers import Cost
from .weights import effective_size, ln_sum, normalised
from .workers import Workers

_LIGHT = 0.5  # of the mean weight. Most draws that are lighter are dropped.


@dataclass(frozen=True)
class Estimate:
    """A number, and its standard error."""

    value: float
    error: float


@dataclass(frozen=True, eq=False)
class Draws:
    """Independent weighted samples. The sum of their weights over `count` estimates the target's integral.

    Attributes:
        points: (samples, parameters).
        ln_density: The target's: (samples,).
        values: What the target records: (samples, values).
        ln_weights: (samples,).
        ln_balance: What they gain when all populations' draws are pooled: see `balanced`.
        count: How many draws were made, with those that were dropped.
    """

    points: Array
    ln_density: Array
    values: Array
    ln_weights: Array
    ln_balance: Array
    count: int

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Several sets as one, in which every draw counts alike."""
        filled = [part for part in parts if len(part.points)] or parts
        return cls(
            points=np.vstack([part.points for part in filled]),
            ln_density=np.concatenate([part.ln_density for part in filled]),
            values=np.vstack([part.values for part in filled]),
            ln_weights=np.concatenate([part.ln_weights for part in filled]),
            ln_balance=np.concatenate([part.ln_balance for part in filled]),
            count=sum(part.count for part in parts),
        )

    @classmethod
    def blended(cls, parts: Sequence[Self], shares: Array) -> Self:
        """Several sets as one, in which each set counts in proportion to its share."""
        counts = np.array([part.count for part in parts])
        ln_factors = np.log(shares / shares.sum() * counts.sum() / counts)
        pairs = zip(parts, ln_factors, strict=True)
        return cls.joined(
            [replace(part, ln_weights=part.ln_weights + ln_factor) for part, ln_factor in pairs]
        )

    def balanced(self) -> Self:
        """Of the draws of all populations: the same, weighted as if they came from the mean of the proposals.

        This is the balance heuristic of Veach & Guibas (1995). One proposal then fills another's gaps.
        """
        return replace(self, ln_weights=self.ln_weights + self.ln_balance, ln_balance=0 * self.ln_balance)

    @cached_property
    def weights(self) -> Array:
        """(samples,), with a sum of 1."""
        return normalised(self.ln_weights)

    @cached_property
    def effective(self) -> float:
        """The number of samples of equal weight that these are worth."""
        return effective_size(self.weights) if len(self.points) else 0.0

    @cached_property
    def ln_integral(self) -> Estimate:
        """ln of the integral of the target's density."""
        value = float(ln_sum(self.ln_weights) - np.log(self.count))
        return Estimate(value, float(np.sqrt(max(1 / self.effective - 1 / self.count, 0.0))))


def draw_all(
    workers: Workers,
    proposals: Sequence[Proposal],
    count: int,
    rng: np.random.Generator,
) -> tuple[list[Draws], Cost]:
    """Draw from each proposal, and weigh and record the draws, in batches that are one job each.

    Args:
        workers: They hold the target.
        proposals: One for each population.
        count: How many to draw from each.
        rng: The random numbers.
    """
    batches = -(-count // (256 if workers.target.on_surrogate else 2048))
    # Each job gets all the proposals, rotated so that the one to draw from is first.
    jobs = [
        ([*proposals[index:], *proposals[:index]], count // batches, stream)
        for index in range(len(proposals))
        for stream in rng.spawn(batches)
    ]
    parts, costs = zip(*workers.map(_draw_batch, jobs), strict=True)
    joined = [Draws.joined(parts[first : first + batches]) for first in range(0, len(parts), batches)]
    return joined, sum(costs, Cost())


def _draw_batch(
    target: Target,
    proposals: Sequence[Proposal],
    count: int,
    rng: np.random.Generator,
) -> tuple[Draws, Cost]:
    """Draw from the first of the `proposals`. The others are needed for `Draws.ln_balance`."""
    proposal, *others = proposals
    here = proposal.draw(count, rng)
    rows = np.flatnonzero(target.box.contains(here.points))
    points = here.points[rows]
    ln_density, values = target.recorded(points)
    cost = Cost(count, int(np.sum(~(ln_density < np.inf))))
    ln_weights = ln_density - here.ln_proposal[rows]

    kept = np.isfinite(ln_weights)
    if kept.any():
        # A light draw survives in proportion to its weight, and is then made up to the threshold.
        ln_threshold = ln_sum(ln_weights[kept]) + np.log(_LIGHT / count)
        kept &= ln_weights - ln_threshold > -rng.standard_exponential(len(points))
        ln_weights = np.maximum(ln_weights, ln_threshold)

    points = points[kept]
    ln_own = here.ln_proposal[rows][kept]
    ln_all = np.array([ln_own, *(other.locate(points).ln_proposal for other in others)])
    ln_balance = ln_own - ln_sum(np.nan_to_num(ln_all, nan=-np.inf)) + np.log(len(proposals))
    return Draws(points, ln_density[kept], values[kept], ln_weights[kept], ln_balance, count), cost
