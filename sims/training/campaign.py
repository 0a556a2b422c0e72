"""Running a design, one stored file for each finished task, and reading the results back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.base.parallel import (
    Parallel,
)
from eor_gp.base.storage import read_arrays, read_json
from eor_gp.sims.simulation import Box, Realization

from .design import Design, Part

Table = dict[str, NDArray[Any]]  # a row for each parameter point
MEASURED = ("Q_HI_volume", "auto", "cross", "matter")


def run_task(design: Design, part: Part, index: int) -> Table:
    """Average a task's simulations at each of its points. Every box has the point's Q_HI, not its zeta."""
    task = design.task(part, index)
    spectrum = LinearSpectrum(LinearCosmology(**task.shape))
    points: dict[tuple[int, int], dict[str, float]] = {}
    boxes: dict[tuple[int, int], list[dict[str, Any]]] = {}
    for seed in task.seeds:
        realization = Realization(spectrum, design.box, seed, fixed=True)
        for i, (parameters, sources) in enumerate(task.epochs):
            for paired in (False, True):
                density = realization.density(**parameters, paired=paired)
                for j, (log10_Mmin, quantile) in enumerate(sources):
                    fcoll = density.collapsed_fraction(log10_Mmin)
                    mean = density.mass_mean(fcoll)
                    if (i, j) not in points:
                        Q_HI = float(design.neutral_fraction(quantile, log10_Mmin, mean))
                        points[i, j] = {**task.shape, **parameters, "log10_Mmin": log10_Mmin, "Q_HI": Q_HI}
                    zeta = (1 - points[i, j]["Q_HI"]) / max(mean, 1e-30)
                    spectra = density.measure(density.ionize(fcoll, zeta))
                    measured = {name: getattr(spectra, name) for name in MEASURED}
                    boxes.setdefault((i, j), []).append({"fcoll": mean, **measured})
        del realization
    rows = [
        point | {name: np.mean([box[name] for box in boxes[key]], axis=0) for name in ("fcoll", *MEASURED)}
        for key, point in points.items()
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def run(design: Design, counts: Mapping[Part, int], folder: Path, parallel: Parallel) -> None:
    """Run the first `counts` tasks of each part, except those that `folder` already holds."""
    jobs = {
        folder / part / f"{index:06d}.npz": (design, part, index)
        for part, count in counts.items()
        for index in range(count)
    }
    parallel.resumable_map(run_task, jobs, label="Simulating cosmologies", kind=formats.CAMPAIGN_TASK)


def read_design(folder: Path) -> Design:
    record = folder / "job.json"
    job = read_json(record, formats.JOB)["job"] if record.is_file() else {}
    if job.pop("command", None) != "campaign":
        raise InputError(f"{folder} is not the output folder of `eor-gp campaign`.")
    return Design(**job | {"box": Box(**job["box"])})


def read_part(folder: Path, part: Part) -> Table:
    """The finished tasks of a part, in order, with each point's `task`."""
    tables = [
        (table := read_arrays(path, formats.CAMPAIGN_TASK)[0])
        | {"task": np.full(len(table["z"]), int(path.stem))}
        for path in sorted((folder / part).glob("[0-9]" * 6 + ".npz"))
    ]
    if not tables:
        raise InputError(f"{folder} holds no finished {part} simulations. Run `eor-gp campaign` to its end.")
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
