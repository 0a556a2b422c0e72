"""Measurements of the ionizing background: the photoionization rate and the mean free path.

A table gives them in titled columns, such as `Gamma_HI [1e-12/s]` and `mfp [pMpc]`, or lists them under
`quantity`, `unit` and `value`. Either form is cut into parts that each hold one quantity in one unit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.cosmology import FIDUCIAL

from .catalog import shipped_sets
from .measurements import Series, constraints
from .selection import Selection, load_series, measurement_vocabulary
from .sources import Source
from .tables.cells import is_blank
from .tables.errors import owner_of
from .tables.quantities import MEASURED, Quantity, spellings
from .tables.table import Column, TitledTable
from .tables.titles import parse_title
from .tables.values import Reading, read_values

RATE = "Gamma_HI"  # the values of `IGMData.quantity`
PATH = "mfp"
Z_RANGE = (4.0, 15.0)  # below it quasars, which no model here has, give much of the background

_RATE = Quantity(RATE, spellings("gamma|photoionizationrate|photoionisationrate", "|hi"), ("s^-1",), MEASURED)
_RATE_12 = Quantity("Gamma_12", spellings("gamma", "|hi", "12"), takes=MEASURED)  # in 1e-12 / s
_PATH = Quantity(
    PATH,
    spellings("mfp|meanfreepath|lambda|lambdamfp|rmfp", "|912|hi|ll"),
    units=tuple(f"{length}{per_h}" for length in ("Mpc", "pMpc", "proper Mpc") for per_h in ("", "/h")),
    takes=MEASURED,
)
_TEMPERATURE = Quantity(
    "T0", spellings("t0"), units=("K",), takes=MEASURED
)  # known, but predicted by no model
_FITTED = (_RATE, _RATE_12, _PATH)
_VALUE = Quantity("value", spellings("value"), takes=MEASURED)
_QUANTITY = Quantity("quantity", spellings("quantity|observable"), is_label=True)
_UNIT = Quantity("unit", spellings("unit"), is_label=True)
_VOCABULARY = measurement_vocabulary(*_FITTED, _TEMPERATURE, _VALUE, _QUANTITY, _UNIT)


@dataclass(frozen=True, eq=False, kw_only=True)
class IGMData(Series):
    """log10 of photoionization rates in 1/s, and log10 of mean free paths at the Lyman limit in proper Mpc.

    Attributes:
        quantity: RATE or PATH, for each row.
    """

    title: ClassVar[str] = _VALUE.name

    quantity: NDArray[np.str_]

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these rows, by title."""
        return {
            _QUANTITY.name: np.char.add("log10_", self.quantity),
            _UNIT.name: np.where(self.quantity == RATE, "1/s", "pMpc"),
            **super().as_columns(),
        }


def load_igm(source: Source = "igm_modern") -> IGMData:
    """Load photoionization rates and mean free paths.

    Args:
        source: A shipped set, one paper of it such as `igm_modern:Zhu2023`, or a table.

    Raises:
        InputError: If the name is unknown, or the table is damaged or ambiguous.

    Example:
        >>> load_igm({"z": [5.0], "mfp [cMpc]": ["60+-6"]}).value.round(3)
        array([1.])
    """
    return load_series(source, shipped_sets("igm"), _VOCABULARY, _read)


def _read(selection: Selection) -> IGMData:
    table = selection.table
    parts = list(_listed_parts(table) if table.labelling(_QUANTITY) else _titled_parts(table))
    fitted = [part for part in parts if part.naming(*_FITTED)]
    if not fitted:
        raise table.lacks("the photoionization rate (Gamma_HI [1e-12/s]) or the mean free path (mfp [pMpc])")
    temperatures = sum(len(part) for part in parts if not part.naming(*_FITTED))
    notes = [f"{selection.name}: {temperatures} row(s) of T0 are left out, since no model predicts it."]

    pieces = [_read_part(replace(selection, table=part), notes if temperatures else []) for part in fitted]
    lines = [line for part in fitted for line in part.columns[0].lines]
    return reduce(IGMData.joined, pieces).select(np.argsort(lines, kind="stable"))


