"""What the papers' tables have in common: their runs, and how they end up as text and as a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.commands.run import fitted, write_judged
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.marks import warning
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reports.summary import aligned


@dataclass(frozen=True, kw_only=True)
class PaperTable:
    """A paper's table, made again.

    Attributes:
        fits: Its runs, by the names of their folders.
        lines: The cells of each printed line.
        remarks: What a reader must know to compare the values with the paper's.
        entries: The table's numbers, as entries of summary.json.
    """

    fits: Mapping[str, Fit]
    lines: Sequence[Sequence[str]]
    remarks: str
    entries: Mapping[str, Any]

    @property
    def text(self) -> str:
        """The lines, the remarks, and a warning for each run that has not converged."""
        warnings = [f"{name}: {warning(fit)}" for name, fit in self.fits.items() if not fit.converged]
        return "\n\n".join([aligned(self.lines), self.remarks, *warnings])

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return {
            "converged": all(fit.converged for fit in self.fits.values()),
            "ess": min(fit.ess for fit in self.fits.values()),
            **self.entries,
            "table": self.text,
        }


class Paper(Protocol):
    """What each module of this package offers."""

    def fit_table(self, folder: Path, sampling: Sampling, parallel: Parallel) -> PaperTable:
        """Sample or resume the table's runs, each in a folder inside `folder`."""

    def draw(self, fits: Mapping[str, Fit], folder: Path) -> None:
        """Draw the paper's figures in `folder`."""


def fit_one(run: Run, folder: Path, sampling: Sampling, parallel: Parallel = SERIAL) -> Fit:
    """Sample or resume a run in `folder`, and write its results there."""
    with fitted(run, folder, sampling, parallel) as result:
        write_judged(result, folder)
    return result


def fit_all(runs: Mapping[str, Run], folder: Path, sampling: Sampling, parallel: Parallel) -> dict[str, Fit]:
    """`fit_one` for each run, in `folder`/its name, with one worker for each."""
    jobs = [(run, folder / name, sampling) for name, run in runs.items()]
    fits = parallel.map(fit_one, jobs, label=f"Sampling {len(runs)} runs")
    return dict(zip(runs, fits, strict=True))
