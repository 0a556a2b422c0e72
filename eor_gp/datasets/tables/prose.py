"""Comments, captions, notes and cells of remarks that say of the numbers what the titles do not.

Prose is never interpreted. If it speaks of a confidence level, of limits or of a unit, and the columns show
no such thing, the table is refused and the user is asked to put it in the columns.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .cells import has_footnote, is_numeric
from .grid import Line
from .markup import plain
from .table import Column, TitledTable
from .titles import parse_title
from .values import Reading

_ABOUT_ERRORS = r"err|uncert|limit|bound|interval|confid|credib|\bc\.?[li]\b"
_NOT_ONE_SIGMA = r"""(?x)(?<![\w.])(
    (?!68)[5-9][0-9](\.[0-9]+)?\ ?(%|per\ ?cent)
    | (?!1(\.0)?[^.0-9])([0-9.]+|two|three|five)[ -]?(\\?sig(ma)?|\u03c3|standard\ dev\w*|s\.?d\b)
    | FWHM | full[ -]width | interquartile
)"""
_LEVEL_ALONE = r"^\W*((90|95|99)[.0-9]* ?%|[2-5][ -]?(\\?sig(ma)?|\u03c3))\W*$"
_RELATIVE = r"(relative|fractional) (err|uncert)\w*|(errors|uncertainties) are (relative|fractional)"
_FACTOR = r"(units? of|(multiplied|divided|scaled) by) \(?(10 ?\^?[-+]?[0-9]+|1e[-+0-9]+)|in per ?cent"
_FACTOR_WITH_UNIT = r"(10 ?\^?|1e)-[0-9]+\)? ?(/|mag|c?Mpc|gal)"
_OTHER_LENGTH = r"units? of h\b|\bh\^?3 c?Mpc|\(c?Mpc/h\)\^?-3|\bpMpc|(proper|physical) Mpc"
_LIMITS = {1: r"\blower[ _-]?(limit|bound)s?\b(?! flag)", -1: r"\bupper[ _-]?(limit|bound)s?\b(?! flag)"}
_MAX_WORDS = 30  # of a comment, that are looked up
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


def refuse_unread_prose(table: TitledTable, readings: Sequence[Reading], unread: Sequence[Column]) -> None:
    """Refuse a table whose words give a level, limits, a unit or a quantity that none of its readings has.

    Args:
        table: The table.
        readings: What was read of it.
        unread: The other columns, whose cells may be remarks on their rows.
    """
    for column in unread:
        _refuse_remarks(table, readings, column)
    if not table.prose:
        return
    if all(np.isnan(reading.confidence).all() for reading in readings):
        refuse_other_level(table, "Put the level in the title, as in err (95%), or in a column confidence.")
    if not any(column.title.relative for reading in readings for column in reading.used):
        refuse_prose(table, _RELATIVE, "Title such errors 'relative error'.")
    _refuse_unmarked_limits(table, readings)
    _refuse_change_of_quantity(table, readings)

    values = [reading.column for reading in readings]
    has_units = any(column.title.quantity and column.title.quantity.units for column in values)
    if all(column.scale == 1 and "%" not in column.cells[0] for column in values):
        factor = f"{_FACTOR}|{_FACTOR_WITH_UNIT}" if has_units else _FACTOR
        refuse_prose(table, factor, "Put the factor in the title, in brackets.")
    if has_units and not any(column.title.unit.powers for column in values):
        refuse_prose(table, _OTHER_LENGTH, "Give densities per comoving Mpc^3, and say so in the title.")


def _names_another_quantity(text: str, table: TitledTable, readings: Sequence[Reading]) -> bool:
    """Whether `text` is the title of a measured quantity that was not read."""
    title = parse_title(text, table.vocabulary)
    read = [reading.column.title.quantity for reading in readings]
    return title.measured_quantity not in (None, *read) and title.name != "value"


def _refuse_remarks(table: TitledTable, readings: Sequence[Reading], column: Column) -> None:
    has_no_level = np.all([np.isnan(reading.confidence) for reading in readings], axis=0)
    remarks = {cell: plain(cell) for cell in set(column.cells) if not is_numeric(cell) or "%" in cell}
    levels = set()
    quantities = set()
    for cell, text in remarks.items():
        is_about_errors = re.search(f"{_ABOUT_ERRORS}|{_LEVEL_ALONE}", text, re.IGNORECASE)
        if is_about_errors and re.search(_NOT_ONE_SIGMA, text, re.IGNORECASE):
            levels.add(cell)
        if (len(text) > 1 or text == "Q") and _names_another_quantity(text, table, readings):
            quantities.add(cell)
    column.refuse(
        has_no_level & [cell in levels for cell in column.cells],
        "gives a confidence level. Put that in a column titled confidence.",
    )
    column.refuse(
        [cell in quantities for cell in column.cells],
        "names a quantity. Give one in a table, and in its title.",
    )


def _among_rows(table: TitledTable) -> list[Line]:
    """The prose that stands between the first and the last row."""
    lines = table.columns[0].lines
    return [line for line in table.prose if lines[0] < line.number < lines[-1] and line.number not in lines]


def _refuse_change_of_quantity(table: TitledTable, readings: Sequence[Reading]) -> None:
    for line in _among_rows(table):
        words = re.findall(r"[^\s#,;:.()]{2,}|\bQ\b", plain(line.text))[:_MAX_WORDS]
        for phrase in (*words, *map(" ".join, pairwise(words))):
            if _names_another_quantity(phrase, table, readings):
                why = f"a comment among the rows names {phrase!r}. Give one quantity in a table."
                raise table.origin.error(line.number, why)


def _refuse_unmarked_limits(table: TitledTable, readings: Sequence[Reading]) -> None:
    advice = "Write limits as <0.3 or >0.3, or mark them in a column titled kind."
    bounds = np.array([reading.bound for reading in readings])
    is_measured = np.count_nonzero(bounds, axis=0) == 0
    lines = np.array(table.columns[0].lines)
    measured_cells = (
        column.cells[row] for column in table.columns for row in np.flatnonzero(is_measured).tolist()
    )
    has_marked_measurement = any(map(has_footnote, measured_cells))
    above_measurement = [
        line for line in _among_rows(table) if is_measured[np.searchsorted(lines, line.number)]
    ]
    for bound, pattern in _LIMITS.items():
        is_accounted_for = np.any(bounds == bound) and not has_marked_measurement
        refuse_prose(table, pattern, advice, above_measurement if is_accounted_for else None)
    beside_measurement = [line for line in table.prose if line.number in lines[is_measured]]
    refuse_prose(table, _ANY_LIMIT, advice, beside_measurement)
