"""UV luminosity densities at one truncation, from tables of densities, of fitted functions or of bins."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.catalog import Selection, is_file, match_name, open_source, shipped_table
from eor_gp.datasets.columns import error_titles, read_errors, read_values, reduced
from eor_gp.datasets.measurements import Series
from eor_gp.datasets.text import Source

from .luminosity_function import FORMS, LuminosityFunction, conversion_error, interval
from .luminosity_tables import ALPHA, DENSITY, LF_TITLES, PHI, fit_samples, read_fits, scattered_fits

USUAL_TRUNCATION = -17.0
TRUNCATIONS = (-20.0, -8.0)
ERROR_FLOOR = 0.06  # dex, on densities derived from the shipped bins, which leave out cosmic variance
UV_TABLES = ("uv17_a", "uv17_b", "uv_jwst", "uvlf_schechter", "uvlf_binned")
# Hubble's densities below Z_JOIN, and one JWST paper above, so that no galaxy is counted twice.
Z_JOIN = 8.5
UV_COMBINATIONS = {
    "uv_modern": "Donnan2024",
    "uv_adams23": "Adams2023",
    "uv_bouwens23a": "Bouwens2023a",
    "uv_bouwens23b": "Bouwens2023b",
    "uv_finkelstein24": "Finkelstein2024",
    "uv_harikane23": "Harikane2023",
    "uv_mcleod24": "McLeod2024",
    "uv_perezgonzalez23": "PerezGonzalez2023",
    "uv_willott23": "Willott2023",
}
UV_SETS = (*UV_COMBINATIONS, *UV_TABLES)

_TRUNCATION = r"m(uv)?(trunc(ation)?|lim(it)?|cut|max|faint)|truncation"
_TITLES = [DENSITY, _TRUNCATION, *error_titles(DENSITY), *LF_TITLES]
_RANGE = (20.0, 29.0)  # log10 rho_UV


@dataclass(frozen=True, eq=False, kw_only=True)
class UVData(Series):
    """log10 rho_UV (erg/s/Hz/Mpc^3) down to `m_trunc`, with 1 sigma errors. No row is a limit."""

    m_trunc: float


def load_uv(source: Source, m_trunc: float | None = None, *, form: str = "schechter") -> UVData:
    """The densities of a shipped set or a file, down to `m_trunc`: by default the table's own, or else -17.

    `form` is the function fitted to a binned luminosity function: "schechter" or "dpl".
    """
    if m_trunc is not None and not TRUNCATIONS[0] <= m_trunc <= TRUNCATIONS[1]:
        raise InputError(f"M_trunc = {m_trunc:g} is outside {TRUNCATIONS[0]:g} to {TRUNCATIONS[1]:g}.")
    form = match_name(form, FORMS, "form of luminosity function")
    target = USUAL_TRUNCATION if m_trunc is None else float(m_trunc)
    if not is_file(source, UV_SETS):
        stem, colon, paper = str(source).partition(":")
        stem = match_name(stem, UV_SETS, "UV data set or file")
        if stem in UV_COMBINATIONS:
            if colon:
                raise InputError(
                    f"{stem} is no single table. Take one paper from a table, as in uv_jwst:Donnan2024."
                )
            hubble, webb = (
                load_uv(part, target) for part in ("uv17_b:Bouwens2021", f"uv_jwst:{UV_COMBINATIONS[stem]}")
            )
            return replace(hubble.select(hubble.z < Z_JOIN).joined(webb.select(webb.z > Z_JOIN)), name=stem)
        source = stem + colon + paper
    selection = open_source(source, UV_TABLES, _TITLES, "UV table")
    if not selection.table.find(DENSITY):
        if selection.table.find(ALPHA):
            return _from_fits(selection, target)
        if selection.table.find(PHI):
            return _from_bins(selection, target, form)
    return _from_densities(selection, m_trunc)


def _from_densities(selection: Selection, m_trunc: float | None) -> UVData:
    table = selection.table
    column = table.need(
        DENSITY, "the UV density (log10_rho), bins (M_UV, phi) or fits (M_star, phi_star, alpha)"
    )
    reading = read_values(table, column, DENSITY)
    column.refuse(reading.bound != 0, "is a limit, and UV densities must be measurements. Leave the row out.")
    advice = (
        "is not near 1e26 erg/s/Hz/Mpc^3. Title logarithms log10_rho, and linear values rho or rho [1e26]."
    )
    rows = reduced(reading.in_log10().within(*_RANGE, advice))
    column.refuse(np.maximum(rows["sigma_lo"], rows["sigma_hi"]) > 5, "has an error of over 5 dex.")

    notes = []
    if stated := table.find(_TRUNCATION):
        own = stated.between(*TRUNCATIONS)
    elif m_trunc in (None, USUAL_TRUNCATION):
        own = np.full(len(table), USUAL_TRUNCATION)
        notes.append(f"{selection.name} has no column M_trunc, so it is taken to reach {USUAL_TRUNCATION:g}.")
    else:
        raise table.error(
            f"add a column M_trunc with the table's own truncation, to be converted to {m_trunc:g}."
        )
    if stated and m_trunc is None:
        stated.refuse(
            own != own[0], f"differs from the first row's {own[0]:g}. Give --m-trunc to convert all to one."
        )
    target = float(own[0] if m_trunc is None else m_trunc)

    z, labels = selection.redshifts(), selection.labels()
    shift, extra = np.array(
        [_conversion(*row, target) for row in zip(z, labels["references"], own, strict=True)]
    ).T
    if np.any(own != target):
        labels["origins"] = tuple(np.where(own == target, labels["origins"], "derived").tolist())
        notes.append(f"Densities were carried to M_trunc={target:g} along published luminosity functions.")
    errors = np.hypot(rows["sigma_lo"], extra), np.hypot(rows["sigma_hi"], extra)
    return UVData.measured(rows["value"] + shift, *errors, z=z, m_trunc=target, notes=tuple(notes), **labels)


def _from_fits(selection: Selection, m_trunc: float) -> UVData:
    table, z = selection.table, selection.redshifts()
    value = np.array([fit.log10_density(m_trunc) for fit in read_fits(table)])
    why = "and its row give a density far from 1e26 erg/s/Hz/Mpc^3. Is phi_star per Mpc^3?"
    table.need(ALPHA, "alpha").refuse((value < _RANGE[0]) | (value > _RANGE[1]), why)
    in_dex = replace(table.need(ALPHA, "alpha"), title="log10_rho")
    err_lo, err_hi, given = read_errors(table, in_dex, error_titles(DENSITY, bare=False))
    notes: tuple[str, ...] = ()
    if given:
        given[0].refuse(~((err_lo > 0) & (err_hi > 0)), "needs a positive error in dex on each side.")
        extra = [_extrapolation_error(redshift, USUAL_TRUNCATION, m_trunc) for redshift in z]
        err_lo, err_hi = np.hypot(err_lo, extra), np.hypot(err_hi, extra)
    else:
        _, err_lo, err_hi = np.array(
            [interval(draws.log10_density(m_trunc)) for draws in scattered_fits(table)]
        ).T
        notes = (
            f"The parameters in {selection.name} are taken as fixed where they have no error, and otherwise "
            "as independent, which usually overstates the density's error.",
        )
    labels = selection.labels() | {"origins": ("derived",) * len(z)}
    return UVData.measured(value, err_lo, err_hi, z=z, m_trunc=m_trunc, notes=notes, **labels)


def _from_bins(selection: Selection, m_trunc: float, form: str) -> UVData:
    samples = fit_samples(selection, form)
    value, *errors = np.array([interval(sample.draws.log10_density(m_trunc)) for sample in samples]).T
    return UVData.measured(
        value,
        *np.maximum(errors, ERROR_FLOOR * selection.shipped),
        z=np.array([sample.z for sample in samples]),
        m_trunc=m_trunc,
        name=selection.name,
        references=tuple(sample.reference for sample in samples),
        origins=("derived",) * len(samples),
        notes=tuple(sample.note for sample in samples if sample.note),
    )


def _conversion(z: float, reference: str, m_from: float, m_to: float) -> tuple[float, float]:
    """The step in log10 rho between truncations, and its error.

    The step follows the paper's own fit if that is shipped, or else those of `uv_modern`, interpolated in z.
    """
    if m_from == m_to:
        return 0.0, 0.0
    fits, usual = _published_fits()
    keys = [(reference, z)] if (reference, z) in fits else usual
    steps = [fits[key].log10_density(m_to) - fits[key].log10_density(m_from) for key in keys]
    return float(np.interp(z, [key[1] for key in keys], steps)), _extrapolation_error(z, m_from, m_to)


@cache
def _published_fits() -> tuple[dict[tuple[str, float], LuminosityFunction], list[tuple[str, float]]]:
    """Every shipped fit by reference and redshift, and the keys of those in use."""
    every = Selection("uvlf_schechter", shipped_table("uvlf_schechter", _TITLES), True)
    keys = list(zip(every.references(), every.redshifts().tolist(), strict=True))
    used = [key for key, use in zip(keys, every.table.texts("use"), strict=True) if use == "1"]
    return dict(zip(keys, read_fits(every.table), strict=True)), used


def _extrapolation_error(z: float, m_from: float, m_to: float) -> float:
    return 0.0 if m_from == m_to else float(np.interp(z, *_extrapolation_errors(m_from, m_to)))


@cache
def _extrapolation_errors(m_from: float, m_to: float) -> tuple[Array, Array]:
    """Redshifts, and how well the shipped bins at each fix the step between two truncations."""
    draws = _shipped_draws()
    return np.array(list(draws)), np.array([conversion_error(each, m_from, m_to) for each in draws.values()])


@cache
def _shipped_draws() -> dict[float, LuminosityFunction]:
    bins = open_source("uvlf_binned", UV_TABLES, _TITLES, "UV table")
    return {sample.z: sample.draws for sample in fit_samples(bins, "schechter")}
