"""Where parallel work runs: in this process, in local processes, or on MPI ranks."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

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
    threadpool_limits(1)  # for the libraries that are already loaded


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


@cache
def _ranks() -> Executor:
    """Only the first rank returns. The others work for it until it exits, and then exit too."""
    try:
        from mpi4py import MPI
        from mpi4py.futures import MPICommExecutor
    except ImportError as error:
        raise InputError("MPI needs mpi4py: pip install 'eor-gp[mpi]'.") from error
    if MPI.COMM_WORLD.Get_size() < 2:
        raise InputError("MPI needs two ranks or more. Start the command with mpiexec -n N.")
    job: Any = MPICommExecutor(initializer=_one_thread)
    return job.__enter__() or sys.exit()


def local_cores(workers: Workers, mpi: bool = False) -> int:
    """How many processes a command may keep busy on this machine."""
    if mpi or isinstance(workers, Executor):
        return 1
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    return (
        1 if multiprocessing.current_process().daemon else workers or available_cores()
    )  # it may start none


@contextmanager
def open_executor(workers: Workers = None, *, mpi: bool = False) -> Iterator[Executor]:
    """An executor on local processes, or on the job's MPI ranks, of which only the first enters the block."""
    if mpi:
        if workers is not None:
            raise InputError("With MPI the job's ranks do the work. Leave out the number of workers.")
        yield _ranks()
    elif isinstance(workers, Executor):
        yield workers
    elif (count := local_cores(workers)) == 1:
        yield InlineExecutor()
    else:
        with local_processes(count) as pool:
            yield pool
