"""What a table holds besides the columns that were read. It is refused if it may bear on them, or else listed."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from eor_gp.base.arrays import Mask

from .cells import is_blank, is_numeric
from .errors import owner_of
from .markup import plain
from .table import Column, TitledTable

# The titles below are matched in lower case, with a space between the words.
_LIMIT_TITLE = r"\b(is)?(up|upper|lo|low|lower)?lim(it)?s?\b|\bis ?(upper|lower)|censor"
_FLAG_TITLE = r"""(?x)flag | \b(
    mask(ed)? | valid | good | bad | (in|ex)cluded? | reject(ed)? | ignored? | skip | keep | quality | outlier
    | used? | (non\ ?)?detect(ed|ion) | tentative
)\b"""
_ERROR_TITLE = r"""(?x)err(?![a-np-z]) | sigma | uncert | noise | variance | percentile | quantile | interval | \b(
    std\w* | i?var | cov\w* | cv | poisson | jackknife | bootstrap | scatter | spread | dispersion | precision
    | accuracy | mad | iqr | fwhm | ci | hpd | min | max | bounds? | weights? | s\ ?/?\ ?nr?
    | [pq]?\ ?(16|84|2\.5|97\.5)(th)?
)\b"""
_LIMIT_CELL = r"""(?ix)\b(upper|lower)[ _-]?(lim|bound) | non-?detect | \b(?-i:UL|LL)\b
    | ^([<>]=? | [ul]\.?l\.? | u | l | upper | lower | limit | uplim | lolim)$
    | [\u2191\u2193] | (up|down)arrow"""
_UNIT_TITLE = r"^(units?|scale|scaling|(conversion )?factor|multiplier|exponent|norm(ali[sz]ation)?)$"
_TRUTH_VALUES = {"true", "false", "yes", "no", "y", "n", "t", "f"}
_CODES = {"-1", "0", "1", "+1", "2"}  # with a 0 or a -1 among them, these are no counts
_INDEX_TITLES = ("", "#", "id", "index", "no", "no.", "n", "row", "bin", "unnamed: 0")


def unread_columns(
    table: TitledTable,
    used: Collection[Column | None],
    *,
    limits: Mask | None = None,
    needs_errors: bool = True,
) -> list[str]:
    """Account for the columns that were not read.

    Args:
        table: The table.
        used: The columns that were.
        limits: Which rows were read as limits. By default, none.
        needs_errors: Whether errors count in this kind of data. If not, columns of them are only listed.

    Returns:
        Notes for the user: the table's own, and one that lists the columns.

    Raises:
        InputError: If one of them looks like an error, a flag or a limit.
    """
    others = [column for column in table.others(used) if not all(map(is_blank, column.cells))]
    is_limit = np.zeros(len(table), dtype=bool) if limits is None else limits
    for column in others:
        _refuse_limits_and_flags(table, column, is_limit)
        if needs_errors:
            _refuse_errors(table, column, [other for other in used if other])
    if not others:
        return [*table.notes]
    return [*table.notes, f"Columns not used: {', '.join(repr(column.label) for column in others)[:300]}."]


def _words(column: Column) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z]{2})(?=[0-9])|_", " ", plain(column.title.text)).lower()


def _refuse_limits_and_flags(table: TitledTable, column: Column, is_limit: Mask) -> None:
    title = column.title
    marks = {
        cell for cell in set(column.cells) if not is_numeric(cell) and re.search(_LIMIT_CELL, plain(cell))
    }
    if marks:
        is_marked = np.array([cell in marks for cell in column.cells])
        column.refuse(
            is_marked & ~is_limit, "marks a limit. Write it as <0.3 or >0.3, or in a column titled kind."
        )
    if title.quantity and title.quantity.is_label and not title.unknown:
        return
    is_kind = title.role == "kind" and not title.unknown and title.text.lower() != "type"
    if title.bound or is_kind or re.search(_LIMIT_TITLE, _words(column)):
        raise table.error(
            f"mark limits as <0.3 or >0.3, or in a column titled kind, in place of {column.label!r}."
        )
    if re.search(_FLAG_TITLE, _words(column)):
        raise table.error(_flag_advice(column))


def _flag_advice(column: Column) -> str:
    return f"{column.label!r} looks like a flag, which is not read. Delete it, or title it use or kind."


def _refuse_errors(table: TitledTable, column: Column, used: Sequence[Column]) -> None:
    title = column.title
    if title.quantity and title.quantity.is_axis:
        return
    if re.search(_UNIT_TITLE, _words(column)):
        raise table.error(f"{column.label!r} is not read. Put a unit or factor in the title of its values.")
    if title.role == "error":
        owner = owner_of(table, column)
        is_named = bool(title.quantity or title.unknown)
        if owner and is_named and all(owner.index != other.index for other in used):
            return
        if (
            owner
            and owner.title.quantity
            and owner.title.quantity.is_axis
            and not (is_named or title.component)
        ):
            return

    cells = {cell.lower() for cell in column.cells if not is_blank(cell)}
    is_index = title.text.lower() in _INDEX_TITLES and len(cells) == len(table) and column is table.columns[0]
    codes = {cell.removesuffix(".0") for cell in cells}
    is_coded = codes <= _CODES and ("-1" in codes or {"0"} < codes)
    if cells <= _TRUTH_VALUES or (is_coded and not is_index):
        raise table.error(_flag_advice(column))
    if not any(map(is_numeric, cells)) and not any(cell.startswith("\u00b1") for cell in cells):
        return
    is_untitled = table.has_header and not title.text and column.index > min(other.index for other in used)
    is_signed = all(cell.startswith(("\u00b1", "+")) for cell in cells)
    is_variant = title.quantity and re.fullmatch(
        r"[A-Za-z]|[0-9. %]+", title.unknown
    )  # x_HI_16, or b_xHI in CDS
    has_error_word = title.role == "error" or title.side or title.component or title.confidence
    if is_untitled or is_signed or is_variant or has_error_word or re.search(_ERROR_TITLE, _words(column)):
        raise table.error(
            f"{column.label!r} looks like an error or a bound, but is not understood as one. Delete it, or "
            "give distances from the value, titled with its name and err, err_lo or err_hi."
        )
