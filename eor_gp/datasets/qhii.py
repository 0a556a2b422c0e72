"""Constraints on the ionized fraction of the volume."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError

from .catalog import shipped_sets
from .fractions import IONIZED, NEUTRAL, best_weighted
from .measurements import Series, constraints
from .names import cite_key
from .selection import OVERLAPS, Selection, load_series, measurement_vocabulary, overlaps
from .sources import Source
from .tables.prose import lines_saying, refuse_prose
from .tables.quantities import MEASURED, Quantity, spellings
from .tables.table import Column, TitledTable
from .tables.values import Reading, read_values

_VALUE = Quantity("value", spellings("value"), takes=(*MEASURED, "percent"))  # stands for Q
_MODELLING = Quantity("modelling", spellings("modelling|modeling"), is_label=True)
_OFFSET = Quantity(
    "modelling_offset", spellings("modelling|modeling", "offset"), takes=("percent",), is_label=True
)
_VOCABULARY = measurement_vocabulary(IONIZED, NEUTRAL, _VALUE, _MODELLING, _OFFSET)
_CLEAR_SIGMAS = 3  # by which rows must lie off Q = 0.5 to show that Q and x_HI are mixed up


@dataclass(frozen=True, eq=False, kw_only=True)
class QData(Series):
    """Constraints on the volume-weighted ionized fraction Q. Those on x_HI have been turned round.

    Attributes:
        z_min: The lower end of the range of redshift that each row covers, or its `z` if it has no range.
        z_max: The upper end, likewise.
        modelling: The name of the group of rows with which each shares an offset, or "".
        modelling_offset: The standard deviation of that offset, in Q. It is 0 outside a group.
    """

    title: ClassVar[str] = "Q"

    z_min: Array
    z_max: Array
    modelling: tuple[str, ...]
    modelling_offset: Array

    @property
    def has_ranges(self) -> bool:
        """Whether any row covers a range of redshift."""
        return bool(np.any(self.z_min < self.z_max))

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these rows, by title."""
        return super().as_columns() | self.optional_columns()

    def optional_columns(self) -> dict[str, ArrayLike]:
        """The columns of the ranges, and those of the offsets, if any row has one."""
        columns: dict[str, ArrayLike] = {}
        if self.has_ranges:
            columns |= {"z_min": self.z_min, "z_max": self.z_max}
        if any(self.modelling):
            columns |= {_MODELLING.name: self.modelling, _OFFSET.name: self.modelling_offset}
        return columns


class _Offsets(NamedTuple):
    """Each row's group and the width of its offset, with the columns that give them."""

    groups: tuple[str, ...]
    widths: Array
    used: tuple[Column | None, ...]


def load_qhii(source: Source) -> QData:
    """Load constraints on the ionized fraction.

    Args:
        source: A shipped set, an edit of one such as `qhii_modern+Davies2026-Mason2018`, or a table of z and
            Q or x_HI with errors.

    Raises:
        InputError: If the name is unknown, or the table is damaged or ambiguous.

    Example:
        >>> len(load_qhii("qhii_modern-Mason2018"))
        12
    """
    return load_series(source, shipped_sets("qhii"), _VOCABULARY, _read)


def qhii_names() -> list[str]:
    """The shipped sets that can be fitted, with each alternative swapped in."""
    sets = shipped_sets("qhii")
    names = [name for name in sets.tables if name not in sets.alternatives.values()]
    for name, alternatives in sets.alternatives.items():
        names += [f"{name}+{paper}" for paper in overlaps(alternatives, _VOCABULARY)]
    return names


