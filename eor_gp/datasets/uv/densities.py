"""UV luminosity densities at one limiting magnitude, from tables of densities, of fitted functions or of bins."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.catalog import shipped_sets
from eor_gp.datasets.measurements import Series, constraints, two_sided
from eor_gp.datasets.names import match_name
from eor_gp.datasets.selection import Selection, load_series
from eor_gp.datasets.sources import Source
from eor_gp.datasets.tables.errors import Errors, read_errors
from eor_gp.datasets.tables.markup import plain
from eor_gp.datasets.tables.prose import refuse_prose
from eor_gp.datasets.tables.table import Column, TitledTable
from eor_gp.datasets.tables.titles import Title
from eor_gp.datasets.tables.values import read_values

from .bins import fit_samples
from .fits import read_fits
from .luminosity_function import FORMS, interval
from .quantities import (
    ALPHA,
    DENSITY,
    LOG10_DENSITY_RANGE,
    MAGNITUDE,
    PHI,
    TRUNCATION,
    TRUNCATION_RANGE,
    USUAL_TRUNCATION,
    VOCABULARY,
)
from .truncation import truncation_error, truncation_step

ERROR_FLOOR = 0.06  # dex, on densities derived from the shipped bins, which leave out cosmic variance
_MAX_ERROR = 5.0  # dex
_OTHER_MAGNITUDE = r"\b(?-i:M)[\w ,]{0,12}[<=: ]=? ?-(?!17(\.0*)?(?!\.?[0-9]))[12][0-9]"
_ANY_TRUNCATION = (
    r"(down to|integrated to|brighter than|truncated at)(?! z| redshift)[^.,;]{0,40}[0-9]\S*( ?L\S*)?"
)
_DUST_CORRECTED = r"(?<!not )(?<!non-)(dust[- ]corrected|\bcorrected for (dust|extinction|attenuation))"


@dataclass(frozen=True, eq=False, kw_only=True)
class UVData(Series):
    """log10 of rho_UV in erg/s/Hz per comoving Mpc^3, with 1 sigma errors in dex. No row is a limit.

    Attributes:
        m_trunc: The absolute magnitude of the faintest galaxies that are counted.
    """

    title: ClassVar[str] = DENSITY.name

    m_trunc: float

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these densities, by title."""
        return {
            "z": self.z,
            self.title: self.value,
            "err_lo": self.err_lo,
            "err_hi": self.err_hi,
            "M_trunc": np.full(len(self), self.m_trunc),
            "origin": self.origins,
            "reference": self.references,
        }


def load_uv(source: Source, m_trunc: float | None = None, *, form: str = "schechter") -> UVData:
    """Load UV luminosity densities.

    Args:
        source: One of `uv_names()`, one paper of a shipped table such as `uv_jwst:McLeod2024`, or a table of
            densities, of fitted functions or of bins.
        m_trunc: The faintest magnitude to count, from -20 to -8. By default the table's own, or else -17.
        form: The function that is fitted to bins: "schechter" or "dpl".

    Raises:
        InputError: If a name or option is wrong, or the table is damaged or ambiguous.

    Example:
        >>> data = load_uv("uv17_a")
        >>> float(data.z[0]), float(data.value[0]), data.m_trunc
        (3.8, 26.52, -17.0)
    """
    lowest, highest = TRUNCATION_RANGE
    if m_trunc is not None and not lowest <= m_trunc <= highest:
        raise InputError(f"M_trunc = {m_trunc:g} is outside {lowest:g} to {highest:g}.")
    form = match_name(form, FORMS, "form of luminosity function")
    sets = shipped_sets("uv")
    name = sets.resolve(source)
    if m_trunc is None and name and name.stem in shipped_sets("uv", name.edition).combinations:
        m_trunc = USUAL_TRUNCATION  # their parts have different ones

    def read(selection: Selection) -> UVData:
        table = selection.table
        if not any("correct" in column.label.lower() for column in table.columns):
            refuse_prose(table, _DUST_CORRECTED, "The models take the light as observed, with no correction.")
        has_densities = any(not column.title.unknown for column in table.naming(DENSITY))
        if not has_densities and table.naming(ALPHA):
            return _from_fits(selection, _wanted_truncation(table, m_trunc))
        if not has_densities and table.naming(PHI):
            return _from_bins(selection, _wanted_truncation(table, m_trunc), form)
        return _from_densities(selection, m_trunc)

    return load_series(source, sets, VOCABULARY, read)


