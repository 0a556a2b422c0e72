"""The state of a run in a file, from which it goes on to the result that it would have had."""

from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.storage import Arrays, read_arrays, write_arrays

from .diagnosis import Problem
from .draws import Draws
from .populations import Effort, Population, State
from .target import Target
from .walkers import SNAPSHOTS, WALKERS, Cost, Trail

_MAX_CHANGE = 0.02  # of ln posterior on resuming. It can move a mean by as many standard deviations.


def write_checkpoint(path: Path, state: State) -> None:
    """Store a run between two rounds."""
    arrays = _flat("cost", state.cost) | _flat("effort", state.effort)
    for index, population in enumerate(state.populations):
        arrays |= _flat(f"trail{index}", population.trail)
        for age, draws in enumerate(population.draws):
            arrays |= _flat(f"draws{index}_{age}", draws)
    layout = {
        "draws": [len(population.draws) for population in state.populations],
        "rounds": state.rounds,
        "findings": [asdict(problem) for problem in state.findings],
        "inherited": state.inherited,
    }
    write_arrays(path, formats.CHECKPOINT, arrays, layout)


def read_checkpoint(path: Path, target: Target) -> State:
    """The run that `write_checkpoint` stored.

    Format 1 holds a single population of Markov chains. It becomes a state with one population, that has no
    draws yet. So do the populations of a target on the surrogate, if that has changed.

    Raises:
        InputError: If the file is damaged, or the target is not what it was. An upgrade or an edited
            likelihood can change a posterior while its description stays the same.
    """
    arrays, layout = read_arrays(path, formats.CHECKPOINT)
    try:
        state = _of_one_chain(arrays, target) if layout["format"] == 1 else _state(arrays, layout)
        walkers = np.vstack([each.trail.points[-1] for each in state.populations])
        stored = np.concatenate([each.trail.ln_density[-1] for each in state.populations])
        change = np.sqrt(np.mean((target.evaluate(walkers)[0] - stored) ** 2))
    except (KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged, or is not a checkpoint of this run ({error!r}).") from error
    if change < _MAX_CHANGE:
        return state
    if target.on_surrogate:
        trails = [_evaluated(each.trail.points, target) for each in state.populations]
        return replace(state, populations=tuple(Population(trail) for trail in trails if trail))
    raise InputError(
        f"{path} was sampled with other data or another model, perhaps by another version of eor-gp. "
        "Choose a new folder."
    )


def _flat(prefix: str, record: Any) -> Arrays:
    return {f"{prefix}_{field.name}": getattr(record, field.name) for field in fields(record)}


def _record(kind: Any, prefix: str, arrays: Arrays) -> Any:
    """The inverse of `_flat`."""
    values = {field.name: arrays[f"{prefix}_{field.name}"] for field in fields(kind)}
    return kind(**{name: value.item() if value.ndim == 0 else value for name, value in values.items()})


def _state(arrays: Arrays, layout: dict[str, Any]) -> State:
    populations = [
        Population(
            trail=_record(Trail, f"trail{index}", arrays),
            draws=tuple(_record(Draws, f"draws{index}_{age}", arrays) for age in range(count)),
        )
        for index, count in enumerate(layout["draws"])
    ]
    return State(
        populations=tuple(populations),
        rounds=layout["rounds"],
        effort=_record(Effort, "effort", arrays),
        cost=_record(Cost, "cost", arrays),
        findings=tuple(Problem(**entry) for entry in layout["findings"]),
        inherited=layout["inherited"],
    )


def _of_one_chain(arrays: Arrays, target: Target) -> State:
    """Format 1 has `chain`, (steps, walkers, parameters) in probits. It only serves as a start."""
    chain = arrays["chain"]
    snapshots = chain[:: -max(len(chain) // (2 * SNAPSHOTS), 1)][:SNAPSHOTS, :WALKERS][::-1]
    trail = _evaluated(target.box.physical(snapshots), target)
    if trail is None:
        raise ValueError("too few of its walkers are at possible points")
    evaluations, rejected = arrays["counts"].tolist()
    return State(
        (Population(trail),),
        rounds=0,
        effort=Effort(draws=0),
        cost=Cost(evaluations, rejected),
        inherited=evaluations,
    )


def _evaluated(points: Array, target: Target) -> Trail | None:
    """A trail through those of (snapshots, walkers, parameters) `points` that are possible, if most are."""
    flat = np.concatenate(points)
    ln_density = target.evaluate(flat)[0]
    possible = np.flatnonzero(ln_density > -np.inf)
    if len(possible) < len(flat) / 2:
        return None
    rows = np.resize(possible, (len(points), WALKERS))
    return Trail(flat[rows], ln_density[rows], moves=len(points))
