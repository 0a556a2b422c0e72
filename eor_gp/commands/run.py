"""`eor-gp run`: a .param file on the built-in engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import SERIAL, Parallel, Workers, open_parallel
from eor_gp.base.progress import progress
from eor_gp.figures.fit import draw_fit
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.writing import write_fit
from eor_gp.inference.param_file.reader import Param, as_run
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling
from eor_gp.inference.surrogate.checked_fit import checked_fit
from eor_gp.inference.validation import refuse_idle_parameters


@contextmanager
def fitted(
    description: Run, folder: Path, sampling: Sampling, parallel: Parallel = SERIAL, *, exact: bool = False
) -> Iterator[Fit]:
    """Sample a run in `folder`, or resume it there, and hold the folder while its results are written."""
    posterior = Posterior(description)
    refuse_idle_parameters(posterior)
    with output_folder(folder, description.identity() | {"seed": sampling.seed}):
        yield checked_fit(posterior, sampling, folder=folder, exact=exact, parallel=parallel)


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
    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    with (
        open_parallel(workers, mpi=mpi) as parallel,
        fitted(as_run(param), folder, sampling, parallel, exact=exact) as result,
    ):
        summary = write_fit(result, folder)
        with progress("Drawing figures"):
            draw_fit(result, folder)
    return summary
