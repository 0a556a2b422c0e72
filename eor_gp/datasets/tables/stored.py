"""The comments and the quoting by which a table that eor-gp wrote keeps its name, notes and labels."""

from typing import NamedTuple

from eor_gp.base.formats import TABLE

from .grid import Origin

_MARK = "# eor-gp table, format "
_NAME = "# name: "
_NOTE = "# note: "
_GUARDED = ("=", "+", "-", "@", "'", "#", "%", "!", "/")  # what starts a spreadsheet's formula, or a comment


class Record(NamedTuple):
    """What a written table keeps beside its rows.

    Attributes:
        name: The name of the data, or "" if they take that of the file.
        notes: What was assumed or converted when they were first read.
    """

    name: str
    notes: tuple[str, ...]

    def comments(self) -> list[str]:
        """The lines that open the file."""
        named = [_NAME + self.name] if self.name else []
        lines = [f"{_MARK}{TABLE.format}", *named, *(_NOTE + note for note in self.notes)]
        return [" ".join(line.splitlines()) for line in lines]


def split_record(text: str, origin: Origin) -> tuple[Record | None, str]:
    """The record that opens a text, or None; and the text with empty lines in the record's place.

    Raises:
        InputError: If a later release wrote the table.
    """
    if not text.startswith(_MARK):
        return None, text
    mark, *lines = text.split("\n")
    found = mark.removeprefix(_MARK).strip()
    if found not in map(str, range(1, TABLE.format + 1)):
        raise origin.error(
            1, f"format {found!r}, but this version of eor-gp reads tables up to {TABLE.format}."
        )
    name = next((line.removeprefix(_NAME) for line in lines if line.startswith(_NAME)), "")
    notes = tuple(line.removeprefix(_NOTE) for line in lines if line.startswith(_NOTE))
    rest = ["" if line.startswith((_NAME, _NOTE)) else line for line in lines]
    return Record(name, notes), "\n".join(["", *rest])


def quoted_label(text: str) -> str:
    """A CSV cell that stays text in a spreadsheet, by the apostrophe that spreadsheets use for that."""
    guard = "'" if text.startswith(_GUARDED) else ""
    if not guard and not set(text) & set(',"#;|&\t\\'):
        return text
    return '"' + guard + text.replace('"', '""') + '"'


def unquoted_label(cell: str) -> str:
    """The text of a cell, without the apostrophe that `quoted_label` may have put first."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_GUARDED) else cell
