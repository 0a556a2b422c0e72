"""Comments, captions and notes that say of the numbers what the titles do not.

Prose is never interpreted. If it speaks of a confidence level, of limits or of a unit, and the columns show
no such thing, the table is refused and the user is asked to put it in the columns.
"""

import re
from collections.abc import Sequence

import numpy as np

from .cells import has_footnote
from .grid import Line
from .markup import plain
from .table import TitledTable
from .values import Reading

_ABOUT_ERRORS = r"err|uncert|limit|bound|interval|confid|credib|\bc\.?[li]\b"
_NOT_ONE_SIGMA = r"""(?x)(?<![\w.])(
    (?!68)[5-9][0-9](\.[0-9]+)?\ ?(%|per\ ?cent)
    | (?!1(\.0)?[^.0-9])([0-9.]+|two|three|five)[ -]?(\\?sig(ma)?|\u03c3|standard\ dev\w*|s\.?d\b)
    | FWHM | full[ -]width | interquartile
)"""
_RELATIVE = r"(relative|fractional) (err|uncert)\w*|(errors|uncertainties) are (relative|fractional)"
_FACTOR = r"(units? of|(multiplied|divided|scaled) by) \(?(10 ?\^?[-+]?[0-9]+|1e[-+0-9]+)|in per ?cent"
_OTHER_LENGTH = r"units? of h\b|\bh\^?3 c?Mpc|\(c?Mpc/h\)\^?-3|\bpMpc|(proper|physical) Mpc"
_LIMITS = {1: r"\blower[ _-]?(limit|bound)s?\b(?! flag)", -1: r"\bupper[ _-]?(limit|bound)s?\b(?! flag)"}
_ANY_LIMIT = r"\b(limits?|bounds?|non-?detections?|(?-i:UL|LL))\b"


def lines_saying(table: TitledTable, pattern: str) -> list[Line]:
    """The lines of prose whose plain text has `pattern`, in any letter case."""
    return [line for line in table.prose if re.search(pattern, plain(line.text), re.IGNORECASE)]


def refuse_prose(table: TitledTable, pattern: str, advice: str, lines: Sequence[Line] | None = None) -> None:
    """Refuse a table if a comment, caption or note says what its columns should say.

    Args:
        table: The table.
        pattern: What to look for, in the plain text and in any letter case.
        advice: How to put it in the columns.
        lines: The lines to search. By default, all the table's prose.
    """
    for line in table.prose if lines is None else lines:
        match = re.search(pattern, plain(line.text), re.IGNORECASE)
        if match:
            why = f"a comment or note says {match[0]!r}, but the columns do not. {advice}"
            raise table.origin.error(line.number or None, why)


def refuse_other_level(table: TitledTable, advice: str) -> None:
    """Refuse a table whose prose says that errors or limits are not at 1 sigma."""
    refuse_prose(table, _NOT_ONE_SIGMA, advice, lines_saying(table, _ABOUT_ERRORS))


def refuse_unread_prose(table: TitledTable, readings: Sequence[Reading]) -> None:
    """Refuse a table whose prose gives a level, limits or a unit that none of the `readings` has."""
    if not table.prose:
        return
    if all(np.isnan(reading.confidence).all() for reading in readings):
        refuse_other_level(table, "Put the level in the title, as in err (95%), or in a column confidence.")
    if not any(column.title.relative for reading in readings for column in reading.used):
        refuse_prose(table, _RELATIVE, "Title such errors 'relative error'.")
    _refuse_unmarked_limits(table, readings)

    values = [reading.column for reading in readings]
    if all(column.scale == 1 and "%" not in column.cells[0] for column in values):
        refuse_prose(table, _FACTOR, "Put the factor in the title, in brackets.")
    has_units = any(column.title.quantity and column.title.quantity.units for column in values)
    if has_units and not any(column.title.unit.powers for column in values):
        refuse_prose(table, _OTHER_LENGTH, "Give densities per comoving Mpc^3, and say so in the title.")


def _refuse_unmarked_limits(table: TitledTable, readings: Sequence[Reading]) -> None:
    advice = "Write limits as <0.3 or >0.3, or mark them in a column titled kind."
    bounds = np.array([reading.bound for reading in readings])
    measured = np.flatnonzero(~bounds.any(axis=0))
    has_marked_measurement = any(
        has_footnote(column.cells[row]) for column in table.columns for row in measured
    )
    for bound, pattern in _LIMITS.items():
        if has_marked_measurement or not np.any(bounds == bound):
            refuse_prose(table, pattern, advice)
    measured_lines = {table.columns[0].lines[row] for row in measured}
    refuse_prose(table, _ANY_LIMIT, advice, [line for line in table.prose if line.number in measured_lines])
