"""`eor-gp reproduce`: the papers' tables and figures."""

from importlib import import_module
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError, suggest

# Each module has `reproduce(folder, seed=, workers=)`, whose result holds the printable "table" and "converged".
TARGETS = {
    "gp-table1": "gp_table1",
    "gp-table2": "gp_table2",
    "z7-table2": "z7_table2",
}


def reproduce(
    target: str, output: Path | str, *, seed: int = 0, workers: int | None = None
) -> dict[str, Any]:
    """Run what a paper's table needs, write it and its figures in `output`, and return the summary."""
    if target.lower() not in TARGETS:
        raise InputError(f"There is no {target!r} to reproduce. {suggest(target, TARGETS)}")
    module = import_module(f"{__package__}.{TARGETS[target.lower()]}")
    return module.reproduce(Path(output), seed=seed, workers=workers)
