"""Moving the walkers. They are independent, so groups of them can move in other processes."""

from concurrent.futures import Executor, Future
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import emcee
import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.parallel import local_processes
from eor_gp.base.progress import console

from .box import Box, LogDensity
from .mixture import Mixture, MixtureMove, Tally


@dataclass(frozen=True, eq=False)
class Target:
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


Group = tuple[Array, np.random.Generator]
Moved = tuple[Array, Array, Tally]
_adopted: list[Target] = []  # in a helper process


def _move(target: Target, leg: Leg, groups: list[Group]) -> list[Moved]:
    results = []
    for walkers, rng in groups:
        move, powers = MixtureMove(leg.mixture, leg.step, rng), (leg.power, leg.start)
        sampler = emcee.EnsembleSampler(*walkers.shape, target, moves=move, args=powers, vectorize=True)
        with np.errstate(all="ignore"):
            sampler.run_mcmc(walkers, leg.kept, thin_by=leg.thin, skip_initial_state_check=True)
        results.append((sampler.get_chain(), sampler.get_log_prob(), move.tally))
    return results


def _adopt(target: Target) -> None:
    _adopted.append(target)
    with np.errstate(all="ignore"):
        target(np.tile(target.box.free(target.box.start), (2, 1)))  # loads the kernels


def _move_adopted(leg: Leg, groups: list[Group]) -> list[Moved]:
    return _move(_adopted[0], leg, groups)


class Walkers(ExitStack):
    """Each of the `groups` has its own random numbers, so the result does not depend on who moves it.

    Up to `cores` processes share them. Until a helper has started, this one does its work.
    """

    def __init__(self, target: Target, groups: int, cores: int) -> None:
        super().__init__()
        self.target, self.groups = target, groups
        self.evaluations = self.rejected = 0
        pools = [self.enter_context(local_processes(1)) for _ in range(min(groups, cores) - 1)]
        self._helpers: dict[Executor, Future[None]] = {pool: pool.submit(_adopt, target) for pool in pools}

    def _ready(self) -> list[Executor]:
        for pool, start in [*self._helpers.items()]:
            if start.done() and (error := start.exception()):
                console.print(f"A helper process could not start, so sampling is slower: {error!r}")
                del self._helpers[pool]
        return [pool for pool, start in self._helpers.items() if start.done() and not start.exception()]

    def advance(self, walkers: Array, leg: Leg, rng: np.random.Generator) -> tuple[Array, Array, float]:
        """The chain, its log densities, and a better step length."""
        streams = rng.spawn(self.groups) if self.groups > 1 else [rng]
        groups = list(zip(np.array_split(walkers, self.groups), streams, strict=True))
        ready = self._ready()
        own, *others = (
            [groups[i] for i in share] for share in np.array_split(range(self.groups), 1 + len(ready))
        )
        tasks = [pool.submit(_move_adopted, leg, share) for pool, share in zip(ready, others, strict=True)]
        moved = _move(self.target, leg, own) + [each for task in tasks for each in task.result()]
        chains, log_probs, tallies = zip(*moved, strict=True)
        tally = Tally(*map(sum, zip(*tallies, strict=True)))
        self.evaluations += len(walkers) * leg.kept * leg.thin
        self.rejected += tally.impossible
        return np.hstack(chains), np.hstack(log_probs), tally.tuned(leg.step)
