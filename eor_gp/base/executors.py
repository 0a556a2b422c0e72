"""Where parallel work runs: in this process, in local processes, or on MPI ranks."""

import multiprocessing
import multiprocessing.connection
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from .errors import InputError

_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class InlineExecutor(Executor):
    """Runs each task at once, in the calling process."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    """One thread a worker, and no worker that outlives a killed parent."""
    os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
    parent = multiprocessing.parent_process()
    if parent is not None:
        threading.Thread(target=_exit_with, args=(parent.sentinel,), daemon=True).start()


def _exit_with(sentinel: int) -> None:
    multiprocessing.connection.wait([sentinel])
    os._exit(1)


@contextmanager
def open_executor(workers: int | None = None, *, mpi: bool = False) -> Iterator[Executor]:
    """An executor on `workers` local processes (by default one a core), or on the job's MPI ranks."""
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    executor: Executor
    if mpi:
        try:
            from mpi4py.futures import MPIPoolExecutor
        except ImportError as error:
            raise InputError("MPI needs mpi4py: pip install 'eor-gp[mpi]'.") from error
        executor = MPIPoolExecutor(workers, initializer=_start_worker)
    elif (workers := workers or available_cores()) == 1:
        executor = InlineExecutor()
    else:
        executor = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)
