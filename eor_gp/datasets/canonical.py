"""Writing data as they were understood, in a CSV that reads back to the same numbers, notes and references.

Every kind of data in this package can be written so, whether it came from a shipped set, a file in any
format, or a table in memory. The text depends on the data alone, so it also identifies them: a run that
stores it, and names it in place of its source, fits the same rows whatever later becomes of that source.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.storage import write_text

from .tables.stored import Record, quoted_label


class Tabular(Protocol):
    """Any data that this package loads."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, converted or left unread."""

    def as_columns(self) -> Mapping[str, ArrayLike]:
        """The columns of a table that reads back to the data, by title."""


def to_csv(data: Tabular) -> str:
    """The canonical text of `data`. Its loader reads it back, with no options.

    Example:
        >>> from eor_gp.datasets.tau import load_tau
        >>> print(to_csv(load_tau("0.054+-0.007")), end="")
        # eor-gp table, format 1
        # name: 0.054+-0.007
        tau,err_lo,err_hi,kind,confidence,origin,reference
        0.054,0.007,0.007,measurement,,supplied,0.054+-0.007
    """
    return csv_text(data.as_columns(), Record(getattr(data, "name", ""), data.notes))


def write_csv(data: Tabular, path: Path) -> None:
    """Write `to_csv(data)` to `path`, atomically."""
    write_text(path, to_csv(data))


def csv_text(columns: Mapping[str, ArrayLike], record: Record, about: str = "") -> str:
    """Write columns as CSV, in which text stays text for this package and for a spreadsheet.

    Args:
        columns: The numbers or texts under each title. NaN gives an empty cell.
        record: The name and notes, which open the file as comments.
        about: A further comment, for people.
    """

    def cell(value: float | str) -> str:
        if isinstance(value, str):
            return quoted_label(value)
        if math.isnan(value):
            return ""
        return repr(value).removesuffix(".0")

    cells = [map(cell, np.asarray(column).tolist()) for column in columns.values()]
    rows = map(",".join, zip(*cells, strict=True))
    comments = [*record.comments(), f"# {about}"] if about else record.comments()
    return "\n".join([*comments, ",".join(columns), *rows]) + "\n"
