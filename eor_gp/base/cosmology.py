"""Constants, the fiducial cosmology and the expansion history. Constants have CLASS's values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from .arrays import Array

C_KM_S = 299792.458
MPC_CM = 3.085677581282e24
SIGMA_THOMSON = 6.6524616e-25  # cm^2
HYDROGEN_MASS = 1.673575e-24  # g
HELIUM_TO_HYDROGEN_MASS = 3.9715
CRITICAL_DENSITY = 3 * (1e7 / MPC_CM) ** 2 / (8 * np.pi * 6.67428e-8)  # g/cm^3, for h = 1
BOLTZMANN_EV = 8.617333e-5  # eV/K
T_CMB = 2.7255  # K
NU_21 = 1420.405751768  # MHz
N_EFF = 3.044
NEUTRINO_EV = 93.14  # the sum of masses for Omega h^2 = 1, as MontePython has it
T_MASSIVE = 0.71611  # the temperature of massive neutrinos over that of the photons
T_MASSIVE_EV = T_MASSIVE * T_CMB * BOLTZMANN_EV  # today
N_EFF_PER_MASSIVE = T_MASSIVE**4 / (4 / 11) ** (4 / 3)
NEUTRINO_PER_PHOTON = 7 / 8 * (4 / 11) ** (4 / 3)  # in energy, for one massless species

_OMEGA_PHOTONS = 2.47298e-5  # Omega h^2, at T_CMB
_Z_LAST_SCATTERING = 1090.0

# Mukherjee, Dey & Pal (2024), section 6.2.
FIDUCIAL = {"omega_b": 0.02237, "omega_cdm": 0.12010, "h": 0.678, "A_s": 1e-10 * np.e**3.0447, "n_s": 0.9659}

# A background is known from z = 0 to Z_MAX by ln H at Z_NODES, which are Chebyshev points in ln(1 + z).
Z_MAX = 50.0
_SPAN = np.log1p(Z_MAX)
_POINTS = chebyshev.chebpts1(24)
Z_NODES = np.expm1(_SPAN * (_POINTS + 1) / 2)
# From values at Z_NODES to the Chebyshev series of the function, and of its integral over ln(1 + z).
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1)).T
_TO_INTEGRAL = chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=_SPAN / 2, axis=1)


def _polynomials(z: ArrayLike, count: int) -> Array:
    """The first `count` Chebyshev polynomials in ln(1 + z): (count, z)."""
    angle = np.arccos(2 * np.log1p(np.atleast_1d(z)) / _SPAN - 1)
    return np.cos(np.arange(count)[:, None] * angle)


def hubble_interpolator(z: ArrayLike) -> Array:
    """The (Z_NODES, z) matrix that takes `Background.ln_hubble` to ln H at `z`."""
    return _TO_SERIES @ _polynomials(z, len(_TO_SERIES))


def integral_from_today(values: Array, z: ArrayLike) -> Array:
    """The integral over ln(1 + z), from 0 to `z`, of (cosmologies, Z_NODES) `values`: (cosmologies, z)."""
    series = values @ _TO_INTEGRAL
    return series @ _polynomials(z, series.shape[1])


@dataclass(frozen=True, eq=False)
class Background:
    """The expansion histories of one or more cosmologies. A cosmology that cannot exist is NaN.

    Methods take a number or a one-dimensional z, from 0 to Z_MAX, and return (cosmologies, z).

    Attributes:
        h: H0 in 100 km/s/Mpc: (cosmologies,).
        omega_b: Omega h^2 of baryons: (cosmologies,).
        omega_m: Omega h^2 of all matter, massive neutrinos included: (cosmologies,).
        Y_He: Helium's share of the baryons' mass: (cosmologies,).
        Omega_k: The curvature, positive for an open universe: (cosmologies,).
        ln_hubble: ln of H in km/s/Mpc: (cosmologies, Z_NODES).

    Example:
        >>> from eor_gp import Theory
        >>> Theory({"h": 0.7}).predict().background.hubble(0.0).round(1)
        array([[70.]])
    """

    h: Array
    omega_b: Array
    omega_m: Array
    Y_He: Array
    Omega_k: Array
    ln_hubble: Array

    def hubble(self, z: ArrayLike) -> Array:
        """H in km/s/Mpc."""
        return np.exp(self.ln_hubble @ hubble_interpolator(z))

    def comoving_distance(self, z: ArrayLike) -> Array:
        """The distance along the line of sight, in Mpc."""
        per_ln_redshift = C_KM_S * (1 + Z_NODES) * np.exp(-self.ln_hubble)
        return integral_from_today(per_ln_redshift, z)

    def transverse_distance(self, z: ArrayLike) -> Array:
        """The comoving angular-diameter distance, in Mpc."""
        return self._across(self.comoving_distance(z))

    def rough_cmb_distance(self) -> Array:
        """The transverse distance to last scattering in Mpc, with matter alone above Z_MAX: (cosmologies,)."""
        horizon = 2 * C_KM_S * (1 + Z_MAX) / self.hubble(Z_MAX)
        above_z_max = horizon * (1 - np.sqrt((1 + Z_MAX) / (1 + _Z_LAST_SCATTERING)))
        return self._across(self.comoving_distance(Z_MAX) + above_z_max)[:, 0]

    def _across(self, distance: Array) -> Array:
        """The transverse distance, for a (cosmologies, z) `distance` along the line of sight."""
        if not self.Omega_k.any():
            return distance
        curvature = -self.Omega_k * (100 * self.h / C_KM_S) ** 2  # 1/Mpc^2
        angle = np.sqrt(curvature[:, None] + 0j) * distance  # imaginary in an open universe
        return distance * np.sinc(angle / np.pi).real

    @cached_property
    def n_H(self) -> Array:
        """Hydrogen nuclei per comoving cm^3: (cosmologies,)."""
        return (1 - self.Y_He) * self.omega_b * CRITICAL_DENSITY / HYDROGEN_MASS

    @cached_property
    def f_He(self) -> Array:
        """Helium nuclei per hydrogen nucleus: (cosmologies,)."""
        return self.Y_He / (HELIUM_TO_HYDROGEN_MASS * (1 - self.Y_He))

    def residual_electrons(self, z: ArrayLike) -> Array:
        """The x_e that recombination leaves: a fit to CLASS's, good to 5% at z = 10 to 50."""
        at_z_20 = 2.107e-4 * (self.omega_b / 0.02237) ** -1.05 * (self.omega_m / 0.1425) ** 0.45
        return at_z_20[:, None] * (np.add(1, z) / 21) ** 0.125


