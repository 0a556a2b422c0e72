"""Running the sampler's jobs, which all read one target, wherever a `Parallel` says."""

import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import Job, Parallel
from eor_gp.base.progress import console

from .target import Target

Result = TypeVar("Result")

_PATIENCE = 1.0  # s. Local processes take about as long to start, so a shorter run does without them.
_MANY_PARAMETERS = 12  # a run with as many is sure to be long


class Workers:
    """A `Parallel` whose workers each unpickle the target once.

    A job carries its own random numbers, so its result does not depend on who runs it. Local processes
    are started only for long work, and this process does the jobs until they are ready.

    Args:
        target: The first argument of every job.
        parallel: Local processes, a caller's executor, or MPI ranks.
    """

    def __init__(self, target: Target, parallel: Parallel) -> None:
        self.target = target
        self._parallel = parallel
        self._executor = parallel.executor  # None once the workers have failed to start
        is_long = len(target.box.start) >= _MANY_PARAMETERS
        self._sending_time = time.monotonic() + (0.0 if is_long else _PATIENCE)
        self._pickled = b""
        self._loading: list[Future[None]] = []

    def map(self, function: Callable[..., Result], jobs: Sequence[Job]) -> list[Result]:
        """`function(target, *job)` for each job, in order."""
        results: list[Result] = []
        for done, job in enumerate(jobs):
            if self._are_ready():
                remaining = [(self._pickled, function, *each) for each in jobs[done:]]
                return results + self._parallel.map(_run, remaining)
            results.append(function(self.target, *job))
        return results

    def _are_ready(self) -> bool:
        """Whether the workers have the target. It is sent to them when the time has come."""
        is_local_pool = self._parallel.local_cores > 1
        if self._executor is None or (is_local_pool and time.monotonic() < self._sending_time):
            return False
        try:
            if not self._loading:
                import cloudpickle  # unlike pickle, it can send a likelihood defined in the caller's script

                self._pickled = cloudpickle.dumps(self.target)
                for _ in range(self._parallel.size):
                    self._loading.append(self._executor.submit(_run, self._pickled, _load_kernels))
            if is_local_pool and not all(task.done() for task in self._loading):
                return False
            for task in self._loading:
                task.result()
        except Exception as error:  # noqa: BLE001 (pickling runs the code of a user's likelihood)
            console.print(f"The workers cannot load this run, so one process samples it: {error!r}")
            self._executor = None
        return self._executor is not None


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Target:
    return pickle.loads(pickled)


def _run(pickled: bytes, function: Callable[..., Result], *job: Any) -> Result:
    with batch_arithmetic():
        return function(_unpickled(pickled), *job)


def _load_kernels(target: Target) -> None:
    """Evaluate the target once, so that a worker has its compiled code before the first job."""
    target.log_density(np.tile(target.box.start, (2, 1)))
