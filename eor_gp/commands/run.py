"""`eor-gp run`: a .param file on the built-in engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eor_gp.base.executors import Workers, local_cores, open_executor
from eor_gp.base.folders import claimed
from eor_gp.base.progress import progress
from eor_gp.figures.fit import draw_fit
from eor_gp.inference.checked_fit import checked_fit
from eor_gp.inference.fit import ESS, MAX_STEPS, Fit
from eor_gp.inference.outputs import write_fit
from eor_gp.inference.param_file import Param, as_run
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run


@contextmanager
def fitted(
    description: Run, folder: Path, *, seed: int, workers: Workers = 1, mpi: bool = False, **sampling: Any
) -> Iterator[Fit]:
    """Sample a run in `folder`, or resume it there, and hold the folder while its results are written."""
    with open_executor(workers, mpi=mpi) as executor:
        posterior, cores = Posterior(description), local_cores(workers, mpi)
        with claimed(folder, description.identity() | {"seed": seed}):
            yield checked_fit(posterior, seed=seed, folder=folder, executor=executor, cores=cores, **sampling)


def run(
    param: Param,
    output: Path | str,
    *,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    exact: bool = False,
    workers: Workers = None,
    mpi: bool = False,
) -> dict[str, Any]:
    """Sample a run, write its chain, summary and figures in `output`, and return the summary.

    If CLASS is in the loop, with `exact` it reweights every sample that is kept.
    """
    folder = Path(output)
    with fitted(
        as_run(param), folder, seed=seed, ess=ess, max_steps=max_steps, exact=exact, workers=workers, mpi=mpi
    ) as result:
        summary = write_fit(result, folder)
        with progress("Drawing figures"):
            draw_fit(result, folder)
    return summary
