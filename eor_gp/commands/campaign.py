"""`eor-gp campaign` and `eor-gp tabulate`: the simulations behind an emulator and the tables beside it."""

from concurrent.futures import Executor
from dataclasses import asdict
from pathlib import Path

from eor_gp.base import formats
from eor_gp.base.errors import require_within
from eor_gp.base.folders import output_folder
from eor_gp.base.linear import LinearCosmology
from eor_gp.base.parallel import (
    Workers,
    open_parallel,
    process_count,
)
from eor_gp.base.storage import write_arrays
from eor_gp.reionization.emulator.ranges import Ranges
from eor_gp.reionization.emulator_tables import MOCK_FILE, VOLUME_FILE
from eor_gp.sims.simulation import Box
from eor_gp.sims.training import tables
from eor_gp.sims.training.campaign import run
from eor_gp.sims.training.design import CYCLE, Design

MAX_COSMOLOGIES = 100_000


def _workers(workers: Workers, mpi: bool, box: Box, tasks: int) -> Workers:
    """No more local processes than there are tasks, and only if they fit in memory."""
    if not (mpi or isinstance(workers, Executor)):
        box.require_memory(workers := min(process_count(workers), tasks))
    return workers


def campaign(
    output: str | Path,
    *,
    cosmologies: int = CYCLE,
    held_out: int = 12,
    ranges: Ranges | None = None,
    max_zeta: float = 1000.0,
    box: float = 256.0,
    cells: int = 128,
    particles: int | None = None,
    epochs: int = 3,
    sources: int = 3,
    held_out_pairs: int = 10,
    seed: int = 1,
    workers: Workers = None,
    mpi: bool = False,
) -> Path:
    """Simulate a Sobol design into `output`. Calling again resumes, or extends to more cosmologies.

    `ranges` maps parameters to (low, high); those left out keep the shipped emulator's range.
    """
    grid = Box(float(box), cells, 2 * cells if particles is None else particles)
    design = Design(grid, ranges or {}, float(max_zeta), seed, epochs, sources, held_out_pairs)
    require_within("The number of cosmologies", cosmologies, 1, MAX_COSMOLOGIES)
    require_within("The number of held-out cosmologies", held_out, 0, MAX_COSMOLOGIES)
    workers = _workers(workers, mpi, grid, cosmologies + held_out)
    folder = Path(output)
    with (
        open_parallel(workers, mpi=mpi) as parallel,
        output_folder(folder, {"command": "campaign", **design.record()}),
    ):
        run(design, {"training": cosmologies, "held-out": held_out}, folder, parallel)
    return folder


def tabulate(
    output: str | Path,
    *,
    realizations: int = 200,
    cells: int = 128,
    seed: int = 1,
    workers: Workers = None,
    mpi: bool = False,
) -> Path:
    """Simulate volume_weighting.npz and z7_mock.npz into `output`, in cells of the paper's width.

    Calling again resumes, and keeps a file that is already there.
    """
    grid, folder = Box(Box().cell * cells, cells, 2 * cells), Path(output)
    require_within("The number of realizations", realizations, 2, MAX_COSMOLOGIES)
    require_within("The seed", seed, 0, 2**63)
    workers = _workers(workers, mpi, grid, realizations)
    job = {"command": "tabulate", "box": asdict(grid), "seed": seed, "realizations": realizations}
    model = {"z": tables.Z, **asdict(LinearCosmology())}
    with open_parallel(workers, mpi=mpi) as parallel, output_folder(folder, job) as parts:
        if not (path := folder / VOLUME_FILE).exists():
            write_arrays(
                path,
                formats.VOLUME_WEIGHTING,
                tables.volume_weighting(grid, seed, parallel, parts),
                job | {"model": model},
            )
        if not (path := folder / MOCK_FILE).exists():
            fiducial = model | {"log10_Mmin": tables.LOG10_MMIN}
            write_arrays(
                path,
                formats.SIMULATED_MOCK,
                tables.mock(grid, realizations, seed, parallel, parts),
                job | {"model": fiducial},
            )
    return folder
