"""Work that is handed to an executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

from eor_gp.base.progress import console, progress

Result = TypeVar("Result")


def quietly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function` with its progress bars off, since the caller shows one for all workers."""
    before, console.quiet = console.quiet, True
    try:
        return function(*arguments)
    finally:
        console.quiet = before


def gather(
    executor: Executor, label: str, function: Callable[..., Result], jobs: Sequence[Sequence[Any]]
) -> list[Result]:
    """`function(*job)` for each job, under one progress bar."""
    if not jobs:
        return []
    with progress(label, len(jobs)) as report:
        tasks = []
        for job in jobs:
            tasks.append(executor.submit(quietly, function, *job))
            report(sum(task.done() for task in tasks))
        for task in tasks:
            task.result()
            report(sum(task.done() for task in tasks))
    return [task.result() for task in tasks]
