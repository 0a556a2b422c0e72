"""Several runs at once, each in a folder of its own."""

from collections.abc import Mapping
from concurrent.futures import as_completed
from pathlib import Path

from eor_gp.base.executors import open_executor
from eor_gp.base.progress import console, progress
from eor_gp.inference.fit import Fit
from eor_gp.inference.outputs import write_fit
from eor_gp.inference.run import Run

from .run import fitted


def _fit_quietly(run: Run, folder: Path, seed: int) -> Fit:
    quiet, console.quiet = console.quiet, True
    try:
        with fitted(run, folder, seed=seed) as result:
            write_fit(result, folder)
        return result
    finally:
        console.quiet = quiet


def fit_all(runs: Mapping[str, Run], folder: Path, *, seed: int, workers: int | None) -> dict[str, Fit]:
    """Sample or resume each run in `folder`/its name. Results do not depend on the number of workers."""
    with open_executor(workers) as executor, progress(f"Sampling {len(runs)} runs", len(runs)) as report:
        futures = {
            name: executor.submit(_fit_quietly, run, folder / name, seed) for name, run in runs.items()
        }
        for done, future in enumerate(as_completed(futures.values()), 1):
            future.result()
            report(done)
        return {name: future.result() for name, future in futures.items()}
