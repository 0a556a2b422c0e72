"""The text cells of a table, whatever its format, with the places that messages name."""

from collections.abc import Sequence
from typing import NamedTuple

from eor_gp.base.errors import InputError


class Line(NamedTuple):
    """A line of text, and its number in the file, counted from 1."""

    number: int
    text: str


class Origin(NamedTuple):
    """Where a table comes from.

    Attributes:
        name: The path, or what stands for a table in memory.
        counts: What places are counted in: "line", or "row" in a format without lines.
    """

    name: str
    counts: str = "line"

    def error(self, number: int | None, why: str) -> InputError:
        """The error at a line or row, or of the whole table if `number` is None."""
        place = "" if number is None else f", {self.counts} {number}"
        return InputError(f"{self.name}{place}: {why}")


class Grid(NamedTuple):
    """A table's cells, before any meaning is given to them.

    Attributes:
        origin: The file.
        titles: Each column's title with its unit, or None if there is no header.
        header_line: The line of the header, or of the first row if there is none. None if there are no lines.
        columns: The cells of each column.
        lines: The line of each row.
        prose: The comments, captions and notes, which may say something of the numbers.
        notes: What was skipped or rearranged, for the user.
    """

    origin: Origin
    titles: Sequence[str] | None
    header_line: int | None
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    prose: Sequence[Line] = ()
    notes: Sequence[str] = ()
