"""Moving the walkers. They are independent, so groups of them can move in other processes."""

from dataclasses import dataclass
from typing import NamedTuple

import emcee
import numpy as np

from eor_gp.base.arrays import Array

from .box import Box, LogDensity
from .mixture import Mixture, MixtureMove, Tally
from .target import Target
from .workers import Workers


@dataclass(frozen=True, eq=False)
class FreeTarget:
    """A posterior in the sampler's free coordinates."""

    log_posterior: LogDensity
    box: Box

    def __call__(self, free: Array, power: float = 1.0, start: float = 0.0) -> Array:
        """The log of the posterior to a `power`, times the starting distribution to the power `start`."""
        points, jacobian = self.box.physical(free)
        return (
            jacobian
            + power * self.log_posterior(points)
            + (start * self.box.ln_start(points) if start else 0.0)
        )


class Leg(NamedTuple):
    """`kept` positions of each walker, `thin` steps apart, on the target with these powers."""

    mixture: Mixture
    step: float
    kept: int
    thin: int
    power: float = 1.0
    start: float = 0.0


Moved = tuple[Array, Array, Tally]


def _move(target: Target, leg: Leg, walkers: Array, rng: np.random.Generator) -> Moved:
    move = MixtureMove(leg.mixture, leg.step, rng)
    density = FreeTarget(target.log_density, target.box)
    sampler = emcee.EnsembleSampler(
        *walkers.shape, density, moves=move, args=(leg.power, leg.start), vectorize=True
    )
    sampler.run_mcmc(walkers, leg.kept, thin_by=leg.thin, skip_initial_state_check=True)
    return sampler.get_chain(), sampler.get_log_prob(), move.tally


class Walkers:
    """Each of the `groups` has its own random numbers, so the result does not depend on who moves it."""

    def __init__(self, workers: Workers, groups: int) -> None:
        self.workers = workers
        self.groups = groups
        self.target = FreeTarget(workers.target.log_density, workers.target.box)
        self.evaluations = self.rejected = 0

    def advance(self, walkers: Array, leg: Leg, rng: np.random.Generator) -> tuple[Array, Array, float]:
        """The chain, its log densities, and a better step length."""
        streams = rng.spawn(self.groups) if self.groups > 1 else [rng]
        groups = zip(np.array_split(walkers, self.groups), streams, strict=True)
        moved = self.workers.map(_move, [(leg, *group) for group in groups])
        chains, log_probs, tallies = zip(*moved, strict=True)
        tally = Tally(*map(sum, zip(*tallies, strict=True)))
        self.evaluations += len(walkers) * leg.kept * leg.thin
        self.rejected += tally.impossible
        return np.hstack(chains), np.hstack(log_probs), tally.tuned(leg.step)
