"""Work that is handed to an executor."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future, as_completed
from pathlib import Path
from typing import Any, TypeVar

from .progress import console, progress
from .storage import Arrays, read_arrays, write_arrays

Result = TypeVar("Result")


def quietly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function` with its progress bars off, since the caller shows one for all workers."""
    before, console.quiet = console.quiet, True
    try:
        return function(*arguments)
    finally:
        console.quiet = before


def gather(
    executor: Executor,
    label: str,
    function: Callable[..., Result],
    jobs: Sequence[Sequence[Any]],
    store: Callable[[int, Result], None] | None = None,
) -> list[Result]:
    """`function(*job)` for each job, under one progress bar. `store` gets each index and result as it comes."""
    if not jobs:
        return []
    pending: dict[Future[Result], int] = {}
    results: dict[int, Result] = {}
    with progress(label, len(jobs)) as report:

        def collect(task: Future[Result]) -> None:
            results[index := pending.pop(task)] = task.result()
            if store:
                store(index, results[index])
            report(len(results), f"{len(results)} of {len(jobs)}")

        try:
            for number, job in enumerate(jobs):
                pending[task := executor.submit(quietly, function, *job)] = number
                if task.done():
                    collect(task)
            for task in as_completed(list(pending)):
                collect(task)
        finally:
            for task in pending:
                task.cancel()
    return [results[index] for index in range(len(jobs))]


def gather_stored(
    executor: Executor, label: str, function: Callable[..., Arrays | None], jobs: Mapping[Path, Sequence[Any]]
) -> list[Arrays]:
    """Like `gather`, with a file for each result. A job whose file exists is not run again."""
    missing = [path for path in jobs if not path.exists()]
    gather(
        executor,
        label,
        function,
        [jobs[path] for path in missing],
        lambda index, arrays: write_arrays(missing[index], arrays or {}, {}),
    )
    return [read_arrays(path)[0] for path in jobs]
