"""Vectorised emcee that tunes itself and runs until it has converged.

Walkers are annealed from their starting distribution to the posterior, and its outskirts are mapped.
Rounds of growing length follow, each with a proposal fitted to the round before and frozen. The first
round that passes the convergence test is the chain; all else is burn-in.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path

import emcee
import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.progress import progress
from eor_gp.base.storage import read_arrays, write_arrays

from .box import Box, LogDensity
from .convergence import MIN_LENGTH, autocorrelation_times, halves_agree
from .mixture import Mixture, MixtureMove

_BLOCKS = 10  # a round can be resumed after each
_KEPT_STEPS = 200  # of a round, evenly spaced
_MIN_STEPS = 200  # of the round that is kept, so that several proposals have had the chance to find a tail
_HOT_STAGES, _HOT_STEPS = 5, 30
_SAVE_INTERVAL = 5.0  # s
_MAX_CHANGE = 0.1  # of ln posterior on resuming: above the scatter between two trainings of the surrogate


@dataclass(frozen=True, eq=False)
class Chain:
    points: Array  # (steps, walkers, parameters), thinned
    converged: bool
    evaluations: int


def _advance(
    target: LogDensity, walkers: Array, move: MixtureMove, kept: int, thin: int
) -> tuple[Array, Array]:
    """`kept` positions of each walker, `thin` steps apart, and their log densities."""
    sampler = emcee.EnsembleSampler(*walkers.shape, target, moves=move, vectorize=True)
    sampler.run_mcmc(walkers, kept, thin_by=thin, skip_initial_state_check=True)
    return sampler.get_chain(), sampler.get_log_prob()


def _tempered(log_posterior: LogDensity, box: Box, beta: float) -> LogDensity:
    def target(free: Array) -> Array:
        points, jacobian = box.physical(free)
        return (
            jacobian + beta * log_posterior(points) + ((1 - beta) * box.ln_start(points) if beta < 1 else 0.0)
        )

    return target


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


def _anneal(
    log_posterior: LogDensity, box: Box, linear: Mask, count: int, rng: np.random.Generator
) -> tuple[Array, float, int]:
    """Walkers near the posterior, a step length that suits it, and the number of evaluations spent."""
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
            move = MixtureMove(Mixture.fit(recent, linear), step, rng)
            kept = _advance(_tempered(log_posterior, box, beta), recent[:count], move, 3, 4)[0]
            recent, walkers, step = kept.reshape(-1, kept.shape[2]), kept[-1], move.tuned_step()
            report(beta**0.25)
    return walkers, step, 16 * stages * count


def _outskirts(
    log_posterior: LogDensity, box: Box, linear: Mask, walkers: Array, step: float, rng: np.random.Generator
) -> Array:
    """Samples of the square root of the posterior.

    Walkers that start too close together fill a long, curved tail so slowly that they look converged.
    These samples lie further out than the posterior's, and every later proposal covers them.
    """
    target, samples = _tempered(lambda points: log_posterior(points) / 2, box, 1.0), walkers
    for _ in range(_HOT_STAGES):
        mixture = Mixture.fit(samples, linear, len(samples) / 3, int(rng.integers(2**31)))
        move = MixtureMove(replace(mixture, roots=1.3 * mixture.roots), step, rng)
        kept = _advance(target, walkers, move, 10, _HOT_STEPS // 10)[0]
        samples, walkers, step = kept[2:].reshape(-1, kept.shape[2]), kept[-1], move.tuned_step()
    return rng.permutation(samples)


def _next_round(
    state: dict[str, Array], linear: Mask, times: Array, rng: np.random.Generator
) -> dict[str, Array]:
    """Fit a proposal to the round just finished, and choose the next one's length."""
    chain, log_prob, length = state["chain"], state["log_prob"], int(state["length"])
    late, walkers = slice(len(chain) // 4, None), chain[-1].copy()
    level, dimensions = log_prob[late].mean(axis=0), chain.shape[2]
    lost = level < np.median(level) - 15 - 4 * np.sqrt(dimensions)  # on a ledge far below the others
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
        "chain": chain[:0],
        "log_prob": log_prob[:0],
    }


