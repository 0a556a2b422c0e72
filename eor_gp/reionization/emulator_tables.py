"""Simulated data that ship beside the emulator. `eor-gp tabulate` and `eor-gp train` make them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import scipy
from numpy.typing import ArrayLike

import eor_gp.data
from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within
from eor_gp.base.storage import read_arrays

from .emulator.spectra import BinnedSpectra

FOLDER = Path(eor_gp.data.__file__).parent / "emulator"
MOCK_FILE, VOLUME_FILE, HELD_OUT_FILE = "z7_mock.npz", "volume_weighting.npz", "held_out.npz"
_PER_BOX = ("brightness", "Q_HI", "Q_HI_volume", "auto", "cross", "matter")


def _position(name: str, value: float, known: Array) -> int:
    if value not in known:
        raise InputError(f"{name} must be one of {', '.join(f'{one:g}' for one in known)}, not {value:g}.")
    return known.tolist().index(value)


@dataclass(frozen=True, eq=False)
class Mock:
    """Gaussian realizations of one model in the paper's box, which the emulator has never seen."""

    parameters: dict[str, float]  # the emulator's arguments
    realizations: BinnedSpectra  # along the first axis

    @property
    def mean(self) -> BinnedSpectra:
        each = self.realizations
        return replace(each, **{name: getattr(each, name).mean(axis=0) for name in _PER_BOX})

    def covariance(self, *observables: str, bins: slice = slice(None)) -> Array:
        """The sample covariance of one box between attributes of `BinnedSpectra`, each over `bins`, end to end."""
        return np.cov(np.hstack([getattr(self.realizations, name)[:, bins] for name in observables]).T)


@cache
def load_mock(zeta: float = 15.0, folder: Path = FOLDER) -> Mock:
    """The fiducial model of Maity (2025) at zeta = 10, 15 or 20. The three share their density fields."""
    arrays, provenance = read_arrays(folder / MOCK_FILE, formats.SIMULATED_MOCK)
    state = _position("The mock's zeta", zeta, arrays["zeta"])
    boxes = BinnedSpectra(arrays["k"], arrays["k_mean"], **{name: arrays[name][state] for name in _PER_BOX})
    return Mock(provenance["model"] | {"zeta": float(zeta)}, boxes)


@cache
def load_volume_weighting(
    log10_Mmin: float = 9.0, cell: float = 2.0, folder: Path = FOLDER
) -> Callable[[ArrayLike], Array]:
    """Volume-weighted Q_HII as a function of mass-weighted Q_HII from 0 to 1, at z = 7 in the paper's cosmology.

    `cell` is 1, 2, 4 or 8 Mpc/h. log10_Mmin runs from 8 to 11, or to 10 in the smallest cells.
    """
    arrays, _ = read_arrays(folder / VOLUME_FILE, formats.VOLUME_WEIGHTING)
    curves = arrays["Q_volume"][_position("The cell size in Mpc/h", cell, arrays["cell"])]
    resolved = np.isfinite(curves).all(axis=1)
    masses = arrays["log10_Mmin"][resolved]
    require_within(f"log10_Mmin, in cells of {cell:g} Mpc/h,", log10_Mmin, masses[0], masses[-1])
    monotonic = scipy.interpolate.PchipInterpolator
    return monotonic(arrays["Q_mass"], monotonic(masses, curves[resolved])(log10_Mmin))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Simulations that an emulator was not fitted to, and its spectra at their Q_HI, along the first axis."""

    points: dict[str, Array]  # the parameters, `zeta`, `fcoll`, and `predicted_Q_HI` at that zeta
    true: BinnedSpectra
    predicted: BinnedSpectra

    def arrays(self) -> dict[str, Array]:
        parts = {"points": self.points, "true": vars(self.true), "predicted": vars(self.predicted)}
        return {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}


def load_held_out(folder: Path = FOLDER) -> HeldOut:
    parts: dict[str, dict[str, Array]] = {"points": {}, "true": {}, "predicted": {}}
    for key, array in read_arrays(folder / HELD_OUT_FILE, formats.HELD_OUT)[0].items():
        part, _, name = key.partition(".")
        parts[part][name] = array
    return HeldOut(parts["points"], BinnedSpectra(**parts["true"]), BinnedSpectra(**parts["predicted"]))
