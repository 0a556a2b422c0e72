"""UV luminosity functions in bins of magnitude, and the functions fitted to them."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.catalog import shipped_sets
from eor_gp.datasets.measurements import Series, constraints
from eor_gp.datasets.selection import Selection, load_series
from eor_gp.datasets.sources import Source
from eor_gp.datasets.tables.quantities import Quantity
from eor_gp.datasets.tables.values import read_values

from .luminosity_function import LuminosityFunction, fit_bins
from .quantities import HUBBLE, MAGNITUDE, MATTER, PHI, TRUNCATION, USUAL_TRUNCATION, VOCABULARY, WIDTH

SHIPPED_BINS = ("uvlf_modern", "uvlf_binned")
MAX_SAMPLES = 100
MIN_DETECTIONS = 3
_MAGNITUDE_RANGE = (-26, -8)
_MAX_PHI = 100  # per magnitude and Mpc^3
_LOG10_DENSITY_RANGE = (18, 28)  # of a fit
_OPTIONAL_RANGES = {WIDTH: (0.01, 5.0), HUBBLE: (50.0, 100.0), MATTER: (0.2, 1.0)}


@dataclass(frozen=True, eq=False, kw_only=True)
class BinnedLuminosityFunction(Series):
    """The number of galaxies per magnitude and comoving Mpc^3, one bin to a row. Rows may be upper limits.

    Attributes:
        magnitude: The absolute AB magnitude at the centre of each bin.
        width: Its full width in magnitudes, or NaN if the table gives none.
        H0: The Hubble constant that its paper assumed, in km/s/Mpc, or NaN likewise.
        Omega_m: The matter density of that flat cosmology, or NaN likewise.
    """

    title: ClassVar[str] = "phi"

    magnitude: Array
    width: Array
    H0: Array
    Omega_m: Array

    def samples(self) -> dict[tuple[float, str], NDArray[np.intp]]:
        """The rows of each redshift and reference, from bright to faint. Keys are in rising redshift."""
        rows: dict[tuple[float, str], list[int]] = {}
        for row in np.argsort(self.magnitude, kind="stable").tolist():
            rows.setdefault((float(self.z[row]), self.references[row]), []).append(row)
        return {key: np.array(rows[key]) for key in sorted(rows)}

    def with_widths(self) -> Self:
        """The same bins. If they have no widths, each reaches halfway to its nearest neighbour, with a note.

        Raises:
            InputError: If a bin has neither a width nor a neighbour.
        """
        if np.isfinite(self.width).all():
            return self
        width = np.empty(len(self))
        for (z, _), rows in self.samples().items():
            if len(rows) == 1:
                raise InputError(
                    f"{self.name}: the only bin at z={z:g} has no width. Add a column titled width."
                )
            gaps = np.diff(self.magnitude[rows], prepend=-np.inf, append=np.inf)
            width[rows] = np.minimum(gaps[:-1], gaps[1:])
        note = f"{self.name}: there is no column width, so each bin is as wide as the step to its nearest neighbour."
        return replace(self, width=width, notes=(*self.notes, note))

    def as_columns(self) -> dict[str, ArrayLike]:
        """The columns of a table that reads back to these bins, by title."""
        optional = {WIDTH.name: self.width, HUBBLE.name: self.H0, MATTER.name: self.Omega_m}
        given = {title: column for title, column in optional.items() if np.isfinite(column).all()}
        return {"z": self.z, "M_UV": self.magnitude, **super().as_columns(), **given}


def load_uv_bins(source: Source = "uvlf_binned") -> BinnedLuminosityFunction:
    """Load binned luminosity functions as they are, without a fit.

    Args:
        source: The shipped bins, one paper of them such as `uvlf_binned:Oesch2018`, or a table of z, M_UV
            and phi or log10_phi with errors.

    Raises:
        InputError: If the name is unknown, or the table is damaged, ambiguous or holds no bins.

    Example:
        >>> [z for z, reference in load_uv_bins("uvlf_binned:Oesch2018").samples()]
        [10.2]
    """
    sets = shipped_sets("uv")
    name = sets.resolve(source)
    if name and name.stem not in SHIPPED_BINS:
        raise InputError(
            f"{name.stem} holds no bins. The shipped sets that do are {' and '.join(SHIPPED_BINS)}."
        )
    return load_series(source, sets, VOCABULARY, _read_unfitted)


def _read_unfitted(selection: Selection) -> BinnedLuminosityFunction:
    """`read_bins`, for bins whose widths and cosmology will count: a column that may give those is not skipped."""
    table = selection.table
    bins = read_bins(selection)
    for column in table.others([table.need(MAGNITUDE), *map(table.find, _OPTIONAL_RANGES)]):
        if column.title.quantity is MAGNITUDE and np.isnan(bins.width).all():
            raise table.error(
                f"{column.label!r} may tell the bins' widths, but is not read. Give each bin's full width in a "
                "column titled width."
            )
        if column.title.text.strip("$ ") == "h" and np.isnan(bins.H0).all():
            raise table.error("'h' is not read. Give the paper's H0 in km/s/Mpc, in a column titled H0.")
    return bins


def read_bins(selection: Selection) -> BinnedLuminosityFunction:
    """The bins in the rows of a table. See `load_uv_bins`."""
    table = selection.table
    axis = table.need(MAGNITUDE, "the absolute magnitude (M_UV)")
    magnitude, notes = axis.positions()
    axis.require_between(magnitude, *_MAGNITUDE_RANGE, "Magnitudes are absolute, in the AB system.")
    reading = read_values(table, table.need(PHI)).in_linear()
    reading.within(
        0,
        _MAX_PHI,
        "is not a number per magnitude and Mpc^3. Title it log10_phi, or state a factor: phi [1e-6].",
    )
    redshifts = selection.redshifts()
    optional = {quantity: table.find(quantity) for quantity in _OPTIONAL_RANGES}

    def stated(quantity: Quantity) -> Array:
        column = optional[quantity]
        return column.between(*_OPTIONAL_RANGES[quantity]) if column else np.full(len(table), np.nan)

    used = [axis, table.labelling(TRUNCATION), *optional.values()]
    bins = BinnedLuminosityFunction(
        z=redshifts.z,
        magnitude=magnitude,
        width=stated(WIDTH),
        H0=stated(HUBBLE),
        Omega_m=stated(MATTER),
        **constraints(reading, edges=(0.0, np.inf)),
        **selection.labels(reading, redshifts, used=used, notes=notes),
    )
    for (z, _), rows in bins.samples().items():
        repeats = rows[1:][np.diff(magnitude[rows]) == 0]
        if repeats.size:
            raise axis.error(
                repeats[0], f"comes twice at z={z:g}. Tell samples apart in a column titled reference."
            )
    return bins


class FittedSample(NamedTuple):
    """The fit to one paper's bins at one redshift.

    Attributes:
        z: The redshift.
        reference: The paper.
        draws: Equally weighted draws of the function from its posterior.
        note: A remark if the fit is poor, or "".
    """

    z: float
    reference: str
    draws: LuminosityFunction
    note: str


def fit_samples(selection: Selection, form: str) -> tuple[list[FittedSample], tuple[str, ...]]:
    """Read a table of bins, and fit those of each redshift and reference.

    Args:
        selection: The table's rows.
        form: "schechter" or "dpl".

    Returns:
        The fits in rising redshift, and the table's notes.

    Raises:
        InputError: If a sample has too few detections, or no such function fits it.
    """
    bins = read_bins(selection)
    column = selection.table.need(PHI)
    samples = bins.samples()
    if len(samples) > MAX_SAMPLES:
        raise selection.table.error(f"{len(samples)} luminosity functions, but the limit is {MAX_SAMPLES}.")

    fitted = []
    for (z, reference), rows in samples.items():
        sample = bins.select(rows)
        if np.sum((sample.kind == "measurement") & (sample.value > 0)) < MIN_DETECTIONS:
            raise column.error(
                rows[0],
                f"is one of too few bins at z={z:g}: a fit needs {MIN_DETECTIONS} detections with one z and "
                "reference.",
            )
        try:
            fit = fit_bins(sample.magnitude, sample.centre, sample.sigma_lo, sample.sigma_hi, form)
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            raise column.error(rows[0], f"starts bins at z={z:g} that no {form} function fits.") from error
        log10_density = np.median(fit.draws.log10_density(USUAL_TRUNCATION))
        if not _LOG10_DENSITY_RANGE[0] < log10_density < _LOG10_DENSITY_RANGE[1]:
            raise column.error(
                rows[0], "gives a density far from 1e26 erg/s/Hz/Mpc^3. State a factor: phi [1e-6]."
            )

        freedom = max(len(rows) - fit.parameters, 1)
        is_poor = fit.chi2 > freedom + 4 * np.sqrt(2 * freedom)
        note = f"The {form} function fits z={z:g} poorly: chi2 = {fit.chi2:.1f} for {len(rows)} bins."
        fitted.append(FittedSample(z, reference, fit.draws, note if is_poor else ""))
    return fitted, bins.notes
