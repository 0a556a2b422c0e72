"""eor_uvlf: UV luminosity functions in bins of magnitude."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.datasets.uv.bins import BinnedLuminosityFunction, load_uv_bins
from eor_gp.theory.luminosity import LuminosityFunction, Survey
from eor_gp.theory.prediction import Prediction

from .measured import Measured
from .overlap import UV_GALAXIES

DEFAULT_BINS = "uvlf_modern"
Z_MIN = 2.0  # later, star formation no longer follows the growth of haloes
USUAL_H0 = 70.0  # km/s/Mpc. Nearly all papers take this, with the next.
USUAL_OMEGA_M = 0.3


@dataclass(kw_only=True, eq=False)
class UVLuminosityFunction(Measured[BinnedLuminosityFunction]):
    """Numbers of galaxies per magnitude and Mpc^3, against the `halo` model as each paper would see it.

    It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, or the path of a table of bins.
        error_floor: No error is less than this share of its bin's value. It stands for cosmic variance.
        observable: The model's bins. It is no option.
    """

    name = "eor_uvlf"
    column = "phi"

    dataset: str = DEFAULT_BINS
    error_floor: float = 0.2

    def __post_init__(self) -> None:
        self.require(0 <= self.error_floor <= 1, "error_floor", "a share from 0 to 1")
        super().__post_init__()
        data = self.data
        self.observable = LuminosityFunction(
            surveys=tuple(map(Survey, data.z.tolist(), data.H0.tolist(), data.Omega_m.tolist())),
            magnitudes=tuple(data.magnitude.tolist()),
            widths=tuple(data.width.tolist()),
        )

    def load(self) -> BinnedLuminosityFunction:
        """The bins of `dataset`, each with a width, a cosmology, and errors that reach the floor."""
        bins = load_uv_bins(self.dataset)
        if bins.z.min() < Z_MIN:
            raise InputError(
                f"{bins.name} has bins at z = {bins.z.min():g}, but the model's galaxies hold only from "
                f"z = {Z_MIN:g}. Remove those rows, or give them 0 in a column titled use."
            )
        return self._floored(_with_cosmology(bins.with_widths()))

    @property
    def needs(self) -> Needs:
        """The model's luminosity functions."""
        return Needs(observables=(self.observable,))

    @property
    def uses(self) -> frozenset[str]:
        """The surveys of galaxies."""
        return frozenset({UV_GALAXIES})

    def model(self, prediction: Prediction) -> Array:
        """The mean of phi over each bin, per magnitude and Mpc^3 in its paper's cosmology: (samples, rows)."""
        return prediction.of(self.observable)

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        """Centre each row on the model. As in a real table, no value is negative and the floor holds."""
        super().simulate(prediction, nuisance, rng)
        values = np.maximum(self.data.value, 0.0)
        self.data = self._floored(replace(self.data, value=values, centre=values))

    def table(self) -> dict[str, ArrayLike]:
        """The columns that `write` saves, with each bin's place and cosmology, and its paper to tell samples apart."""
        data = self.require_data(self.data)
        places = {"z": data.z, "M_UV": data.magnitude, "width": data.width}
        return {
            **places,
            **super().table(),
            "H0": data.H0,
            "Omega_m": data.Omega_m,
            "reference": data.references,
        }

    def _floored(self, bins: BinnedLuminosityFunction) -> BinnedLuminosityFunction:
        floor = self.error_floor * bins.value
        return replace(
            bins,
            err_lo=np.maximum(bins.err_lo, floor),
            err_hi=np.maximum(bins.err_hi, floor),
            sigma_lo=np.maximum(bins.sigma_lo, floor),
            sigma_hi=np.maximum(bins.sigma_hi, floor),
        )


def _with_cosmology(bins: BinnedLuminosityFunction) -> BinnedLuminosityFunction:
    """The bins with the usual cosmology, and a note of that, where their table states none."""
    usual = {"H0": USUAL_H0, "Omega_m": USUAL_OMEGA_M}
    notes = [
        f"{bins.name}: there is no column {name}, so the paper is taken to assume {name} = {value:g}."
        for name, value in usual.items()
        if np.isnan(getattr(bins, name)).all()
    ]
    return replace(
        bins,
        H0=np.nan_to_num(bins.H0, nan=USUAL_H0),
        Omega_m=np.nan_to_num(bins.Omega_m, nan=USUAL_OMEGA_M),
        notes=(*bins.notes, *notes),
    )
