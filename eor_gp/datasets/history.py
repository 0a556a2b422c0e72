"""Tabulated reionization histories, from a table or from arrays, checked and put in one form."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import Z_MAX
from eor_gp.base.errors import InputError, suggest

from .fractions import IONIZED, NEUTRAL, best_weighted
from .numeric import table_notes
from .sources import Source
from .tables.markup import plain
from .tables.prose import lines_saying
from .tables.quantities import REDSHIFT, Quantity, Vocabulary, spellings
from .tables.reading import MAX_LINES, read_table
from .tables.table import Column, TitledTable
from .tables.titles import Title, parse_title

NEUTRAL_BELOW = 0.01  # a row beyond Z_MAX may be dropped if it is less ionized than this
IONIZED_ABOVE = 0.9  # a table may stop short of z=0 if it is more ionized than this
MAX_XE = 1.35  # hydrogen and doubly ionized helium, up to Y_He = 0.4
OVERSHOOT = 0.02  # what an integrator or a spline may leave above Q=1
UNDERSHOOT = 1e-3  # and below 0

_ELECTRONS = Quantity(
    "x_e",
    spellings("xe|nenh") | spellings("|free", "electron", "frac|fraction"),
    takes=("logarithm", "percent", "weighting"),
)
_QUANTITIES = {"Q": IONIZED, "xHI": NEUTRAL, "xe": _ELECTRONS}  # in order of preference
_SCALE_FACTOR = Quantity("a", spellings("a|aexp|scalefactor|expansionfactor"), is_axis=True)
_ONE_PLUS_Z = Quantity("1+z", spellings("1plusz|zplus1"), is_axis=True)
_THOMSON_RATE = Quantity("kappa'", spellings("kappa"))  # shows that a table is CLASS's thermodynamics output
_VOCABULARY = Vocabulary([REDSHIFT, _ONE_PLUS_Z, _SCALE_FACTOR, _THOMSON_RATE, *_QUANTITIES.values()])

_RowError = Callable[[int, str], InputError]  # makes the error for a row, from the end of its sentence


@dataclass(frozen=True, eq=False)
class HistoryTable:
    """A history as a table gave it, which may cover only part of the epoch.

    Attributes:
        z: Strictly rising redshifts, of shape (rows,).
        values: The quantity at each.
        quantity: "Q" for the ionized fraction of hydrogen, or "xe" for free electrons per hydrogen nucleus.
        notes: What was changed or left unread, for the user.
        weighting: "mass", or "volume" if the title said so of Q.
    """

    z: Array
    values: Array
    quantity: str
    notes: tuple[str, ...] = ()
    weighting: str = "mass"

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to this history, by title."""
        return {"z": self.z, "x_e" if self.quantity == "xe" else f"Q_{self.weighting}": self.values}


def read_history(source: Source, quantity: str | None = None) -> HistoryTable:
    """Read a table of Q, x_HI or x_e against redshift.

    Of several columns, one that is weighted by mass is preferred; then Q, x_HI and x_e in that order.

    Args:
        source: The table.
        quantity: "Q", "xHI" or "xe". It is needed if no title names the quantity, and chooses among several.

    Raises:
        InputError: If the table is damaged or ambiguous, or holds no history of hydrogen.

    Example:
        >>> read_history({"z": [12, 7, 5], "x_HI": [1, 0.5, 0]}).values.tolist()
        [1.0, 0.5, 0.0]
    """
    table = read_table(source, _VOCABULARY)
    filled = [column for column in table.columns if any(column.cells)]
    if len(filled) < 2:
        raise table.error("only one column. A history needs two: the redshift, and Q, x_HI or x_e.")
    if not table.has_header and len(filled) > 2:
        raise table.error(f"{len(filled)} columns and no header. Add one that names z, and Q, x_HI or x_e.")
    axis, z = _redshifts(table)
    if table.naming(_THOMSON_RATE) and table.naming(_ELECTRONS) and np.any(z <= Z_MAX):
        table = table.select(z <= Z_MAX)
        axis, z = _redshifts(table)

    others = [column for column in table.others([axis]) if any(column.cells)]
    column, quantity = _ionization(table, others, quantity and _quantity_named(quantity))
    if column.title.bound or column.title.confidence:
        raise table.error(f"{column.label!r} is a limit or the edge of a band, and no history.")
    is_by_volume = column.title.weighting == "volume"
    if is_by_volume and quantity == "xe":
        raise table.error(
            f"{column.label!r} is weighted by volume, but tau needs x_e by mass. Give Q_volume."
        )

    history = _checked(z, _fractions_in(column), quantity, axis.error, column.error)
    notes = [*table_notes(table, [axis, column], needs_errors=False), *history.notes]
    if column.title.weighting is None:
        notes += _doubt_of_weighting(table, column)
    return replace(history, notes=tuple(dict.fromkeys(notes)), weighting="volume" if is_by_volume else "mass")


