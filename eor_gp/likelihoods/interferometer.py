"""An interferometer's survey of the 21 cm line: its noise, its resolution and the modes that it measures."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, NU_21
from eor_gp.reionization.signal import sky_temperature
from eor_gp.theory.reference import depth_per_MHz, reference_distance

SkaArray = Literal["AA4", "AA*"]
# Stations of SKA-Low within 500 m of its centre, counted from the SKAO's layouts.
CORE_STATIONS: dict[SkaArray, int] = {"AA4": 217, "AA*": 192}
MIN_RESOLUTION = 1e-100  # a floor for dividing by `Instrument.resolution`, which can underflow

_FWHM = np.sqrt(8 * np.log(2))  # of a Gaussian, in standard deviations
_SKY_MHZ = 180.0  # where `Instrument.sky_K` is given


def wavelength(z: ArrayLike) -> Array:
    """The observed wavelength in m of the 21 cm line from redshift `z`."""
    return 1e-3 * C_KM_S * np.add(1.0, z) / NU_21


@dataclass(frozen=True, kw_only=True)
class Instrument:
    """A core of stations whose baselines cover a disc evenly. The defaults are SKA-Low's.

    Wavenumbers are in 1/Mpc, in the reference cosmology, and mu is the cosine of a mode's angle to the
    line of sight. The arguments of a method broadcast.

    Attributes:
        stations: How many there are.
        station_m: The diameter of each, in m.
        max_baseline_m: D_base, the baseline out to which the coverage is even, in m.
        min_baseline_m: The shortest baseline, in m.
        channel_MHz: The width of a channel.
        receiver_K: The receiver's temperature, which is added to the sky's.
        sky_K: The sky's temperature at 180 MHz.
        hours: The time on each field.
        area_deg2: The area of all fields, in square degrees.
        wedge_deg: Foregrounds from within this angle of the pointing fill the wedge. 90 is the horizon.
        wedge_buffer: The k_parallel that is lost above the wedge, in 1/Mpc.
        k_parallel_min: The least k_parallel that is free of foregrounds, in 1/Mpc.

    Example:
        >>> round(float(Instrument(hours=1000.0).noise_power(8.0)), -2)
        3000.0
    """

    stations: int = CORE_STATIONS["AA4"]
    station_m: float = 38.0
    max_baseline_m: float = 1000.0
    min_baseline_m: float = 42.0
    channel_MHz: float = 0.1
    receiver_K: float = 0.0
    sky_K: float = 180.0
    hours: float = 1000.0
    area_deg2: float = 100.0
    wedge_deg: float = 90.0
    wedge_buffer: float = 0.0
    k_parallel_min: float = 0.07

    @property
    def covering_fraction(self) -> float:
        """The share of the core's area that the stations cover."""
        return self.stations * (self.station_m / self.max_baseline_m) ** 2

    def system_temperature(self, z: ArrayLike) -> Array:
        """The temperature of the sky and the receiver, in mK, at the frequency of the line from `z`."""
        sky_ratio = sky_temperature(NU_21 / np.add(1.0, z)) / sky_temperature(_SKY_MHZ)
        return 1e3 * (self.sky_K * sky_ratio + self.receiver_K)

    def noise_power(self, z: ArrayLike) -> Array:
        """The thermal noise P_N in mK^2 Mpc^3: Mukherjee, Dey & Pal (2024), Eq. 12."""
        depth_per_Hz = 18.5e-6 * np.sqrt(np.add(1.0, z) / 10)  # their fit, in Mpc: 4.7% above the true one
        beam = (wavelength(z) / self.max_baseline_m) ** 2
        volume_per_Hz = reference_distance(z) ** 2 * depth_per_Hz * beam
        seconds = 3600 * self.hours * self.covering_fraction**2
        return np.pi * self.system_temperature(z) ** 2 * volume_per_Hz / seconds

    def resolution(self, k: ArrayLike, mu: ArrayLike, z: ArrayLike) -> Array:
        """f_res, the share of the power that passes a Gaussian channel and beam, of FWHM lambda / D_base."""
        across = reference_distance(z) * wavelength(z) / self.max_baseline_m / _FWHM
        along = depth_per_MHz(z) * self.channel_MHz / _FWHM
        return np.exp(-np.square(k) * (np.square(mu) * (along**2 - across**2) + across**2))

    def k_perpendicular(self, baseline_m: float, z: ArrayLike) -> Array:
        """The wavenumber across the line of sight that a baseline of this length measures."""
        return 2 * np.pi * baseline_m / (wavelength(z) * reference_distance(z))

    def wedge_slope(self, z: ArrayLike) -> Array:
        """k_parallel / k_perpendicular at the edge of the wedge."""
        sine = np.sin(np.radians(self.wedge_deg))
        return sine * reference_distance(z) * np.add(1.0, z) / (depth_per_MHz(z) * NU_21)

    def mu_range(self, k: Array, z: ArrayLike) -> tuple[Array, Array]:
        """The lowest and highest mu that are measured and free of foregrounds. They are equal if none is."""
        slope = self.wedge_slope(z)
        buffer_angle = np.arcsin(np.minimum(self.wedge_buffer / (k * np.hypot(1, slope)), 1))
        wedge_angle = np.minimum(np.arctan(slope) + buffer_angle, np.pi / 2)
        lowest_clean = np.maximum(np.sin(wedge_angle), self.k_parallel_min / k)
        lowest_measured = self._mu_of_baseline(self.max_baseline_m, k, z)
        highest = self._mu_of_baseline(self.min_baseline_m, k, z)
        lowest = np.maximum(lowest_measured, lowest_clean)
        return np.minimum(lowest, highest), highest

    def k_min(self, z: ArrayLike) -> Array:
        """The least wavenumber that is measured and free of foregrounds."""
        across = self.k_perpendicular(self.min_baseline_m, z)
        along = np.maximum(self.k_parallel_min, self.wedge_slope(z) * across + self.wedge_buffer)
        return np.hypot(across, along)

    def volume(self, z_edges: Array) -> Array:
        """The survey's volume between each pair of neighbouring redshifts, in Mpc^3."""
        steradians = self.area_deg2 * np.radians(1.0) ** 2
        return steradians * np.diff(reference_distance(z_edges) ** 3) / 3

    def _mu_of_baseline(self, baseline_m: float, k: Array, z: ArrayLike) -> Array:
        sine = self.k_perpendicular(baseline_m, z) / k
        return np.sqrt(np.maximum(1 - sine**2, 0))
