"""Carrying a UV density from one limiting magnitude to another, along the shipped luminosity functions."""

from functools import cache

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.datasets.catalog import shipped_table
from eor_gp.datasets.names import SetName
from eor_gp.datasets.selection import Selection, shipped_rows

from .bins import FittedSample, fit_samples
from .fits import read_fits
from .luminosity_function import LuminosityFunction, conversion_error
from .quantities import VOCABULARY

_FITS = "uvlf_schechter"
_BINS = "uvlf_binned"


def truncation_step(z: float, reference: str, m_from: float, m_to: float, edition: str = "") -> float:
    """The change of log10 rho_UV at redshift `z` when its limiting magnitude goes from `m_from` to `m_to`.

    It follows the fit of the paper `reference` if that is shipped, or else those of `uv_modern`, interpolated.
    `edition` is the release whose fits those are, by default today's.
    """
    if m_from == m_to:
        return 0.0
    published = _published_fits(edition, every_paper=True)
    if (reference, z) in published:
        fits = {(reference, z): published[reference, z]}
    else:
        fits = _published_fits(edition)
    steps = [fit.log10_density(m_to) - fit.log10_density(m_from) for fit in fits.values()]
    return float(np.interp(z, [redshift for _, redshift in fits], steps))


def truncation_error(z: float, m_from: float, m_to: float, edition: str = "") -> float:
    """The error in dex that `truncation_step` adds in quadrature, from how well the shipped bins fix it."""
    return 0.0 if m_from == m_to else float(np.interp(z, *_errors_of_step(m_from, m_to, edition)))


@cache
def _published_fits(
    edition: str, *, every_paper: bool = False
) -> dict[tuple[str, float], LuminosityFunction]:
    """The shipped fits by reference and redshift: those of `uv_modern`, or of every paper."""
    if every_paper:
        rows = Selection(_FITS, shipped_table(_FITS, VOCABULARY, edition), shipped=True)
    else:
        rows = shipped_rows(SetName(_FITS, edition=edition), VOCABULARY)
    keys = zip(rows.references(), rows.redshifts().z.tolist(), strict=True)
    return dict(zip(keys, read_fits(rows.table).best(), strict=True))


@cache
def _errors_of_step(m_from: float, m_to: float, edition: str) -> tuple[Array, Array]:
    """The redshifts of the shipped bins, and the error of the step at each."""
    samples = _fitted_bins(edition)
    errors = [conversion_error(sample.draws, m_from, m_to) for sample in samples]
    return np.array([sample.z for sample in samples]), np.array(errors)


@cache
def _fitted_bins(edition: str) -> list[FittedSample]:
    samples, _ = fit_samples(shipped_rows(SetName(_BINS, edition=edition), VOCABULARY), "schechter")
    return samples