def uv_names() -> list[str]:
    """The names of the shipped sets."""
    return [*shipped_sets("uv").names]


def _wanted_truncation(table: TitledTable, m_trunc: float | None) -> float:
    """The magnitude down to which a table's functions are integrated."""
    if m_trunc is not None:
        return float(m_trunc)
    stated = table.find(TRUNCATION)
    if stated:
        why = f"may be the survey's depth or where to end the integral. Give --m-trunc ({USUAL_TRUNCATION:g} is usual)."
        stated.refuse(stated.numbers() != USUAL_TRUNCATION, why)
    return USUAL_TRUNCATION


def _from_densities(selection: Selection, m_trunc: float | None) -> UVData:
    table = selection.table
    column = _column_of_densities(table, m_trunc)
    reading = read_values(table, column)
    column.refuse(reading.bound != 0, "is a limit, and UV densities must be measurements. Leave the row out.")
    advice = (
        "is not near 1e26 erg/s/Hz/Mpc^3. Title logarithms log10_rho, and linear values rho or rho [1e26]."
    )
    rows = constraints(reading.in_log10().within(*LOG10_DENSITY_RANGE, advice))
    column.refuse(np.maximum(rows["sigma_lo"], rows["sigma_hi"]) > _MAX_ERROR, "has an error of over 5 dex.")

    own, notes = _own_truncations(selection, column, m_trunc)
    target = float(own[0] if m_trunc is None else m_trunc)
    if np.any(own != target):
        notes.append(f"Densities were carried to M_trunc={target:g} along published luminosity functions.")
    redshifts = selection.redshifts()
    labels = selection.labels(reading, redshifts, used=[table.find(TRUNCATION)], notes=notes)
    labels["origins"] = tuple(np.where(own == target, labels["origins"], "derived").tolist())

    places = list(zip(redshifts.z, labels["references"], own, strict=True))
    steps = [
        truncation_step(z, reference, m_from, target, selection.edition) for z, reference, m_from in places
    ]
    added = [truncation_error(z, m_from, target, selection.edition) for z, _, m_from in places]
    carried = two_sided(
        rows["value"] + steps, np.hypot(rows["sigma_lo"], added), np.hypot(rows["sigma_hi"], added)
    )
    return UVData(z=redshifts.z, m_trunc=target, **carried, **labels)


def _column_of_densities(table: TitledTable, m_trunc: float | None) -> Column:
    """The column of densities. Of several for different limiting magnitudes, that for `m_trunc` or -17."""
    columns = table.candidates(DENSITY)
    wanted = USUAL_TRUNCATION if m_trunc is None else m_trunc
    column = table.only([column for column in columns if column.title.truncation == wanted] or columns)
    if column is None:
        raise table.lacks("the UV density (log10_rho), bins (M_UV, phi) or fits (M_star, phi_star, alpha)")
    return column


