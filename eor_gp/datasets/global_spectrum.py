"""A measured or mock global 21 cm spectrum."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import NU_21

from .columns import error_titles, refuse_other_errors
from .tables.table import REDSHIFT, Column, Table, read_table
from .text import Source

MAX_CHANNELS = 100_000
_BAND = (10.0, NU_21)  # MHz
_TO_MHZ = {"hz": 1e-6, "khz": 1e-3, "mhz": 1.0, "ghz": 1e3}
_TO_MK = {"mk": 1.0, "millikelvin": 1.0, "k": 1e3, "kelvin": 1e3}
_FREQUENCY = rf"(nu|f|freq|frequency)(obs)?((in)?({'|'.join(_TO_MHZ)}))?|{'|'.join(_TO_MHZ)}"
_SIGNAL = r"(d|delta)?(t|temp|temperature)(b|21|sky|ant|a|obs|res)?|brightnesstemperature|signal|residuals?"
_UNIT = f"((in)?({'|'.join(_TO_MK)}))?"
_TEMPERATURE = f"({_SIGNAL}){_UNIT}"
_ERROR = f"(?!{_TEMPERATURE}$)({error_titles(_SIGNAL)[2]}|noise|rms){_UNIT}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Spectrum:
    """`temperature` and its error `sigma` (None if not given), in mK, at rising frequencies `nu` in MHz."""

    name: str
    nu: Array
    temperature: Array
    sigma: Array | None


def load_spectrum(path: Source) -> Spectrum:
    """Read a table headed like `# nu_MHz T_mK sigma_mK`. The temperature must state its unit."""
    table = read_table(path, [_FREQUENCY, REDSHIFT, _TEMPERATURE, _ERROR], max_rows=MAX_CHANNELS)
    axis, nu = _frequencies(table)
    signal = table.need(_TEMPERATURE, "the temperature (T_mK or T_K)")
    if not (to_mk := _unit(signal, _TO_MK)):
        raise table.error(f"is {signal.title!r} in mK or in K? Title it T_mK or T_K.")
    temperature, sigma = signal.numbers() * to_mk, None
    if errors := table.find(_ERROR):
        if not _unit(errors, _TO_MK) and re.search(r"[(\[/]", errors.title):
            raise table.error(f"is {errors.title!r} in mK or in K? Title it sigma_mK or sigma_K.")
        sigma = errors.numbers() * (_unit(errors, _TO_MK) or to_mk)
        errors.refuse(sigma <= 0, "is not a positive error. Delete the rows of flagged channels.")
    refuse_other_errors(table, [_ERROR], "A spectrum takes one column of errors, titled sigma_mK.")
    order = np.argsort(nu, kind="stable")
    if (repeats := order[1:][np.diff(nu[order]) == 0]).size:
        raise axis.error(repeats.min(), "comes twice. Are several spectra stacked? Keep one.")
    sigma = None if sigma is None else sigma[order]
    return Spectrum(name=Path(path).stem, nu=nu[order], temperature=temperature[order], sigma=sigma)


def _unit(column: Column, units: dict[str, float]) -> float | None:
    """The factor of the unit that ends the column's key."""
    return next(
        (units[name] for name in sorted(units, key=len, reverse=True) if column.key.endswith(name)), None
    )


def _frequencies(table: Table) -> tuple[Column, Array]:
    if not table.find(_FREQUENCY) and (column := table.find(REDSHIFT)):
        return column, NU_21 / (1 + column.between(0, NU_21 / _BAND[0] - 1))
    column = table.need(
        _FREQUENCY, "the frequency (nu_MHz) or redshift (z), and the temperature (T_mK or T_K)"
    )
    nu = column.numbers() * (_unit(column, _TO_MHZ) or 1.0)
    why = f"is outside {_BAND[0]:g} to {_BAND[1]:.0f} MHz. For another unit, title it nu_Hz or nu_GHz."
    column.refuse((nu < _BAND[0]) | (nu > _BAND[1]), why)
    return column, nu
