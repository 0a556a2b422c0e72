"""Tabulated reionization histories, from a file or from arrays, checked and put in one form."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import Z_MAX
from eor_gp.base.errors import InputError, suggest

from .tables.cells import squeeze
from .tables.table import MAX_LINES, REDSHIFT, Column, Table, read_table
from .text import Source

NEUTRAL_BELOW = 0.01  # a row beyond Z_MAX may be dropped if it is less ionized than this
IONIZED_ABOVE = 0.9  # a table may stop short of z=0 if it is more ionized than this
MAX_XE = 1.35  # hydrogen and doubly ionized helium, up to Y_He = 0.4
OVERSHOOT = 0.02  # what an integrator or a spline may leave above Q=1
UNDERSHOOT = 1e-3  # and below 0


def _averaged(names: str) -> str:
    average = "(mean|global|avg|average|med|median|v|m|vol|(volume|mass)(weighted|averaged)?)?"
    return f"{average}({names}){average}(in)?(percent)?"


IONIZED = _averaged(
    r"q|[qxf](hii|h2|i|ion)|1minusxhi|(hii)?filling(factor|fraction)"
    r"|(hii|ioni[sz](ed|ation))(hydrogen)?frac(tion)?q?"
)
NEUTRAL = _averaged(r"[qxf](hi|h1)|xh|xneutral|nf|1minus(q|qhii|xhii)|(hi|neutral)(hydrogen)?frac(tion)?")
_QUANTITIES = {"Q": IONIZED, "xHI": NEUTRAL, "xe": _averaged(r"xe|nenh|(free)?electronfrac(tion)?")}
_SCALE_FACTOR = r"a|aexp|(scale|expansion)factora?"
_ONE_PLUS_Z = r"1plusz|zplus1"
_CLASS_ONLY = r"kappa(mpc1)?"  # the Thomson rate, a column of CLASS's thermodynamics output

# Makes the error for a row, from its index and the end of the sentence.
Blame = Callable[[int, str], InputError]


@dataclass(frozen=True, eq=False)
class HistoryTable:
    """`values` of `quantity` ("Q" or "xe") at strictly rising `z`. `notes` tell the user what was changed."""

    z: Array
    values: Array
    quantity: str
    notes: tuple[str, ...] = ()


def read_history(path: Source, quantity: str | None = None) -> HistoryTable:
    """Read a table of Q, x_HI or x_e against redshift. `quantity` is needed if no header names it."""
    table = read_table(path, [REDSHIFT, _SCALE_FACTOR, _ONE_PLUS_Z, _CLASS_ONLY, *_QUANTITIES.values()])
    filled = [index for index in range(table.width) if any(row.cells[index] for row in table.rows)]
    if len(filled) < 2:
        raise table.error("only one column. A history needs two: the redshift, and Q, x_HI or x_e.")
    if not table.header and len(filled) > 2:
        raise table.error(f"{len(filled)} columns and no header. Add one that names z, and Q, x_HI or x_e.")
    axis, z = _redshifts(table, filled[0])
    others = [index for index in filled if not table.header or table.keys[index] != axis.key]
    column, quantity = _ionization(
        table, others if table.header else others[1:], quantity and _named(quantity)
    )
    from_class = any(re.fullmatch(_CLASS_ONLY, key) for key in table.keys)
    if from_class and quantity == "xe" and np.any(late := z <= Z_MAX):
        table, z = table.select(late), z[late]
        axis, column = (table.column(table.keys.index(part.key)) for part in (axis, column))
    return _checked(z, column.numbers(), quantity, axis.error, column.error)


def history_table(z: ArrayLike, values: ArrayLike, quantity: str) -> HistoryTable:
    """A history given as arrays, after the checks that a file gets."""
    quantity = _named(quantity)
    try:
        z, values = np.array(z, dtype=float), np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A history needs arrays of numbers ({error}).") from error
    if z.ndim != 1 or z.shape != values.shape or not 0 < len(z) <= MAX_LINES:
        raise InputError(
            f"A history needs two flat arrays of one length, from 2 to {MAX_LINES:,}, "
            f"but z has shape {z.shape} and {quantity} has {values.shape}."
        )

    def blame(name: str, array: Array) -> Blame:
        return lambda row, why: InputError(f"History table: {name}[{row}] = {array[row]:g} {why}")

    return _checked(z, values, quantity, blame("z", z), blame(quantity, values))


def _named(quantity: str) -> str:
    for name, pattern in _QUANTITIES.items():
        if re.fullmatch(pattern, squeeze(quantity)):
            return name
    raise InputError(f"Unknown quantity {quantity!r}. {suggest(quantity, _QUANTITIES)}")


def _redshifts(table: Table, first: int) -> tuple[Column, Array]:
    if not table.find(REDSHIFT):
        if column := table.find(_ONE_PLUS_Z):
            return column, column.numbers() - 1
        if column := table.find(_SCALE_FACTOR):
            a = column.numbers()
            column.refuse(
                (a < 1e-100) | (a > 1 + 1e-6), "is not a scale factor, which is above 0 and at most 1."
            )
            return column, 1 / a - 1
    column = (
        table.need(REDSHIFT, "the redshift (z) or scale factor (a)") if table.header else table.column(first)
    )
    return column, column.numbers()


def _ionization(table: Table, others: list[int], quantity: str | None) -> tuple[Column, str]:
    """The column that holds the history, and its quantity."""
    named = {name: column for name, pattern in _QUANTITIES.items() if (column := table.find(pattern))}
    if named:
        quantity = quantity or next(iter(named))
        if quantity not in named:
            titles = " and ".join(repr(column.title) for column in named.values())
            raise table.error(
                f"the header says {titles}, but the quantity given is {quantity}. Correct one of them."
            )
        return named[quantity], quantity
    titles = ", ".join(repr(table.column(index).title) for index in others[:8])
    if len(others) > 1:
        raise table.error(f"which of {titles} is the history? Title one of them Q, x_HI or x_e.")
    if not quantity:
        found = f"the title {titles} does not say" if table.header else "no header says"
        raise table.error(
            f"{found} what the values are. Give --quantity Q, xHI or xe, or a header such as '# z Q'."
        )
    return table.column(others[0]), quantity


def _refuse(wrong: Mask, blame: Blame, why: str) -> None:
    if wrong.any():
        raise blame(int(wrong.argmax()), why)


def _checked(z: Array, values: Array, quantity: str, blame_z: Blame, blame_value: Blame) -> HistoryTable:
    _refuse(~np.isfinite(z), blame_z, "is not a finite number.")
    _refuse(~np.isfinite(values), blame_value, "is not a finite number.")
    _refuse(z < -1e-5, blame_z, "is a negative redshift.")
    values, notes = _fractions(values, quantity, blame_value)
    early = z > Z_MAX
    why = f"is not neutral, at a redshift beyond the limit of {Z_MAX:g}. Keep only the rows of reionization."
    _refuse(early & (values > NEUTRAL_BELOW), blame_value, why)
    if early.any():
        notes.append(f"Dropped {early.sum()} neutral row(s) beyond z={Z_MAX:g}.")

    z = np.maximum(z, 0.0)
    rows = _rising(z, values, blame_z)
    rows = rows[~early[rows]]
    if len(rows) < 2:
        raise blame_z(
            0, f"starts a table with fewer than two redshifts up to {Z_MAX:g}. A history needs more."
        )
    low, high = rows[0], rows[-1]
    if values[low] < 0.5 < values[high]:
        raise blame_value(
            low,
            f"makes the universe more neutral at z={z[low]:g} than at z={z[high]:g}. "
            "Are the ionized fraction (Q) and the neutral one (xHI) mixed up, or the columns swapped?",
        )
    if z[low] > 0 and values[low] < IONIZED_ABOVE:
        raise blame_value(
            low,
            f"ends the table at z={z[low]:g}, only {values[low]:.0%} ionized, so tau is undetermined. "
            "Add rows down to the redshift at which reionization is complete.",
        )
    if quantity == "xe" and abs(values.max() - 1) < OVERSHOOT:
        notes.append("x_e is used as given, but peaks at 1 as if it had no helium. If it is Q, title it so.")
    return HistoryTable(z[rows], values[rows], "xe" if quantity == "xe" else "Q", tuple(notes))


def _fractions(values: Array, quantity: str, blame: Blame) -> tuple[Array, list[str]]:
    """Q or x_e within its physical range, and a note if that took more than round-off."""
    percent = "If the values are percentages, put [%] in the title."
    if quantity == "xe":
        _refuse(values > MAX_XE, blame, f"is more than hydrogen and helium can give ({MAX_XE}). {percent}")
    else:
        helium = "If they are x_e, which includes helium, say so: helium is added to Q."
        _refuse(values > MAX_XE, blame, f"is far above 1. {percent}")
        _refuse(values > 1 + OVERSHOOT, blame, f"is above 1. Cap the values at 1. {helium}")
    _refuse(values < -UNDERSHOOT, blame, "is negative. A history holds fractions, not their logarithms.")
    clipped = np.clip(values, 0.0, None if quantity == "xe" else 1.0)
    change = np.abs(clipped - values).max()
    notes = [f"Values outside the physical range, by {change:.2g} at most, were set to its edge."] * int(
        change > 1e-6
    )
    return (1 - clipped if quantity == "xHI" else clipped), notes


def _rising(z: Array, values: Array, blame: Blame) -> np.ndarray:
    """The rows in order of rising redshift, each redshift once."""
    order = np.argsort(z, kind="stable")
    repeated, change = np.diff(z[order]) == 0, np.diff(values[order])
    steps = np.sign(np.diff(z))
    turns = steps * steps[np.argmax(steps != 0)] < 0 if len(steps) else repeated
    stacked = " Are several histories stacked? Keep one, sorted by redshift."
    if (clashes := order[1:][repeated & (np.abs(change) > 1e-9)]).size:
        raise blame(int(clashes.min()), "comes twice, with different values." + stacked * bool(turns.any()))
    # Unsorted rows are one history beyond doubt only if sorting them leaves no zigzag.
    if turns.any() and np.any(change > 1e-9):
        raise blame(int(turns.argmax()) + 1, "breaks the order of the redshifts." + stacked)
    return order[np.append(True, ~repeated)]
