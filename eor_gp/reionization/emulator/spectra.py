"""Spectra of the neutral hydrogen field, as the simulation measures them and the emulator predicts them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array

BINS = 10
PAPER_BINS = slice(3, 9)  # the six bins of Maity (2025), from 0.105 to 0.842 h/Mpc in its box


def _ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, and zero where there is nothing to divide by."""
    return top / np.where(bottom == 0, np.inf, bottom)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Spectra of x_HI (1 + delta) and delta in (Mpc/h)^3, with the bins along the last axis.

    Each is the plain average over a bin's modes, so it belongs to `k_mean`. It includes the cloud-in-cell
    window of the grid, and is in real space. The paper's observables multiply it by the cube of `k`.
    """

    k: Array  # geometric centres of the bins, h/Mpc
    k_mean: Array  # mean of |k| over each bin's modes, h/Mpc
    brightness: Array  # of neutral gas at mean density, mK
    Q_HI: Array  # mass-weighted
    Q_HI_volume: Array
    auto: Array
    cross: Array  # signed: positive while the gas is nearly neutral
    matter: Array

    @staticmethod
    def among(arrays: Mapping[str, Any]) -> "Spectra":
        return Spectra(**{field.name: arrays[field.name] for field in fields(Spectra)})

    @property
    def _per_log_k(self) -> Array:
        return self.k**3 / (2 * math.pi**2)

    @property
    def delta2_21(self) -> Array:
        """<T_b>^2 Delta^2_21, in mK^2."""
        return np.square(self.brightness)[..., None] * self._per_log_k * self.auto

    @property
    def delta2_cross(self) -> Array:
        """Delta^2 of T_b / <T_b> with delta, signed. Zero when no neutral gas is left."""
        return _ratio(self._per_log_k * self.cross, np.asarray(self.Q_HI)[..., None])

    @property
    def delta2_matter(self) -> Array:
        return self._per_log_k * self.matter

    @property
    def bias2(self) -> Array:
        """The paper's b^2, Eq. 5: |P_21xd / P_dd|, which is not a square. Zero when no neutral gas is left."""
        return np.abs(_ratio(self.cross, self.matter * np.asarray(self.Q_HI)[..., None]))

    def summary(self) -> dict[str, Any]:
        """The paper's observables in its six bins, and under `all_bins` the spectra in all ten."""
        observables = ("k", "delta2_21", "delta2_cross", "bias2")
        return {
            "Q_HI": self.Q_HI,
            "Q_HI_volume": self.Q_HI_volume,
            "mean_Tb": self.brightness * self.Q_HI,
            **{name: getattr(self, name)[..., PAPER_BINS] for name in observables},
            "all_bins": {name: getattr(self, name) for name in ("k", "k_mean", "auto", "cross", "matter")},
        }
