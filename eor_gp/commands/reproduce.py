"""`eor-gp reproduce`: the papers' tables and figures."""

from importlib import import_module
from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import (
    Workers,
)
from eor_gp.base.storage import write_json, write_text

# Each module has `fit_table(folder, seed, workers)`, which gives a `Reproduced`, and `draw(fits, folder)`.
TARGETS = {
    "gp-table1": "gp_table1",
    "gp-table2": "gp_table2",
    "z7-table2": "z7_table2",
}


def reproduce(target: str, output: Path | str, *, seed: int = 0, workers: Workers = None) -> dict[str, Any]:
    """Run what a paper's table needs, write it and its figures in `output`, and return the summary."""
    if target.lower() not in TARGETS:
        raise InputError(f"There is no {target!r} to reproduce. {suggest(target, TARGETS)}")
    paper, folder = import_module(f"{__package__}.{TARGETS[target.lower()]}"), Path(output)
    with output_folder(folder, {"reproduce": target.lower(), "seed": seed}):
        fits, table, entries = paper.fit_table(folder, seed, workers)
        write_text(folder / "table.txt", table + "\n")
        paper.draw(fits, folder)
        converged, ess = all(fit.converged for fit in fits.values()), min(fit.ess for fit in fits.values())
        summary = {"converged": converged, "ess": ess, **entries, "table": table}
        write_json(folder / "summary.json", formats.PAPER_SUMMARY, summary)
    return summary