def _listed_parts(table: TitledTable) -> Iterator[TitledTable]:
    """For each quantity and unit that the rows list: those rows, with `value` titled as that quantity."""
    names = table.need(_QUANTITY)
    values = table.need(_VALUE)
    if values.title.text.lower() != _VALUE.name:
        raise table.error(
            f"beside {names.label!r}, title {values.label!r} value, and give its unit in each row."
        )
    units = table.texts(_UNIT)
    titles = [f"{name} [{unit}]" if unit else name for name, unit in zip(names.cells, units, strict=True)]
    for text in dict.fromkeys(titles):
        title = parse_title(text, _VOCABULARY)
        is_listed = [each == text for each in titles]
        if title.quantity not in (*_FITTED, _TEMPERATURE) or title.role != "value":
            names.refuse(is_listed, f"is neither {RATE} nor {PATH}.")
        kept = [column for column in table.columns if column.title.quantity not in (_QUANTITY, _UNIT)]
        titled = [replace(column, title=title) if column.index == values.index else column for column in kept]
        yield replace(table, columns=tuple(titled)).select(is_listed)


def _titled_parts(table: TitledTable) -> Iterator[TitledTable]:
    """For each column of rates or paths: the rows that fill it, without the other such column and its errors."""
    columns = [found for found in (table.find(_RATE, _RATE_12), table.find(_PATH)) if found]
    is_filled = [[not is_blank(cell) for cell in column.cells] for column in columns]
    if columns:
        columns[0].refuse(~np.any(is_filled, axis=0), "is empty.")
    for own, rows in zip(columns, is_filled, strict=True):
        others = [column for column in columns if column is not own]
        kept = [column for column in table.columns if not _belongs_to(others, column, table)]
        if any(rows):
            yield replace(table, columns=tuple(kept)).select(rows)


def _belongs_to(owners: list[Column], column: Column, table: TitledTable) -> bool:
    """Whether `column` is one of `owners`, or holds the errors of one."""
    owner = owner_of(table, column) if column.title.role == "error" else column
    return owner is not None and any(owner.index == each.index for each in owners)


def _read_part(selection: Selection, notes: list[str]) -> IGMData:
    """Read a table that holds one quantity in one unit."""
    table = selection.table
    column = table.find(*_FITTED)
    assert column is not None
    redshifts = selection.redshifts()
    redshifts.used[0].require_between(redshifts.z, *Z_RANGE, "The models predict the background only there.")
    reading = read_values(table, column).in_log10()
    is_path = column.title.quantity is _PATH
    reading = _in_proper_mpc(reading, redshifts.z, table) if is_path else _per_second(reading)
    return IGMData(
        z=redshifts.z,
        quantity=np.full(len(table), PATH if is_path else RATE),
        **constraints(reading),
        **selection.labels(reading, redshifts, notes=notes),
    )


def _per_second(reading: Reading) -> Reading:
    if reading.column.title.quantity is _RATE_12:
        reading = reading._replace(value=reading.value - 12)
    return reading.within(
        -16, -10, "is not near 1e-12 / s. Put its unit in the title, as in Gamma_HI [1e-12/s]."
    )


def _in_proper_mpc(reading: Reading, z: ArrayLike, table: TitledTable) -> Reading:
    """Papers quote proper and comoving lengths alike, and they differ sevenfold, so the title must say which."""
    column = reading.column
    is_comoving, per_h = _frame(column)
    says_proper = bool(re.search(r"(?i)pmpc|proper", column.title.text))
    if is_comoving == says_proper:
        raise table.error(f"{column.label!r} must say whether it is proper or comoving: [pMpc] or [cMpc].")
    for other in reading.used:
        if other.title.unit.powers and _frame(other) != (is_comoving, per_h):
            raise table.error(f"{other.label!r} and {column.label!r} have different units. Use one for both.")

    value = reading.value - np.log10(np.add(1, z)) if is_comoving else reading.value
    notes = reading.notes
    if per_h:
        value = value - np.log10(FIDUCIAL["h"])
        notes += (f"{column.label!r} is converted with h = {FIDUCIAL['h']:g}.",)
    converted = reading._replace(value=value, notes=notes)
    return converted.within(
        -3, 3, "is no mean free path in Mpc. Put its unit in the title, as in mfp [pMpc]."
    )


def _frame(column: Column) -> tuple[bool, bool]:
    """Whether a title says that its lengths are comoving, and whether they are in Mpc/h."""
    is_comoving = bool(re.search(r"(?i)cmpc|comoving", column.title.text))
    return is_comoving, ("h", -1) in column.title.unit.powers