def history_table(z: ArrayLike, values: ArrayLike, quantity: str) -> HistoryTable:
    """Make a history of arrays, with the checks that a file gets.

    Args:
        z: Redshifts, rising or falling, of shape (rows,).
        values: The quantity at each, weighted by mass.
        quantity: "Q", "xHI" or "xe".

    Raises:
        InputError: If the arrays differ in shape, or hold no history.
    """
    quantity = _quantity_named(quantity)
    try:
        z = np.array(z, dtype=float)
        values = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A history needs arrays of numbers ({error}).") from error
    if z.ndim != 1 or z.shape != values.shape or not 0 < len(z) <= MAX_LINES:
        raise InputError(
            f"A history needs two flat arrays of one length, from 2 to {MAX_LINES:,}, "
            f"but z has shape {z.shape} and {quantity} has {values.shape}."
        )

    def error_in(name: str, array: Array) -> _RowError:
        return lambda row, why: InputError(f"History table: {name}[{row}] = {array[row]:g} {why}")

    return _checked(z, values, quantity, error_in("z", z), error_in(quantity, values))


def _quantity_named(text: str) -> str:
    """The key of `_QUANTITIES` that `text` spells."""
    title = parse_title(text, _VOCABULARY)
    for name, quantity in _QUANTITIES.items():
        if title == Title(text, quantity, title.name):
            return name
    raise InputError(f"Unknown quantity {text!r}. {suggest(text, _QUANTITIES)}")


def _redshifts(table: TitledTable) -> tuple[Column, Array]:
    """The column that is the table's axis, and the redshifts. A plain z, 1+z or a comes before `z_mid`."""
    if not table.has_header:
        return table.columns[0], table.columns[0].numbers()
    axes = table.candidates(REDSHIFT, _ONE_PLUS_Z, _SCALE_FACTOR)
    if not axes:
        raise table.lacks("the redshift (z) or scale factor (a)")

    def preference(column: Column) -> int:
        if column.title.quantity is REDSHIFT:
            return 0 if column.title.name in ("z", "redshift") else 3
        return 1 if column.title.quantity is _ONE_PLUS_Z else 2

    best = min(map(preference, axes))
    column = table.only([axis for axis in axes if preference(axis) == best])
    assert column is not None
    numbers = column.numbers()
    if column.title.quantity is _SCALE_FACTOR:
        is_outside = (numbers < 1e-100) | (numbers > 1 + 1e-6)
        column.refuse(is_outside, "is not a scale factor, which is above 0 and at most 1.")
        return column, 1 / numbers - 1
    return column, numbers - 1 if column.title.quantity is _ONE_PLUS_Z else numbers


def _ionization(table: TitledTable, others: list[Column], quantity: str | None) -> tuple[Column, str]:
    """The one of the `others` than the axis that holds the history, and its quantity."""
    if len(others) == 1 and re.search(
        r"(?i:helium)|He(?![a-z])|(?i:he_?(i+|[123])\b)", plain(others[0].label)
    ):
        raise table.error(f"{others[0].label!r} names helium. A history is of hydrogen: Q, x_HI or x_e.")
    if len(others) == 1 and quantity:
        title = others[0].title
        if title.role == "value" and title.quantity in (None, _QUANTITIES[quantity]):
            is_only_a_name = re.fullmatch(r"[A-Za-z][\w ]*", title.unknown) and not re.search(
                r"[(\[/]", title.text
            )
            is_qualified = title.side or re.search(r"(?i)\b(ln|logit|sqrt)\b", title.unknown)
            if is_only_a_name and not is_qualified:  # such as `model`, whose meaning the user has given
                others[0] = replace(others[0], title=title._replace(unknown=""))
            return table.understood(others[0], _QUANTITIES[quantity]), quantity

    named = table.candidates(*_QUANTITIES.values())
    if not named:
        raise _unnamed(table, others)
    allowed = [column for column in named if not quantity or column.title.quantity is _QUANTITIES[quantity]]
    if not allowed:
        titles = " and ".join(repr(column.label) for column in named)
        raise table.error(
            f"the header says {titles}, but the quantity given is {quantity}. Correct one of them."
        )
    preferred = best_weighted(allowed, "mass")
    for name, wanted in _QUANTITIES.items():
        column = table.only([column for column in preferred if column.title.quantity is wanted])
        if column:
            return column, name
    raise AssertionError("every candidate is of one of the quantities")


def _unnamed(table: TitledTable, others: list[Column]) -> InputError:
    titles = ", ".join(repr(column.label) for column in others[:8])
    if len(others) > 1:
        return table.error(f"which of {titles} is the history? Title one of them Q, x_HI or x_e.")
    found = f"the title {titles} does not say" if table.has_header else "no header says"
    return table.error(
        f"{found} what the values are. Give --quantity Q, xHI or xe, or a header such as '# z Q'."
    )


