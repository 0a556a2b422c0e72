"""Several runs at once, each in a folder of its own."""

from collections.abc import Mapping
from pathlib import Path

from eor_gp.base.executors import open_executor
from eor_gp.inference.fit import Fit
from eor_gp.inference.outputs import write_fit
from eor_gp.inference.run import Run
from eor_gp.inference.tasks import gather

from .run import fitted


def _fit(run: Run, folder: Path, seed: int) -> Fit:
    with fitted(run, folder, seed=seed) as result:
        write_fit(result, folder)
    return result


def fit_all(runs: Mapping[str, Run], folder: Path, *, seed: int, workers: int | None) -> dict[str, Fit]:
    """Sample or resume each run in `folder`/its name. Results do not depend on the number of workers."""
    jobs = [(run, folder / name, seed) for name, run in runs.items()]
    with open_executor(workers) as executor:
        return dict(zip(runs, gather(executor, f"Sampling {len(runs)} runs", _fit, jobs), strict=True))