def _read(selection: Selection) -> QData:
    table = selection.table
    papers = dict.fromkeys(map(cite_key, selection.references()))
    if table.labelling(OVERLAPS) and len(papers) > 1:
        raise InputError(
            f"{selection.name} holds several analyses of the same objects, which cannot be fitted together. "
            f"Swap one into the modern set, as in qhii_modern+Davies2026. It offers: {', '.join(papers)}."
        )
    column = _column_of_fractions(table)
    reading = read_values(table, column).in_linear()
    _require_fractions(reading)
    rows = constraints(
        reading.complement() if column.title.quantity is NEUTRAL else reading, edges=(0.0, 1.0)
    )
    ranges = selection.redshift_ranges()
    offsets = _read_offsets(table, column)
    data = QData(
        z=ranges.redshifts.z,
        z_min=ranges.z_min,
        z_max=ranges.z_max,
        modelling=offsets.groups,
        modelling_offset=offsets.widths,
        **rows,
        **selection.labels(reading, ranges.redshifts, used=offsets.used),
    )
    _refuse_recombining(data, column)
    return data


def _column_of_fractions(table: TitledTable) -> Column:
    column = table.only(best_weighted(table.candidates(IONIZED, NEUTRAL), "volume"))
    if column is None:
        column = table.need(_VALUE, "the ionized (Q) or neutral (x_HI) fraction")
        refuse_prose(table, r"neutral|\b[xQ][_ ]*HI\b", f"Title {column.label!r} Q or x_HI.")
    if column.title.weighting == "mass":
        raise table.error(f"{column.label!r} is weighted by mass, but measurements are fitted by volume.")
    if column.title.weighting is None and not lines_saying(table, "volume"):
        refuse_prose(
            table, "mass[- ](weighted|averaged)", "Measurements are fitted by volume: title them Q_V."
        )
    return column


def _read_offsets(table: TitledTable, fractions: Column) -> _Offsets:
    column = table.find(_OFFSET)
    if column is None:
        return _Offsets(("",) * len(table), np.zeros(len(table)), used=())
    names = table.labelling(_MODELLING)
    if names is None:
        raise table.lacks(f"the groups that share {column.label!r} (modelling)")
    if fractions.title.logarithm or (fractions.scale != 1 and column.scale == 1):
        raise table.error(
            f"the unit of {column.label!r} is unclear beside {fractions.label!r}. Give both as plain "
            "fractions, or put [%] in both titles."
        )
    groups = tuple(table.texts(_MODELLING))
    is_grouped = np.array([group != "" for group in groups])
    widths = column.require_between(column.numbers(optional=True), 0, 1)
    column.refuse(
        is_grouped & np.isnan(widths), f"is empty, but the row has a {names.label}. Write 0 for none."
    )
    column.refuse(
        ~is_grouped & (widths > 0), f"needs the name of the rows that share it, under {names.label}."
    )
    return _Offsets(groups, np.nan_to_num(widths), used=(names, column))


def _require_fractions(reading: Reading) -> None:
    column = reading.column
    reading.within(0, 1, "is not a fraction from 0 to 1. If it is a percentage, put [%] in the title.")
    if column.title.logarithm:
        return
    column.refuse(np.fmax(reading.err_lo, reading.err_hi) > 1, "has an error above 1. Is that in percent?")
    encloses = (reading.err_lo < reading.value) & (reading.value < reading.err_hi)
    is_measured = reading.bound == 0
    if encloses[is_measured].all():
        column.refuse(
            is_measured & (reading.value + reading.err_hi > 1.1),
            "lies between its two errors, as if they were the ends of its interval. Give distances from the value.",
        )


def _refuse_recombining(data: QData, column: Column) -> None:
    """Refuse data that are clearly neutral at their lowest redshift, and clearly ionized at their highest."""
    late = int(np.argmin(data.z))
    early = int(np.argmax(data.z))
    ends_neutral = data.value[late] + _CLEAR_SIGMAS * data.sigma_hi[late] < 0.5
    starts_ionized = data.value[early] - _CLEAR_SIGMAS * data.sigma_lo[early] > 0.5
    if ends_neutral and starts_ionized:
        raise column.error(
            late,
            f"makes the universe more neutral at z={data.z[late]:g} than at z={data.z[early]:g}. "
            "Are the ionized fraction (Q) and the neutral one (x_HI) mixed up?",
        )
