"""`eor-gp reproduce`: the papers' tables and figures."""

from importlib import import_module
from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import Workers, open_parallel
from eor_gp.base.storage import write_json, write_text
from eor_gp.inference.sampling.settings import Sampling

from .arguments import checked_arguments
from .papers.table import Paper

# The module of `papers` for each target. It is imported only when it is asked for.
TARGETS = {"gp-table1": "gp_table1", "gp-table2": "gp_table2", "z7-table2": "z7_table2"}


@checked_arguments
def reproduce(
    target: str, output: Path | str, *, seed: int = 0, workers: Workers = None, mpi: bool = False
) -> dict[str, Any]:
    """Run what a paper's table needs, and write the table and the paper's figures. Calling again resumes.

    Args:
        target: "gp-table1", "gp-table2" or "z7-table2".
        output: The folder for the results. Each run has a folder of its own inside.
        seed: Of the random numbers.
        workers: A number of local processes, or an executor. By default one process a core.
        mpi: Whether to work on the ranks of an MPI job instead.

    Returns:
        What summary.json holds:

        - `converged`, `ess`: whether every run has converged, and the fewest effective samples of any.
        - `table`: the text of table.txt, with the paper's values beside those found here.
        - `rows` (gp-table1) or `columns` (z7-table2): for each run, the statistics of each parameter.
        - `columns` (gp-table2): for each run, its `converged`, `ess`, `parameters` and `surrogate`.

    Raises:
        InputError: If an argument is wrong, or the folder holds something else.
    """
    name = target.lower()
    if name not in TARGETS:
        raise InputError(f"There is no {target!r} to reproduce. {suggest(target, TARGETS)}")
    paper: Paper = import_module(f"{__package__}.papers.{TARGETS[name]}")
    folder = Path(output)
    sampling = Sampling(seed=seed)
    with (
        open_parallel(workers, mpi=mpi) as parallel,
        output_folder(folder, {"reproduce": name, "seed": seed}),
    ):
        table = paper.fit_table(folder, sampling, parallel)
        summary = table.summary()
        write_text(folder / "table.txt", table.text + "\n")
        write_json(folder / "summary.json", formats.PAPER_SUMMARY, summary)
        paper.draw(table.fits, folder)
    return summary
