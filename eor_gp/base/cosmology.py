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
T_CMB = 2.7255  # K
NU_21 = 1420.405751768  # MHz
N_EFF = 3.044

# Mukherjee, Dey & Pal (2024), section 6.2.
FIDUCIAL = {"omega_b": 0.02237, "omega_cdm": 0.12010, "h": 0.678, "A_s": 1e-10 * np.e**3.0447, "n_s": 0.9659}

# A background is known from z = 0 to Z_MAX by ln H at Chebyshev points in ln(1 + z).
Z_MAX = 50.0
_SPAN = np.log1p(Z_MAX)
_POINTS = chebyshev.chebpts1(24)
Z_NODES = np.expm1(_SPAN * (_POINTS + 1) / 2)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1)).T
_TO_INTEGRAL = chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=_SPAN / 2, axis=1)


def _polynomials(z: ArrayLike, count: int) -> Array:
    angle = np.arccos(2 * np.log1p(np.atleast_1d(z)) / _SPAN - 1)
    return np.cos(np.arange(count)[:, None] * angle)


def hubble_interpolator(z: ArrayLike) -> Array:
    """The matrix that takes `Background.ln_hubble` to ln H at `z`."""
    return _TO_SERIES @ _polynomials(z, len(_TO_SERIES))


@dataclass(frozen=True, eq=False)
class Background:
    """One or more cosmologies, along the first axis. A cosmology that cannot exist is NaN.

    Methods take a one-dimensional z and return (cosmologies, z).
    """

    h: Array
    omega_b: Array
    omega_m: Array
    Y_He: Array
    ln_hubble: Array  # of H in km/s/Mpc, at Z_NODES

    def hubble(self, z: ArrayLike) -> Array:
        """H in km/s/Mpc."""
        return np.exp(self.ln_hubble @ hubble_interpolator(z))

    def comoving_distance(self, z: ArrayLike) -> Array:
        """The distance along the line of sight, in Mpc."""
        series = (C_KM_S * (1 + Z_NODES) * np.exp(-self.ln_hubble)) @ _TO_INTEGRAL
        return series @ _polynomials(z, series.shape[1])

    @cached_property
    def n_H(self) -> Array:
        """Hydrogen nuclei per comoving cm^3."""
        return (1 - self.Y_He) * self.omega_b * CRITICAL_DENSITY / HYDROGEN_MASS

    @cached_property
    def f_He(self) -> Array:
        """Helium nuclei per hydrogen nucleus."""
        return self.Y_He / (HELIUM_TO_HYDROGEN_MASS * (1 - self.Y_He))

    def residual_electrons(self, z: ArrayLike) -> Array:
        """The x_e that recombination leaves: a fit to CLASS's, good to 5% at z = 10 to 50."""
        at_20 = 2.107e-4 * (self.omega_b / 0.02237) ** -1.05 * (self.omega_m / 0.1425) ** 0.45
        return at_20[:, None] * (np.add(1, z) / 21) ** 0.125


def primordial_helium(omega_b: Array, n_eff: Array) -> Array:
    """Y_He from nucleosynthesis: a fit to the table that CLASS interpolates."""
    baryons, extra = np.log(omega_b / 0.02237), n_eff - N_EFF
    return 0.245274 + baryons * (0.0096 - 0.0008 * baryons) + extra * (0.01345 - 0.00085 * extra)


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
    """Friedmann's equation, with CLASS's parameter names: `deg_ncdm` neutrinos have mass `m_ncdm` in eV."""
    a = np.append(1 / (1 + Z_NODES), 1.0)[:, None]
    photons, per_neutrino = 2.47298e-5, 7 / 8 * (4 / 11) ** (4 / 3)
    n_massive = np.multiply(deg_ncdm, 0.71611**4 / (4 / 11) ** (4 / 3))
    # Komatsu et al. (2011), Eq. 26: the energy of a massive neutrino over that of a massless one.
    mass_over_temperature = a * np.abs(m_ncdm) / (0.71611 * T_CMB * 8.617333e-5)
    massive = (
        photons * per_neutrino * n_massive * (1 + (0.3173 * mass_over_temperature) ** 1.83) ** (1 / 1.83)
    )
    radiation = photons * (1 + per_neutrino * np.asarray(N_ur))
    density = (omega_b + omega_cdm) / a**3 + (radiation + massive) / a**4 + np.multiply(Omega_k, h**2) / a**2
    dark_energy = a ** (-3 * (1 + np.add(w0_fld, wa_fld))) * np.exp(3 * np.multiply(wa_fld, a - 1))
    density = density + (h**2 - density[-1]) * dark_energy
    helium = primordial_helium(omega_b, N_ur + n_massive) if YHe is None else YHe
    possible = (h > 0) & (omega_b > 0) & (omega_cdm >= 0) & (helium >= 0) & (helium < 1)
    ln_hubble = np.log(100.0) + np.log(np.where(possible, density[:-1], np.nan)) / 2
    today = np.broadcast_arrays(h, omega_b, omega_b + omega_cdm + massive[-1], helium, ln_hubble[0])
    h, omega_b, omega_m, helium, _ = map(np.array, today)
    return Background(h, omega_b, omega_m, helium, np.ascontiguousarray(ln_hubble.T))