def primordial_helium(omega_b: Array, n_eff: Array) -> Array:
    """Y_He from nucleosynthesis: a fit to the table that CLASS interpolates."""
    ln_baryons = np.log(omega_b / 0.02237)
    extra_species = n_eff - N_EFF
    from_baryons = ln_baryons * (0.0096 - 0.0008 * ln_baryons)
    from_species = extra_species * (0.01345 - 0.00085 * extra_species)
    return 0.245274 + from_baryons + from_species


def analytic_background(
    *,
    h: Array,
    omega_b: Array,
    omega_cdm: Array,
    Omega_k: ArrayLike = 0.0,
    w0_fld: ArrayLike = -1.0,
    wa_fld: ArrayLike = 0.0,
    N_ur: ArrayLike = N_EFF,
    deg_ncdm: ArrayLike = 0.0,
    m_ncdm: ArrayLike = 0.0,
    YHe: Array | None = None,
) -> Background:
    """Solve Friedmann's equation. Arguments have CLASS's names, and are (cosmologies,) or shared by all.

    Args:
        h: H0 in 100 km/s/Mpc.
        omega_b: Omega h^2 of baryons.
        omega_cdm: Omega h^2 of cold dark matter.
        Omega_k: The curvature.
        w0_fld: Dark energy's equation of state today. Its density makes up what the rest leaves.
        wa_fld: -dw/da.
        N_ur: The number of massless neutrinos.
        deg_ncdm: The number of massive ones.
        m_ncdm: The mass of each, in eV.
        YHe: Helium's share of the baryons' mass. By default, that of nucleosynthesis.
    """
    # Densities are Omega h^2, as (scale factors, cosmologies). The last scale factor is today's.
    a = np.append(1 / (1 + Z_NODES), 1.0)[:, None]
    n_massive = np.multiply(deg_ncdm, N_EFF_PER_MASSIVE)
    mass_over_temperature = a * np.abs(m_ncdm) / T_MASSIVE_EV
    # Komatsu et al. (2011), Eq. 26: the energy of a massive neutrino over that of a massless one.
    energy_ratio = (1 + (0.3173 * mass_over_temperature) ** 1.83) ** (1 / 1.83)
    massive = _OMEGA_PHOTONS * NEUTRINO_PER_PHOTON * n_massive * energy_ratio
    radiation = _OMEGA_PHOTONS * (1 + NEUTRINO_PER_PHOTON * np.asarray(N_ur))
    density = (omega_b + omega_cdm) / a**3 + (radiation + massive) / a**4 + np.multiply(Omega_k, h**2) / a**2

    dark_energy_today = h**2 - density[-1]
    dark_energy_growth = a ** (-3 * (1 + np.add(w0_fld, wa_fld))) * np.exp(3 * np.multiply(wa_fld, a - 1))
    density = density + dark_energy_today * dark_energy_growth

    helium = primordial_helium(omega_b, N_ur + n_massive) if YHe is None else YHe
    possible = (h > 0) & (omega_b > 0) & (omega_cdm >= 0) & (helium >= 0) & (helium < 1)
    ln_hubble = np.log(100.0) + np.log(np.where(possible, density[:-1], np.nan)) / 2
    each = np.ones(ln_hubble.shape[1])  # gives every cosmology its own value
    return Background(
        h=each * h,
        omega_b=each * omega_b,
        omega_m=each * (omega_b + omega_cdm + massive[-1]),
        Y_He=each * helium,
        Omega_k=each * np.asarray(Omega_k),
        ln_hubble=np.ascontiguousarray(ln_hubble.T),
    )
