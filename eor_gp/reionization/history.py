"""Reionization histories and what follows from them: x_e, the optical depth, midpoint and duration."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import C_KM_S, MPC_CM, SIGMA_THOMSON, Z_MAX, Background, hubble_interpolator

from .curves import Curves

Z_START = 30.0
HISTORY_PARAMETERS = ("tau_reio", "z_reio", "delta_z", "z_end")  # attributes of a History
_STEP = 1 / 12
_Z = np.linspace(0, Z_MAX, round(Z_MAX / _STEP) + 1)
_TO_HUBBLE = hubble_interpolator(_Z)


def doubly_ionized_helium(z: ArrayLike) -> Array:
    """The fraction of helium that has lost its second electron: CLASS's tanh at z = 3.5."""
    return (1 + np.tanh(np.subtract(3.5, z) / 0.5)) / 2


def electron_terms(z: ArrayLike, background: Background) -> tuple[Array, Array]:
    """(base, gain) such that x_e = base + gain Q. Helium is singly ionized along with hydrogen."""
    floor, f_He = background.residual_electrons(z), background.f_He[:, None]
    return floor + f_He * doubly_ionized_helium(z), 1 + f_He - floor


@lru_cache(maxsize=2)
def _opacities(background: Background) -> tuple[Array, Array, Array]:
    """d tau / dz on _Z (Mukherjee, Dey & Pal 2024, Eq. 4): per unit x_e, at Q = 0, and per unit Q."""
    thomson = C_KM_S * MPC_CM * SIGMA_THOMSON * background.n_H[:, None]
    opacity = thomson * (1 + _Z) ** 2 * np.exp(-background.ln_hubble @ _TO_HUBBLE)
    base, gain = electron_terms(_Z, background)
    return opacity, opacity * base, opacity * gain


@lru_cache(maxsize=2)
def _neutral_depth(background: Background, top: float) -> Array:
    return Curves.through(np.array([[0, top]]), np.ones((1, 2))).integral(_opacities(background)[1], _STEP)


@dataclass(frozen=True, eq=False)
class History:
    """A batch of histories. Results have a leading sample axis, of length 1 if all samples agree."""

    ionized: Curves  # mass-weighted Q
    background: Background
    electrons: Curves | None = None  # x_e, where that was given rather than Q

    def __len__(self) -> int:
        return max(len(self.ionized), len(self.background.h))

    def finite(self) -> Mask:
        """Which samples are possible: (samples,)."""
        return np.isfinite(self.ionized.cubics[:, 0, 0])

    def Q(self, z: ArrayLike) -> Array:
        """The mass-weighted ionized fraction of hydrogen."""
        return self.ionized.at(z)

    def xe(self, z: ArrayLike) -> Array:
        """Free electrons per hydrogen nucleus."""
        if self.electrons is not None:
            return np.maximum(self.electrons.at(z), self.background.residual_electrons(z))
        base, gain = electron_terms(z, self.background)
        return base + gain * self.Q(z)

    @cached_property
    def z_top(self) -> float:
        """Where the optical depth stops: z = 30, or higher for a table that is ionized there."""
        return float(np.fmax(Z_START, self.ionized.edges[0, -1]))

    @cached_property
    def tau_reio(self) -> Array:
        per_electron, _, per_Q = _opacities(self.background)
        if self.electrons is not None:
            return self.electrons.integral(per_electron, _STEP)
        return _neutral_depth(self.background, self.z_top) + self.ionized.integral(per_Q, _STEP)

    @cached_property
    def z_reio(self) -> Array:
        """When Q last passed 0.5."""
        return self.ionized.crossing(0.5)

    @cached_property
    def delta_z(self) -> Array:
        """From Q = 0.1 to Q = 0.9."""
        return self.ionized.crossing(0.1) - self.ionized.crossing(0.9)

    @cached_property
    def z_end(self) -> Array:
        """When Q last passed 0.99."""
        return self.ionized.crossing(0.99)

    def class_table(self, sample: int) -> dict[str, str | Array]:
        """One history as the patched CLASS takes it, fine enough to be joined by straight lines."""
        name, curves = ("Q", self.ionized) if self.electrons is None else ("xe", self.electrons)
        row = min(sample, len(curves) - 1)
        curve = curves[row : row + 1]
        z = curve.edges[0]
        if np.abs(curve.cubics[..., 2:]).max() > 1e-12:
            z = np.unique(np.linspace(z[:-1], z[1:], 9).round(10))
        return {"reio_parametrization": "reio_table", "reio_table_z": z, f"reio_table_{name}": curve.at(z)[0]}

    @classmethod
    def tanh(cls, z_reio: Array, width: Array, background: Background) -> Self:
        """CLASS's step in (1 + z)^1.5, cut at z = 30."""
        z_reio, width = (column[:, None] for column in np.broadcast_arrays(z_reio, width))
        width = np.where((width > 0) & (z_reio >= 0) & (z_reio < Z_START), width, np.nan)
        centre, scale = (1 + z_reio) ** 1.5, 1.5 * width * (1 + z_reio) ** 0.5
        z = np.clip(centre + scale * np.linspace(-9, 9, 73), 1, (1 + Z_START) ** 1.5) ** (2 / 3) - 1
        z = np.hstack([0 * z_reio, np.minimum(z, Z_START)])
        step = np.tanh((centre - (1 + z) ** 1.5) / scale)
        slopes = -0.75 * (1 - step**2) * np.sqrt(1 + z) / scale
        slopes[:, :2] = np.where(z[:, 1:2] > 0, 0, slopes[:, :2])
        return cls(Curves.through(z, (1 + step) / 2, slopes), background)
