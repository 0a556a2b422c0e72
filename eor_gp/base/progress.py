"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

LOG_INTERVAL = 10.0  # s

# Set `console.quiet = True` to silence the library.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Report(Protocol):
    def __call__(self, done: float, note: str = "") -> None: ...


@contextmanager
def progress(label: str, total: float = 1.0) -> Iterator[Report]:
    """Yield `report(done, note)`, to be called as the work advances towards `total`."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    live = console.is_terminal and not console.quiet
    with Progress(*columns, console=console, disable=not live, transient=True) as bar:
        task, logged = bar.add_task(label, total=total, note=""), time.monotonic()
        if not live:
            console.print(f"{label} ...")

        def report(done: float, note: str = "") -> None:
            nonlocal logged
            bar.update(task, completed=done, note=note)
            if not live and time.monotonic() - logged > LOG_INTERVAL:
                logged = time.monotonic()
                console.print(f"{label}: {done / total:.0%} {note}")

        yield report
