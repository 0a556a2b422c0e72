"""A measured or mock global 21 cm spectrum."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import NU_21

from .numeric import one_sigma_errors, table_notes
from .sources import Source, short_name
from .tables.quantities import REDSHIFT, Quantity, Vocabulary, spellings
from .tables.reading import read_table
from .tables.table import Column, TitledTable

MAX_CHANNELS = 100_000
_LOWEST_MHZ = 10.0
_FREQUENCY = Quantity(
    "nu_MHz", spellings("nu|f|freq|frequency", "|obs") | {"hz", "khz", "mhz", "ghz"}, ("MHz",), is_axis=True
)
_TEMPERATURE = Quantity(
    "T_mK",
    spellings("|d|delta", "t|temp|temperature", "|b|21|sky|ant|a|obs|res")
    | spellings("brightnesstemperature|antennatemperature|skytemperature|signal|residual|residuals"),
    units=("mK",),
)
_VOCABULARY = Vocabulary([_FREQUENCY, _TEMPERATURE, REDSHIFT])


@dataclass(frozen=True, eq=False, kw_only=True)
class Spectrum:
    """A sky-averaged spectrum. Every array has shape (channels,).

    Attributes:
        name: The user's file without its ending.
        nu: The frequencies in MHz, rising.
        temperature: The brightness temperature in mK.
        sigma: Its 1 sigma error in mK, or None if the table gives none.
        notes: What was left unread, for the user.
    """

    name: str
    nu: Array
    temperature: Array
    sigma: Array | None
    notes: tuple[str, ...] = ()

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to this spectrum, by title."""
        errors = {} if self.sigma is None else {"sigma_mK": self.sigma}
        return {"nu_MHz": self.nu, "T_mK": self.temperature, **errors}


def load_spectrum(source: Source) -> Spectrum:
    """Load a table headed like `# nu_MHz T_mK sigma_mK`. The temperature must state its unit.

    Raises:
        InputError: If the table is damaged or ambiguous, or has a frequency twice.

    Example:
        >>> load_spectrum({"nu": [110, 100], "T [mK]": [24, 20]}).temperature.tolist()
        [20.0, 24.0]
    """
    table = read_table(source, _VOCABULARY, max_rows=MAX_CHANNELS)
    axis, nu = _frequencies(table)
    signal = table.need(_TEMPERATURE, "the temperature (T_mK or T_K)")
    if not signal.title.unit.powers:
        raise table.error(f"is {signal.label!r} in mK or in K? Title it T_mK or T_K.")
    temperature = signal.numbers()
    sigma, errors = one_sigma_errors(table, signal, temperature)
    if errors:
        errors[0].refuse(~(sigma > 0), "is not a positive error. Delete the rows of flagged channels.")

    order = np.argsort(nu, kind="stable")
    repeats = order[1:][np.diff(nu[order]) == 0]
    if repeats.size:
        raise axis.error(repeats.min(), "comes twice. Are several spectra stacked? Keep one.")
    return Spectrum(
        name=(table.record and table.record.name) or short_name(source),
        nu=nu[order],
        temperature=temperature[order],
        sigma=sigma[order] if errors else None,
        notes=table_notes(table, [axis, signal, *errors]),
    )


def _frequencies(table: TitledTable) -> tuple[Column, Array]:
    """The column of frequencies or else of redshifts, and the frequencies in MHz."""
    if not table.naming(_FREQUENCY) and table.naming(REDSHIFT):
        column = table.need(REDSHIFT)
        return column, NU_21 / (1 + column.between(0, NU_21 / _LOWEST_MHZ - 1))
    column = table.need(
        _FREQUENCY, "the frequency (nu_MHz) or redshift (z), and the temperature (T_mK or T_K)"
    )
    return column, column.between(
        _LOWEST_MHZ, NU_21, "That is in MHz. For another unit, title it nu_Hz or nu_GHz."
    )
