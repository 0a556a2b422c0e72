"""Where parallel work runs: in this process, in local processes, or on MPI ranks."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from .errors import InputError

Workers = int | Executor | None  # a number of local processes, the caller's own executor, or one a core
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class InlineExecutor(Executor):
    """Runs each task at once, in the calling process."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _one_thread() -> None:
    os.environ.update(_ONE_THREAD)


def _watch(parent: int) -> None:
    """Make a worker end when its parent is killed."""

    def wait() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    # Unlike multiprocessing's, loky's workers do not run the caller's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_watch, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def local_cores(workers: Workers, mpi: bool = False) -> int:
    """How many processes a command may keep busy on this machine."""
    if mpi or isinstance(workers, Executor):
        return 1
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    return workers or available_cores()


@contextmanager
def open_executor(workers: Workers = None, *, mpi: bool = False) -> Iterator[Executor]:
    """An executor on local processes, or on the job's MPI ranks.

    Only the first rank enters the block. The others work for it, and exit when it is done.
    """
    if mpi:
        try:
            from mpi4py.futures import MPICommExecutor
        except ImportError as error:
            raise InputError("MPI needs mpi4py: pip install 'eor-gp[mpi]'.") from error
        job: Any = MPICommExecutor(initializer=_one_thread)
        with job as ranks:
            if ranks is not None:
                try:
                    yield ranks
                finally:
                    ranks.shutdown(cancel_futures=True)
                return
        sys.exit()
    elif isinstance(workers, Executor):
        yield workers
    elif (count := local_cores(workers)) == 1:
        yield InlineExecutor()
    else:
        with local_processes(count) as pool:
            yield pool
