"""Tables of UV luminosity functions: fitted parameters, or bins, which are fitted here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.datasets.catalog import Selection
from eor_gp.datasets.columns import LOG, Reading, error_titles, read_values, reduced, refuse_other_errors
from eor_gp.datasets.tables.cells import squeeze
from eor_gp.datasets.tables.table import REDSHIFT, Table

from .luminosity_function import LuminosityFunction, fit_bins, split_normal_draws

DENSITY = rf"{LOG}(rho|(uv)?(luminosity)?density|uvld)(uv|1500)?(ergs1?hz1?c?mpc3)?"
PHI = rf"{LOG}(phi|numberdensity)(uv|muv|m)?"
ALPHA = r"alpha|faintendslope"
MAX_SAMPLES = 100
MIN_DETECTIONS = 3
_MAGNITUDE = r"m(uv|1500|1600|ab)?|(abs(olute)?)?mag(nitude)?(uv)?"
_PHI_STAR, _M_STAR, _BETA = rf"{LOG}phistar", r"m(uv)?star(uv)?", r"beta|brightendslope"
_FORM = r"form|function"
_FORMS = {"schechter": False, "dpl": True, "doublepowerlaw": True}
_PARAMETERS = (_PHI_STAR, _M_STAR, ALPHA, _BETA)
LF_TITLES = [PHI, _MAGNITUDE, _FORM, *_PARAMETERS, *error_titles("|".join((PHI, *_PARAMETERS)), bare=False)]


def _parameters(table: Table) -> Iterator[tuple[Array, Array, Array]]:
    """Each row's log10 phi_star, M_star, alpha and any beta, with errors below and above (0 if fixed)."""
    double = np.array([bool(cell) for cell in table.texts(_BETA)])
    if forms := table.find(_FORM):
        forms.refuse([squeeze(cell) not in _FORMS for cell in forms.cells], "must be schechter or dpl.")
        stated = np.array([_FORMS[squeeze(cell)] for cell in forms.cells])
        forms.refuse(stated != double, "does not match the row: dpl needs a beta, and schechter has none.")

    def read(rows: Table, pattern: str, title: str) -> Reading:
        reading = read_values(rows, rows.need(pattern, title), pattern, bare=False)
        reading.column.refuse(reading.bound != 0, "is a limit, but a fit needs a value.")
        one_sided = np.isnan(reading.err_lo) != np.isnan(reading.err_hi)
        reading.column.refuse(one_sided, "has an error on one side only.")
        return reading

    unit = (
        "is not a density per Mpc^3. State a factor in the title, as in phi_star [1e-3], "
        "or title it log10_phi_star."
    )
    columns = [
        read(table, _PHI_STAR, "phi_star").in_log10().within(-12, -1, unit),
        read(table, _M_STAR, "M_star").within(-25, -15, "is outside -25 to -15."),
        read(table, ALPHA, "alpha").within(-4, 0, "is outside -4 to 0."),
    ]
    parts = np.full((3, len(table), 4), np.nan)
    parts[:, :, :3] = np.transpose([reading.at_one_sigma() for reading in columns], (1, 2, 0))
    if double.any():
        parts[:, double, 3] = (
            read(table.select(double), _BETA, "beta").within(-10, -2, "is outside -10 to -2.").at_one_sigma()
        )
    for row, size in enumerate(3 + double):
        values, err_lo, err_hi = np.nan_to_num(parts[:, row, :size])
        yield values, err_lo, err_hi


def read_fits(table: Table) -> list[LuminosityFunction]:
    return [LuminosityFunction(*values) for values, _, _ in _parameters(table)]


def scattered_fits(table: Table) -> Iterator[LuminosityFunction]:
    """For each row, draws of the function with its parameters scattered independently by their errors."""
    known = [*LF_TITLES, *error_titles(REDSHIFT, bare=False)]
    refuse_other_errors(
        table, known, "Title errors after their parameter: alpha_err, or alpha_err_lo and alpha_err_hi."
    )
    for row, (values, err_lo, err_hi) in enumerate(_parameters(table)):
        if not (err_lo.any() and err_hi.any()) or max(*err_lo, *err_hi) > 5:
            raise table.need(ALPHA, "alpha").error(
                row,
                "is in a row without usable errors. Give those of the parameters (phi_star_err, M_star_err, "
                "alpha_err), or that of the density at M=-17 in dex (rho_err).",
            )
        yield LuminosityFunction(*split_normal_draws(values, err_lo, err_hi))


class Sample(NamedTuple):
    """Posterior draws of one paper's luminosity function at one redshift. `note` reports a poor fit."""

    z: float
    reference: str
    draws: LuminosityFunction
    note: str


def fit_samples(selection: Selection, form: str) -> list[Sample]:
    """Fit the bins of each reference and redshift."""
    table = selection.table
    magnitude = table.need(_MAGNITUDE, "the absolute magnitude (M_UV)")
    magnitudes = magnitude.between(-26, -8, "Magnitudes are absolute, in the AB system.")
    column = table.need(PHI, "phi")
    reading = read_values(table, column, PHI).in_linear()
    reading.within(
        0, 100, "is not a number per magnitude and Mpc^3. Title it log10_phi, or state a factor: phi [1e-6]."
    )
    rows = reduced(reading, edges=(0.0, np.inf))
    centre, sigma_lo, sigma_hi = rows["centre"], rows["sigma_lo"], rows["sigma_hi"]
    keys = list(zip(selection.redshifts().tolist(), selection.references(), strict=True))
    groups = {key: np.flatnonzero([other == key for other in keys]) for key in dict.fromkeys(keys)}
    if len(groups) > MAX_SAMPLES:
        raise table.error(f"{len(groups)} luminosity functions, but the limit is {MAX_SAMPLES}.")

    samples = []
    for (z, reference), bins in sorted(groups.items()):
        bins = bins[np.argsort(magnitudes[bins], kind="stable")]
        if (repeats := bins[1:][np.diff(magnitudes[bins]) == 0]).size:
            raise magnitude.error(
                repeats[0], f"comes twice at z={z:g}. Tell samples apart in a column titled reference."
            )
        detections = np.sum((reading.bound[bins] == 0) & (reading.value[bins] > 0))
        if detections < MIN_DETECTIONS:
            why = (
                f"is one of too few bins at z={z:g}: a fit needs {MIN_DETECTIONS} detections with "
                "one z and reference."
            )
            raise column.error(bins[0], why)
        try:
            fit = fit_bins(magnitudes[bins], centre[bins], sigma_lo[bins], sigma_hi[bins], form)
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            raise column.error(bins[0], f"starts bins at z={z:g} that no {form} function fits.") from error
        if not -8 < np.median(fit.draws.log10_density(-17.0)) - 26 < 2:
            raise column.error(
                bins[0], "gives a density far from 1e26 erg/s/Hz/Mpc^3. State a factor: phi [1e-6]."
            )
        freedom = max(len(bins) - fit.parameters, 1)
        poor = fit.chi2 > freedom + 4 * np.sqrt(2 * freedom)
        note = f"The {form} function fits z={z:g} poorly: chi2 = {fit.chi2:.1f} for {len(bins)} bins."
        samples.append(Sample(z, reference, fit.draws, note if poor else ""))
    return samples