def _own_truncations(
    selection: Selection, densities: Column, m_trunc: float | None
) -> tuple[Array, list[str]]:
    """The limiting magnitude of each row, and a note if it had to be assumed."""
    table = selection.table
    stated = table.find(TRUNCATION)
    titled = densities.title.truncation
    if stated:
        own = stated.between(*TRUNCATION_RANGE)
        if titled is not None:
            stated.refuse(own != titled, f"contradicts the title {densities.label!r}.")
        if m_trunc is None:
            why = f"differs from the first row's {own[0]:g}. Give --m-trunc to convert all to one."
            stated.refuse(own != own[0], why)
        return own, []
    if titled is not None:
        if not TRUNCATION_RANGE[0] <= titled <= TRUNCATION_RANGE[1]:
            raise table.error(f"the magnitude in {densities.label!r} is outside -20 to -8.")
        return np.full(len(table), titled), []

    magnitudes = table.labelling(MAGNITUDE)
    if magnitudes:
        raise table.error(
            f"{magnitudes.label!r} may be the limiting magnitude. Title it M_trunc, or delete it."
        )
    advice = "Add a column M_trunc with the table's limiting magnitude."
    refuse_prose(table, _OTHER_MAGNITUDE, advice)
    refuse_prose(
        table, _ANY_TRUNCATION, advice, [line for line in table.prose if "-17" not in plain(line.text)]
    )
    if m_trunc not in (None, USUAL_TRUNCATION):
        raise table.error(
            f"add a column M_trunc with the table's own truncation, to be converted to {m_trunc:g}."
        )
    note = f"{selection.name} has no column M_trunc, so it is taken to reach {USUAL_TRUNCATION:g}."
    return np.full(len(table), USUAL_TRUNCATION), [note]


def _from_fits(selection: Selection, m_trunc: float) -> UVData:
    table = selection.table
    redshifts = selection.redshifts()
    fits = read_fits(table)
    value = np.array([function.log10_density(m_trunc) for function in fits.best()])
    table.need(ALPHA).refuse(
        (value < LOG10_DENSITY_RANGE[0]) | (value > LOG10_DENSITY_RANGE[1]),
        "and its row give a density far from 1e26 erg/s/Hz/Mpc^3. Is phi_star per Mpc^3?",
    )
    errors = _errors_of_densities(table, value)
    notes = []
    if not errors.columns:
        notes.append(
            f"The parameters in {selection.name} are taken as fixed where they have no error, and otherwise "
            "as independent, which usually overstates the density's error."
        )
    used = [*fits.used, *errors.columns, table.labelling(TRUNCATION)]
    labels = selection.labels(*fits.readings, redshifts, used=used, notes=notes)
    labels["origins"] = ("derived",) * len(table)

    if errors.columns:
        added = [truncation_error(z, USUAL_TRUNCATION, m_trunc, selection.edition) for z in redshifts.z]
        err_lo = np.hypot(errors.below, added)
        err_hi = np.hypot(errors.above, added)
    else:
        _, err_lo, err_hi = np.transpose(
            [interval(draws.log10_density(m_trunc)) for draws in fits.scattered()]
        )
    return UVData(z=redshifts.z, m_trunc=m_trunc, **two_sided(value, err_lo, err_hi), **labels)


def _errors_of_densities(table: TitledTable, log10_density: Array) -> Errors:
    """The errors in dex that a table of fits may give for its densities at -17, in columns such as rho_err."""
    title = Title(DENSITY.name, quantity=DENSITY, logarithm=True)
    absent = replace(table.need(ALPHA), title=title, index=len(table.columns) + table.columns[-1].index)
    errors = read_errors(table, absent, log10_density, has_own_errors=True)
    for column in errors.columns:
        column.refuse(
            ~((errors.below > 0) & (errors.above > 0)), "needs a positive error in dex on each side."
        )
        if abs((column.title.confidence or 0.68) - 0.68) > 0.01:
            raise table.error(f"{column.label!r} cannot be used. Give the density's errors at 1 sigma.")
    return errors


def _from_bins(selection: Selection, m_trunc: float, form: str) -> UVData:
    samples, notes = fit_samples(selection, form)
    value, err_lo, err_hi = np.transpose(
        [interval(sample.draws.log10_density(m_trunc)) for sample in samples]
    )
    floor = ERROR_FLOOR if selection.shipped else 0.0
    return UVData(
        name=selection.name,
        references=tuple(sample.reference for sample in samples),
        origins=("derived",) * len(samples),
        notes=(*notes, *(sample.note for sample in samples if sample.note)),
        z=np.array([sample.z for sample in samples]),
        m_trunc=m_trunc,
        **two_sided(value, np.maximum(err_lo, floor), np.maximum(err_hi, floor)),
    )