def _resumed(checkpoint: Path, target: LogDensity) -> dict[str, Array]:
    """An upgrade or an edited likelihood can change a posterior while its description stays the same."""
    state = read_arrays(checkpoint)[0]
    walkers, before = state["walkers"], state["log_prob"][-1]
    if not np.std(target(walkers) - before) < _MAX_CHANGE:
        raise InputError(
            f"{checkpoint} was sampled with other data or another model, perhaps by another version of eor-gp. "
            "Choose a new folder."
        )
    return state


def sample(
    log_posterior: LogDensity,
    box: Box,
    *,
    seed: int,
    ess: float = 2000,
    max_steps: int = 40_000,
    walkers: int = 256,
    linear: Mask | None = None,
    enough: Callable[[Array], bool] | None = None,
    checkpoint: Path | None = None,
) -> Chain:
    """Sample until every parameter has `ess` effective samples, or each walker has made `max_steps`.

    A run that was interrupted goes on from its `checkpoint`, to the result that it would have had.
    `linear` marks parameters that are close to Gaussian once the others are given.
    `enough` is a last test that the thinned chain must pass.
    """
    count, target = max(walkers, 6 * len(box.start)), _tempered(log_posterior, box, 1.0)
    linear = np.zeros(len(box.start), bool) if linear is None else linear
    with threadpool_limits(1), np.errstate(all="ignore"):
        if checkpoint and checkpoint.exists():
            state = _resumed(checkpoint, target)
        else:
            rng = np.random.default_rng([seed, 0])
            first, step, spent = _anneal(log_posterior, box, linear, count, rng)
            outskirts = _outskirts(log_posterior, box, linear, first, step, rng)
            spent += _HOT_STAGES * _HOT_STEPS * count
            state = {
                **vars(Mixture.fit(first, linear, len(outskirts) / 3, seed, outskirts)),
                "outskirts": outskirts,
                "walkers": first,
                "chain": np.empty((0, *first.shape)),
            }
            state["log_prob"] = np.empty((0, count))
            numbers = {"step": step, "evaluations": spent, "length": 40, "round": 1, "steps": 0}
            state |= {name: np.array(value) for name, value in numbers.items()}
        state["ess"], saved = np.array(ess), 0.0

        with progress("Sampling") as report:
            note = "tuning"
            while True:
                thin = -(-int(state["length"]) // _KEPT_STEPS)
                kept = -(-int(state["length"]) // (thin * _BLOCKS))
                mixture = Mixture(*(state[part.name] for part in fields(Mixture)))
                tuned = float(state["step"])
                for block in range(len(state["chain"]) // kept, _BLOCKS):
                    rng = np.random.default_rng([seed, int(state["round"]), block + 1])
                    move = MixtureMove(mixture, tuned, rng)
                    chain, log_prob = _advance(target, state["walkers"], move, kept, thin)
                    state |= {
                        "walkers": chain[-1],
                        "chain": np.concatenate([state["chain"], chain]),
                        "log_prob": np.concatenate([state["log_prob"], log_prob]),
                        "next_step": np.array(move.tuned_step()),
                        "steps": state["steps"] + kept * thin,
                        "evaluations": state["evaluations"] + kept * thin * count,
                    }
                    report((block + 1) / _BLOCKS, f"round {state['round']}: {note}")
                    if checkpoint and (time.monotonic() > saved + _SAVE_INTERVAL):
                        write_arrays(checkpoint, state, {"seed": seed})
                        saved = time.monotonic()

                points, length = box.physical(state["chain"])[0], thin * len(state["chain"])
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
                        write_arrays(checkpoint, state, {"seed": seed})
                    return Chain(chain, bool(converged), int(state["evaluations"]))
                note = f"autocorrelation time {times.max():.0f}, last round {reached:.0f} effective samples"
                state = _next_round(state, linear, times, np.random.default_rng([seed, int(state["round"])]))
                state["step"] = state["next_step"]
                state["length"] = np.minimum(state["length"], max(max_steps - int(state["steps"]), length))
