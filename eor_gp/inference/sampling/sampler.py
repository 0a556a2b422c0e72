"""Vectorised emcee that tunes itself and runs until it has converged.

Walkers are annealed from their starting distribution to the posterior, and its outskirts are mapped.
Rounds of growing length follow, each with a proposal fitted to the round before and frozen. The first
round that passes the convergence test is the chain; all else is burn-in.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.base.progress import progress
from eor_gp.base.storage import read_arrays, write_arrays

from .box import Box, LogDensity
from .convergence import MIN_LENGTH, autocorrelation_times, halves_agree
from .mixture import Mixture
from .settings import DEFAULT_SAMPLING, Sampling
from .target import Target
from .walkers import Leg, Walkers
from .workers import Workers

_BLOCKS = 10  # a round can be resumed after each
_KEPT_STEPS = 200  # of a round, evenly spaced
_MIN_STEPS = 200  # of the round that is kept, so that several proposals have had the chance to find a tail
_HOT_STAGES, _HOT_STEPS = 5, 30
_SAVE_INTERVAL = 5.0  # s
_MAX_CHANGE = 0.02  # of ln posterior on resuming. It can move a mean by as many standard deviations.


@dataclass(frozen=True, eq=False)
class Chain:
    points: Array  # (steps, walkers, parameters), thinned
    converged: bool
    evaluations: int
    rejected: int  # proposals that were impossible


def _first_walkers(log_posterior: LogDensity, box: Box, count: int, rng: np.random.Generator) -> Array:
    found = np.empty((0, len(box.start)))
    for _ in range(40):
        points = box.draw(count, rng)
        found = np.vstack([found, points[np.isfinite(log_posterior(points))]])
        if len(found) >= count:
            return box.free(found[:count])
    raise InputError(
        f"Only {len(found)} of {40 * count} points around the starting values are possible. "
        "Check the starting values and their steps."
    )


def _anneal(movers: Walkers, linear: Mask, count: int, rng: np.random.Generator) -> tuple[Array, float]:
    """Walkers near the posterior, and a step length that suits it."""
    log_posterior, box = movers.target.log_posterior, movers.target.box
    walkers, beta, step, stages = _first_walkers(log_posterior, box, count, rng), 0.0, 0.5, 0
    recent = walkers
    with progress("Finding the posterior") as report:
        while beta < 1 and (stages := stages + 1) <= 500:
            points = box.physical(recent)[0]
            gain = log_posterior(points) - box.ln_start(points)
            rises = (1 - beta) * np.geomspace(1, 1e-14, 160)[:, None]
            weights = np.exp(rises * (gain - gain.max()))
            best = np.argmax(weights.sum(axis=1) ** 2 / np.sum(weights**2, axis=1) > 0.4 * len(gain))
            beta = 1.0 if best == 0 else beta + rises[best, 0]
            recent = rng.choice(recent, 4 * len(recent), p=weights[best] / weights[best].sum())
            leg = Leg(Mixture.fit(recent, linear), step, 3, 4, beta, 1 - beta)
            kept, _, step = movers.advance(recent[:count], leg, rng)
            recent, walkers = kept.reshape(-1, kept.shape[2]), kept[-1]
            report(beta**0.25)
    return walkers, step


def _outskirts(movers: Walkers, linear: Mask, walkers: Array, step: float, rng: np.random.Generator) -> Array:
    """Samples of the square root of the posterior.

    Walkers that start too close together fill a long, curved tail so slowly that they look converged.
    These samples lie further out than the posterior's, and every later proposal covers them.
    """
    samples = walkers
    for _ in range(_HOT_STAGES):
        mixture = Mixture.fit(samples, linear, len(samples) / 3, int(rng.integers(2**31)))
        leg = Leg(replace(mixture, roots=1.3 * mixture.roots), step, 10, _HOT_STEPS // 10, 0.5)
        kept, _, step = movers.advance(walkers, leg, rng)
        samples, walkers = kept[2:].reshape(-1, kept.shape[2]), kept[-1]
    return rng.permutation(samples)


def _first_round(movers: Walkers, linear: Mask, count: int, seed: int) -> dict[str, Array]:
    rng = np.random.default_rng([seed, 0])
    first, step = _anneal(movers, linear, count, rng)
    outskirts = _outskirts(movers, linear, first, step, rng)
    numbers = {"step": step, "length": 40, "round": 1, "steps": 0}
    return {
        **vars(Mixture.fit(first, linear, len(outskirts) / 3, seed, outskirts)),
        **{name: np.array(value) for name, value in numbers.items()},
        "outskirts": outskirts,
        "walkers": first,
        "chain": np.empty((0, *first.shape)),
        "log_prob": np.empty((0, count)),
    }


def _finish_round(state: dict[str, Array], movers: Walkers, seed: int) -> Iterator[int]:
    """Run the blocks that the round still lacks, and yield how many it has after each."""
    thin = _thinning(state)
    kept = -(-int(state["length"]) // (thin * _BLOCKS))
    leg = Leg(Mixture(*(state[part.name] for part in fields(Mixture))), float(state["step"]), kept, thin)
    for block in range(len(state["chain"]) // kept + 1, _BLOCKS + 1):
        rng = np.random.default_rng([seed, int(state["round"]), block])
        chain, log_prob, step = movers.advance(state["walkers"], leg, rng)
        state |= {
            "walkers": chain[-1],
            "chain": np.concatenate([state["chain"], chain]),
            "log_prob": np.concatenate([state["log_prob"], log_prob]),
            "next_step": np.array(step),
            "steps": state["steps"] + kept * thin,
            "counts": np.array([movers.evaluations, movers.rejected]),
        }
        yield block


def _thinning(state: dict[str, Array]) -> int:
    return -(-int(state["length"]) // _KEPT_STEPS)


def outliers(log_prob: Array, dimensions: int) -> Mask:
    """Which walkers or samples are on a ledge far below the others."""
    return log_prob < np.median(log_prob) - 15 - 4 * np.sqrt(dimensions)


def _next_round(
    state: dict[str, Array], linear: Mask, times: Array, rng: np.random.Generator
) -> dict[str, Array]:
    """Fit a proposal to the round just finished, and choose the next one's length."""
    chain, log_prob, length = state["chain"], state["log_prob"], int(state["length"])
    late, walkers = slice(len(chain) // 4, None), chain[-1].copy()
    level, dimensions = log_prob[late].mean(axis=0), chain.shape[2]
    lost = outliers(level, dimensions)
    walkers[lost] = rng.choice(walkers[~lost], lost.sum())

    samples = chain[late, ~lost].reshape(-1, dimensions)
    effective = min(len(samples), 0.75 * length * len(walkers) / float(np.median(times)))
    samples = rng.choice(samples, int(min(len(samples), max(3 * effective, 2000), 6000)), replace=False)
    mixture = Mixture.fit(
        samples,
        linear,
        min(effective, len(samples)),
        int(rng.integers(2**31)),
        state["outskirts"][: len(samples) // 4],
    )
    wanted = max(_MIN_STEPS, times.max() * max(1.3 * MIN_LENGTH, 1.3 * float(state["ess"]) / len(walkers)))
    return {
        **state,
        **vars(mixture),
        "walkers": walkers,
        "length": np.array(np.clip(wanted, 1.25 * length, 2 * length)),
        "round": state["round"] + 1,
        "step": state["next_step"],
        "chain": chain[:0],
        "log_prob": log_prob[:0],
    }


def _resumed(checkpoint: Path, target: LogDensity, approximate: bool) -> dict[str, Array]:
    """An upgrade or an edited likelihood can change a posterior while its description stays the same."""
    state = read_arrays(checkpoint, formats.CHECKPOINT)[0]
    change = np.std(target(state["walkers"]) - state["log_prob"][-1])
    if change < _MAX_CHANGE:
        return state
    if approximate and np.isfinite(change):  # the round starts again, from where its walkers are
        return state | {"chain": state["chain"][:0], "log_prob": state["log_prob"][:0]}
    raise InputError(
        f"{checkpoint} was sampled with other data or another model, perhaps by another version of eor-gp. "
        "Choose a new folder."
    )


def sample(
    target: Target,
    sampling: Sampling = DEFAULT_SAMPLING,
    parallel: Parallel = SERIAL,
    *,
    checkpoint: Path | None = None,
    enough: Callable[[Array], bool] | None = None,
) -> Chain:
    """Sample until every parameter has its effective samples, or each walker has made its last step.

    A run that was interrupted goes on from its `checkpoint`, to the result that it would have had.
    `enough` is a last test that the thinned chain must pass.
    """
    box, seed, ess, max_steps = target.box, sampling.seed, sampling.ess, sampling.max_steps
    count = max(256, 6 * len(box.start))
    linear = np.zeros(len(box.start), bool) if target.linear is None else target.linear
    movers = Walkers(Workers(target, parallel), 4 if target.on_surrogate else 1 + int(linear.any()))
    with batch_arithmetic():
        if checkpoint and checkpoint.exists():
            state = _resumed(checkpoint, movers.target, target.on_surrogate)
            movers.evaluations, movers.rejected = state["counts"].tolist()
        else:
            state = _first_round(movers, linear, count, seed)
        state["ess"], saved, note = np.array(ess), 0.0, "tuning"
        with progress("Sampling") as report:
            while True:
                for block in _finish_round(state, movers, seed):
                    report(block / _BLOCKS, f"round {state['round']}: {note}")
                    if checkpoint and (time.monotonic() > saved + _SAVE_INTERVAL):
                        write_arrays(checkpoint, formats.CHECKPOINT, state, {"seed": seed})
                        saved = time.monotonic()
                points, thin = box.physical(state["chain"])[0], _thinning(state)
                length = thin * len(points)
                times = thin * autocorrelation_times(np.dstack([points, state["log_prob"]]))
                reached = length * count / times.max()
                converged = (
                    length >= max(MIN_LENGTH * times.max(), _MIN_STEPS)
                    and reached >= 1.1 * ess
                    and halves_agree(points, times / thin)
                )
                skip = max(1, int(times.max() / (3 * thin))) if converged else 1
                chain = points[::-skip][::-1]
                converged = converged and (enough is None or enough(chain))
                if converged or state["steps"] >= max_steps:
                    if checkpoint:
                        write_arrays(checkpoint, formats.CHECKPOINT, state, {"seed": seed})
                    return Chain(chain, bool(converged), movers.evaluations, movers.rejected)
                note = f"autocorrelation time {times.max():.0f}, last round {reached:.0f} effective samples"
                state = _next_round(state, linear, times, np.random.default_rng([seed, int(state["round"])]))
                state["length"] = np.minimum(state["length"], max(max_steps - int(state["steps"]), length))
