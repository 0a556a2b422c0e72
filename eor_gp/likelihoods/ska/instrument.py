"""An interferometer's survey of the 21 cm line: its noise, its resolution and the modes that it measures."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, FIDUCIAL, NU_21, Background, analytic_background
from eor_gp.reionization.signal import sky_temperature

# Stations of SKA-Low within 500 m of its centre, counted from the SKAO's layouts.
CORE_STATIONS = {"AA4": 217, "AA*": 192}
_K_STEP = 0.03  # 1/Mpc
_FWHM = np.sqrt(8 * np.log(2))  # of a Gaussian, in standard deviations


@cache
def reference_background() -> Background:
    """The cosmology in which angles and frequencies are turned into wavenumbers."""
    return analytic_background(**{name: np.array([FIDUCIAL[name]]) for name in ("h", "omega_b", "omega_cdm")})


def wavelength(z: ArrayLike) -> Array:
    """In m."""
    return 1e-3 * C_KM_S * np.add(1.0, z) / NU_21


def distance(z: ArrayLike) -> Array:
    """Comoving, in Mpc, in the shape of `z`."""
    return reference_background().comoving_distance(np.ravel(z))[0].reshape(np.shape(z))


def depth_per_MHz(z: ArrayLike) -> Array:
    """y = c (1 + z)^2 / (H nu_21) in Mpc/MHz, in the shape of `z`."""
    hubble = reference_background().hubble(np.ravel(z))[0].reshape(np.shape(z))
    return C_KM_S * np.add(1.0, z) ** 2 / (hubble * NU_21)


@dataclass(frozen=True, kw_only=True)
class Instrument:
    """Wavenumbers are in 1/Mpc, in the reference cosmology. The arguments of a method broadcast."""

    stations: int = CORE_STATIONS["AA4"]
    station_m: float = 38.0  # diameter
    max_baseline_m: float = 1000.0  # D_base, out to which the coverage is uniform
    min_baseline_m: float = 42.0
    channel_MHz: float = 0.1
    receiver_K: float = 0.0  # added to the sky's temperature
    sky_K: float = 180.0  # at 180 MHz
    hours: float = 1000.0  # on each field
    area_deg2: float = 100.0
    wedge_deg: float = 90.0  # foregrounds from within this angle of the pointing fill the wedge
    wedge_buffer: float = 0.0  # k_parallel lost above the wedge
    k_parallel_min: float = 0.07

    @property
    def covering_fraction(self) -> float:
        return self.stations * (self.station_m / self.max_baseline_m) ** 2

    def system_temperature(self, z: ArrayLike) -> Array:
        """In mK."""
        sky = sky_temperature(NU_21 / np.add(1.0, z)) / sky_temperature(180.0)
        return 1e3 * (self.sky_K * sky + self.receiver_K)

    def noise_power(self, z: ArrayLike) -> Array:
        """P_N in mK^2 Mpc^3: Mukherjee, Dey & Pal (2024), Eq. 12, with its own fit for y."""
        y = 18.5e-6 * np.sqrt(np.add(1.0, z) / 10)  # Mpc/Hz; 4.7% above depth_per_MHz
        volume = distance(z) ** 2 * y * (wavelength(z) / self.max_baseline_m) ** 2
        exposure = 3600 * self.hours * self.covering_fraction**2
        return np.pi * self.system_temperature(z) ** 2 * volume / exposure

    def resolution(self, k: ArrayLike, mu: ArrayLike, z: ArrayLike) -> Array:
        """f_res: the power that a Gaussian beam of FWHM lambda / D_base and a Gaussian channel let through."""
        across = distance(z) * wavelength(z) / self.max_baseline_m / _FWHM
        along = depth_per_MHz(z) * self.channel_MHz / _FWHM
        return np.exp(-np.square(k) * (np.square(mu) * (along**2 - across**2) + across**2))

    def k_perpendicular(self, baseline_m: float, z: ArrayLike) -> Array:
        return 2 * np.pi * baseline_m / (wavelength(z) * distance(z))

    def wedge_slope(self, z: ArrayLike) -> Array:
        """k_parallel / k_perpendicular at the edge of the wedge."""
        return np.sin(np.radians(self.wedge_deg)) * distance(z) * np.add(1.0, z) / (depth_per_MHz(z) * NU_21)

    def mu_range(self, k: Array, z: ArrayLike) -> tuple[Array, Array]:
        """The lowest and highest mu that are measured and free of foregrounds. They are equal if none is."""
        slope = self.wedge_slope(z)
        wedge = np.arctan(slope) + np.arcsin(np.minimum(self.wedge_buffer / (k * np.hypot(1, slope)), 1))
        lowest, highest = (
            np.sqrt(np.maximum(1 - (self.k_perpendicular(baseline, z) / k) ** 2, 0))
            for baseline in (self.max_baseline_m, self.min_baseline_m)
        )
        clean = np.maximum(np.sin(np.minimum(wedge, np.pi / 2)), self.k_parallel_min / k)
        return np.minimum(np.maximum(lowest, clean), highest), highest

    def k_min(self, z: ArrayLike) -> Array:
        """The least k that is measured."""
        across = self.k_perpendicular(self.min_baseline_m, z)
        along = np.maximum(self.k_parallel_min, self.wedge_slope(z) * across + self.wedge_buffer)
        return np.hypot(across, along)

    def volume(self, z_edges: Array) -> Array:
        """Of each redshift bin, in Mpc^3."""
        return self.area_deg2 * np.radians(1.0) ** 2 * np.diff(distance(z_edges) ** 3) / 3


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells of Fourier space. Arrays broadcast to (redshifts, k bins, mu bins)."""

    z: Array
    k: Array
    mu: Array
    width: Array  # in k
    modes: Array  # independent ones: k and -k count once

    def flat(self, values: NDArray[Any]) -> NDArray[Any]:
        """(redshifts, cells at each)."""
        return np.broadcast_to(values, self.modes.shape).reshape(len(self.z), -1)


def observed_cells(
    instrument: Instrument,
    z_edges: Array,
    k_max: float,
    k_bins: int | None = None,
    mu_bins: int | None = None,
) -> Cells:
    """Equal steps in k from the least that is measured, and Gauss's points in each k's own range of mu."""
    z = (z_edges[1:] + z_edges[:-1])[:, None, None] / 2
    k_min = np.minimum(instrument.k_min(z), k_max)
    k_bins = k_bins or max(16, round((k_max - k_min.min()) / _K_STEP))
    width = (k_max - k_min) / k_bins
    k = k_min + width * (np.arange(k_bins) + 0.5)[:, None]
    lowest, highest = instrument.mu_range(k, z)
    points, weights = np.polynomial.legendre.leggauss(mu_bins or 2 + round(4 * (highest - lowest).max()))
    share = (highest - lowest) * weights / 2
    modes = instrument.volume(z_edges)[:, None, None] * k**2 * width * share / (2 * np.pi) ** 2
    return Cells(z, k, lowest + (highest - lowest) * (points + 1) / 2, width, modes)