def _fractions_in(column: Column) -> Array:
    if not column.title.logarithm:
        return column.numbers()
    logarithms = replace(column, scale=1.0).numbers()
    column.refuse(logarithms > 3, "is too large for the logarithm of a fraction.")
    return 10**logarithms * column.scale


def _doubt_of_weighting(table: TitledTable, column: Column) -> list[str]:
    """A note if the table's prose speaks of volume weighting, which the title of `column` does not state."""
    if not lines_saying(table, "volume[- ](weight|averag|fill)|by volume"):
        return []
    return [
        f"A comment speaks of volume, but {column.label!r} is taken by mass. Q_volume would be converted."
    ]


def _refuse(wrong: Mask, error: _RowError, why: str) -> None:
    if wrong.any():
        raise error(int(wrong.argmax()), why)


def _checked(
    z: Array, values: Array, quantity: str, z_error: _RowError, value_error: _RowError
) -> HistoryTable:
    """The history in rising redshift up to Z_MAX, as Q or x_e."""
    _refuse(~np.isfinite(z), z_error, "is not a finite number.")
    _refuse(~np.isfinite(values), value_error, "is not a finite number.")
    _refuse(z < -1e-5, z_error, "is a negative redshift.")
    values, notes = _physical(values, quantity, value_error)
    is_early = z > Z_MAX
    why = f"is not neutral, at a redshift beyond the limit of {Z_MAX:g}. Keep only the rows of reionization."
    _refuse(is_early & (values > NEUTRAL_BELOW), value_error, why)
    if is_early.any():
        notes.append(f"Dropped {is_early.sum()} neutral row(s) beyond z={Z_MAX:g}.")

    z = np.maximum(z, 0.0)
    rows = _rising(z, values, z_error)
    rows = rows[~is_early[rows]]
    if len(rows) < 2:
        raise z_error(
            0, f"starts a table with fewer than two redshifts up to {Z_MAX:g}. A history needs more."
        )
    latest = rows[0]
    earliest = rows[-1]
    if values[latest] < 0.5 < values[earliest]:
        raise value_error(
            latest,
            f"makes the universe more neutral at z={z[latest]:g} than at z={z[earliest]:g}. "
            "Are the ionized fraction (Q) and the neutral one (xHI) mixed up, or the columns swapped?",
        )
    if z[latest] > 0 and values[latest] < IONIZED_ABOVE:
        raise value_error(
            latest,
            f"ends the table at z={z[latest]:g}, only {values[latest]:.0%} ionized, so tau is undetermined. "
            "Add rows down to the redshift at which reionization is complete.",
        )
    if quantity == "xe" and abs(values.max() - 1) < OVERSHOOT:
        notes.append("x_e is used as given, but peaks at 1 as if it had no helium. If it is Q, title it so.")
    return HistoryTable(z[rows], values[rows], "xe" if quantity == "xe" else "Q", tuple(notes))


def _physical(values: Array, quantity: str, error: _RowError) -> tuple[Array, list[str]]:
    """Q or x_e within its physical range, and a note if that took more than round-off."""
    percent = "If the values are percentages, put [%] in the title."
    if quantity == "xe":
        _refuse(values > MAX_XE, error, f"is more than hydrogen and helium can give ({MAX_XE}). {percent}")
    else:
        helium = "If they are x_e, which includes helium, say so: helium is added to Q."
        _refuse(values > MAX_XE, error, f"is far above 1. {percent}")
        _refuse(values > 1 + OVERSHOOT, error, f"is above 1. Cap the values at 1. {helium}")
    _refuse(
        values < -UNDERSHOOT, error, "is negative. If the values are logarithms, start the title with log10."
    )

    clipped = np.clip(values, 0.0, None if quantity == "xe" else 1.0)
    change = np.abs(clipped - values).max()
    notes = []
    if change > 1e-6:
        notes.append(f"Values outside the physical range, by {change:.2g} at most, were set to its edge.")
    return (1 - clipped if quantity == "xHI" else clipped), notes


def _rising(z: Array, values: Array, error: _RowError) -> NDArray[np.intp]:
    """The rows in order of rising redshift, each redshift once."""
    order = np.argsort(z, kind="stable")
    is_repeat = np.diff(z[order]) == 0
    change = np.diff(values[order])
    steps = np.sign(np.diff(z))
    direction = steps[np.argmax(steps != 0)] if len(steps) else 0
    turns_back = steps * direction < 0
    stacked = " Are several histories stacked? Keep one, sorted by redshift." if turns_back.any() else ""

    clashes = order[1:][is_repeat & (np.abs(change) > 1e-9)]
    if clashes.size:
        raise error(int(clashes.min()), "comes twice, with different values." + stacked)
    # Unsorted rows are one history beyond doubt only if sorting them leaves no zigzag.
    if turns_back.any() and np.any(change > 1e-9):
        raise error(int(turns_back.argmax()) + 1, "breaks the order of the redshifts." + stacked)
    return order[np.append(True, ~is_repeat)]
