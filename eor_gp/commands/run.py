"""`eor-gp run`: a .param file on the built-in engine."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eor_gp.base.folders import claimed
from eor_gp.base.progress import progress
from eor_gp.figures.fit import draw_fit
from eor_gp.inference.checked_fit import checked_fit
from eor_gp.inference.fit import ESS, MAX_STEPS, Fit
from eor_gp.inference.outputs import write_fit
from eor_gp.inference.param_file import read_param
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run

Param = Run | Path | str


def as_run(param: Param) -> Run:
    return param if isinstance(param, Run) else read_param(param)


@contextmanager
def fitted(description: Run, folder: Path, *, seed: int, **sampling: Any) -> Iterator[Fit]:
    """Sample a run in `folder`, or resume it there, and hold the folder while its results are written."""
    posterior = Posterior(description)
    with claimed(folder, description.identity() | {"seed": seed}):
        yield checked_fit(posterior, seed=seed, folder=folder, **sampling)


def run(
    param: Param,
    output: Path | str,
    *,
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    exact: bool = False,
    executor: Executor | None = None,
) -> dict[str, Any]:
    """Sample a run, write its chain, summary and figures in `output`, and return the summary.

    If CLASS is in the loop it runs on `executor`, and with `exact` it reweights every sample that is kept.
    """
    folder = Path(output)
    with fitted(
        as_run(param), folder, seed=seed, ess=ess, max_steps=max_steps, exact=exact, executor=executor
    ) as result:
        summary = write_fit(result, folder)
        with progress("Drawing figures"):
            draw_fit(result, folder)
    return summary
