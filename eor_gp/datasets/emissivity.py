"""Measurements of the ionizing emissivity."""

from .catalog import open_source
from .columns import LOG, error_titles, read_values, reduced
from .measurements import Series
from .text import Source

_NDOT = rf"{LOG}(ndot|dotn|nion|emissivity)(ion|dot)?"


def load_emissivity(source: Source = "ndot_ion") -> Series:
    """log10 of the ionizing emissivity, in photons/s per comoving Mpc^3."""
    selection = open_source(source, ["ndot_ion"], [_NDOT, *error_titles(_NDOT)], "emissivity data set")
    column = selection.table.need(_NDOT, "the emissivity (log10_ndot, or ndot [1e51/s/Mpc^3])")
    reading = read_values(selection.table, column, _NDOT).in_log10()
    reading.within(47, 54, "is not near 1e51 photons/s/Mpc^3. Title it log10_ndot, or ndot [1e51/s/Mpc^3].")
    return Series(z=selection.redshifts(), **selection.labels(), **reduced(reading))
