"""Running a design, with one stored file for each finished task, and reading the results back."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eor_gp.base import formats
from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.folders import JOB_FILE, read_job
from eor_gp.base.linear import DrawnCosmology, LinearSpectrum
from eor_gp.base.parallel import Parallel
from eor_gp.base.storage import Arrays, read_arrays
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.sims.box.bubbles import ionized_fraction
from eor_gp.sims.box.density import Density
from eor_gp.sims.box.realization import Realization

from .design import Design, Part

MEASURED = ("Q_HI_volume", "auto", "cross", "matter")  # what is kept of each box's `BinnedSpectra`


@dataclass(frozen=True, eq=False)
class SimulatedPoints:
    """The results of a campaign, averaged over each point's boxes. Points lie along the first axis.

    Attributes:
        parameters: The emulator's `PARAMETERS` by name, each of shape (points,).
        Q_HI: The neutral fraction by mass, which all boxes of a point have exactly: (points,).
        fcoll: The mean collapsed fraction, by mass: (points,).
        Q_HI_volume: The neutral fraction by volume: (points,).
        auto: With `cross` and `matter`, the spectra of `BinnedSpectra`, in (Mpc/h)^3: (points, BINS).
        task: The index of each point's task. The points of one task share their seeds: (points,).
    """

    parameters: dict[str, Array]
    Q_HI: Array
    fcoll: Array
    Q_HI_volume: Array
    auto: Array
    cross: Array
    matter: Array
    task: NDArray[np.int64]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "SimulatedPoints":
        """The points in `arrays`, which has the parameters and the other attributes side by side."""
        others = {name: arrays[name] for name in ("Q_HI", "fcoll", "task", *MEASURED)}
        return cls(parameters={name: arrays[name] for name in PARAMETERS}, **others)

    def __len__(self) -> int:
        return len(self.Q_HI)

    @property
    def cosmologies(self) -> int:
        """The number of tasks that the points come from."""
        return len(np.unique(self.task))

    def select(self, rows: Mask) -> "SimulatedPoints":
        """The points at which `rows` is true."""
        columns = {**vars(self), **self.parameters}
        del columns["parameters"]
        return self.from_arrays({name: column[rows] for name, column in columns.items()})


def run_campaign(design: Design, counts: Mapping[Part, int], folder: Path, parallel: Parallel) -> None:
    """Run the first `counts` tasks of each part, except those that `folder` already holds."""
    jobs = {
        folder / part / f"{index:06d}.npz": (design, part, index)
        for part, count in counts.items()
        for index in range(count)
    }
    parallel.resumable_map(run_task, jobs, label="Simulating cosmologies", kind=formats.CAMPAIGN_TASK)


def run_task(design: Design, part: Part, index: int) -> Arrays:
    """Simulate one task.

    Returns:
        The arrays of `SimulatedPoints.from_arrays` but for `task`, with a row for each map of each epoch.
    """
    task = design.task(part, index)
    spectrum = LinearSpectrum(DrawnCosmology(**task.cosmology))
    # Both by the numbers of the epoch and the map. A point's first box chooses the Q_HI that all its boxes have.
    points: dict[tuple[int, int], dict[str, float]] = {}
    boxes: dict[tuple[int, int], list[Arrays]] = defaultdict(list)
    for seed in task.seeds:
        realization = Realization(spectrum, design.box, seed, fixed=True)
        for epoch_number, epoch in enumerate(task.epochs):
            for paired in (False, True):
                density = realization.density(**epoch.parameters, paired=paired)
                for map_number, planned in enumerate(epoch.maps):
                    key = (epoch_number, map_number)
                    fcoll = density.collapsed_fraction(planned.log10_Mmin)
                    mean_fcoll = density.mass_mean(fcoll)
                    if key not in points:
                        Q_HI = design.neutral_fraction(planned.quantile, planned.log10_Mmin, mean_fcoll)
                        sources = {"log10_Mmin": planned.log10_Mmin, "Q_HI": float(Q_HI)}
                        points[key] = task.cosmology | epoch.parameters | sources
                    boxes[key].append(_measure(density, fcoll, mean_fcoll, points[key]["Q_HI"]))
        del realization  # before the next one takes as much memory again
    rows = [point | _mean_of(boxes[key]) for key, point in points.items()]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _measure(density: Density, fcoll: Array, mean_fcoll: float, Q_HI: float) -> Arrays:
    zeta = (1 - Q_HI) / max(mean_fcoll, 1e-30)
    spectra = density.measure(ionized_fraction(density.delta, fcoll, zeta))
    return {"fcoll": mean_fcoll, **{name: getattr(spectra, name) for name in MEASURED}}


def _mean_of(boxes: list[Arrays]) -> Arrays:
    return {name: np.mean([box[name] for box in boxes], axis=0) for name in boxes[0]}


def read_design(folder: Path) -> Design:
    """The design of the campaign in `folder`. Raises InputError if it holds none."""
    job = read_job(folder) if (folder / JOB_FILE).is_file() else {}
    if job.get("command") != "campaign":
        raise InputError(f"{folder} is not the output folder of `eor-gp campaign`.")
    return Design.from_record(job)


def read_part(folder: Path, part: Part) -> SimulatedPoints:
    """The points of a part's finished tasks, in order. Raises InputError if there are none."""
    tasks = []
    for path in sorted((folder / part).glob("[0-9]" * 6 + ".npz")):
        arrays, _ = read_arrays(path, formats.CAMPAIGN_TASK)
        tasks.append(arrays | {"task": np.full(len(arrays["z"]), int(path.stem))})
    if not tasks:
        raise InputError(f"{folder} holds no finished {part} simulations. Run `eor-gp campaign` to its end.")
    return SimulatedPoints.from_arrays(
        {name: np.concatenate([task[name] for task in tasks]) for name in tasks[0]}
    )
