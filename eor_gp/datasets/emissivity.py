"""Measurements of the ionizing emissivity."""

from dataclasses import dataclass
from typing import ClassVar

from .catalog import shipped_sets
from .measurements import Series, constraints
from .selection import Selection, load_series, measurement_vocabulary
from .sources import Source
from .tables.quantities import MEASURED, Quantity, spellings
from .tables.values import read_values

_EMISSIVITY = Quantity(
    "log10_ndot",
    spellings("|ionizing|ionising", "ndot|dotn|nion|emissivity", "|ion|dot"),
    units=("s^-1 Mpc^-3",),
    takes=MEASURED,
)
_VOCABULARY = measurement_vocabulary(_EMISSIVITY)
_LOG10_RANGE = (47, 54)


@dataclass(frozen=True, eq=False, kw_only=True)
class EmissivityData(Series):
    """log10 of the ionizing emissivity, in photons/s per comoving Mpc^3."""

    title: ClassVar[str] = _EMISSIVITY.name


def load_emissivity(source: Source = "ndot_ion") -> EmissivityData:
    """Load measurements of the ionizing emissivity.

    Args:
        source: The shipped set, one paper of it such as `ndot_ion:Becker2021`, or a table of z and ndot or
            log10_ndot with errors.

    Raises:
        InputError: If the name is unknown, or the table is damaged or ambiguous.
    """
    return load_series(source, shipped_sets("emissivity"), _VOCABULARY, _read)


def _read(selection: Selection) -> EmissivityData:
    column = selection.table.need(_EMISSIVITY, "the emissivity (log10_ndot, or ndot [1e51/s/Mpc^3])")
    reading = read_values(selection.table, column).in_log10()
    reading.within(
        *_LOG10_RANGE, "is not near 1e51 photons/s/Mpc^3. Title it log10_ndot, or ndot [1e51/s/Mpc^3]."
    )
    redshifts = selection.redshifts()
    return EmissivityData(z=redshifts.z, **constraints(reading), **selection.labels(reading, redshifts))
