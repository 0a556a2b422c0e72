"""The fraction of a cell's mass in haloes: Sheth & Tormen (2002), with SCRIPT's barrier."""

import math
from functools import cache

import numpy as np
from numba import njit
from scipy.interpolate import CubicSpline
from scipy.special import binom

from eor_gp.base.arrays import Array
from eor_gp.base.linear import CRITICAL_DENSITY_MSUN_MPC3, LinearCosmology, LinearSpectrum

DELTA_C, A, BETA, ALPHA = 1.686, 0.67, 0.4, 0.7
MAX_HALO = 1e13  # Msun
NODES_PER_UNIT = 512  # of the table in sqrt(1 + delta)
LN_NOTHING = -700.0
_TAYLOR = binom(ALPHA, np.arange(5, 0, -1))
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(32)


def cell_mass(cosmology: LinearCosmology, cell: float) -> float:
    """Msun in a cell of mean density, `cell` Mpc/h wide."""
    return CRITICAL_DENSITY_MSUN_MPC3 * cosmology.Omega_m * cell**3 / cosmology.h


@cache
def linear_contrast() -> CubicSpline:
    """The linear contrast of a sphere as a function of ln(1 + delta), for matter alone."""
    under, over = (
        np.linspace(12, 0, 200, endpoint=False),
        np.linspace(0, 2 * math.pi, 400, endpoint=False)[2:],
    )
    g = np.concatenate([np.sinh(under) - under, over - np.sin(over)])
    radius = np.concatenate([1 - np.cosh(under), 1 - np.cos(over)])
    linear = np.sign(radius) * 0.15 * (6 * g) ** (2 / 3)
    return CubicSpline(np.log(4.5 * g**2 / np.abs(radius) ** 3), linear)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _ln_first_crossing(d0: Array, s0: Array, s_light: float, s_heavy: float, growth: float) -> Array:
    """ln of the share of walks from (s0, d0) that first cross the barrier between s_heavy and s_light."""
    w = math.sqrt(A) * DELTA_C / growth
    tilt = w * BETA / w ** (2 * ALPHA)
    result = np.full(d0.size, LN_NOTHING)
    for i in range(d0.size):
        top = s_light - s0[i]
        if top <= 0:
            continue
        # Integrate in ln(s - s0), over the part within e^-20 of the integrand's value at the lightest halo.
        peak = (w + tilt * s_light**ALPHA - d0[i]) ** 2 / (2 * top)
        gap = w + tilt * s0[i] ** ALPHA - d0[i]
        bottom = max(s_heavy - s0[i], gap * gap / (2 * peak + 40), 1e-8 * top)
        if bottom >= top or peak > -LN_NOTHING:
            continue
        half, total = 0.5 * math.log(top / bottom), 0.0
        for j in range(_ROOTS.size):
            ds = top * math.exp(half * (_ROOTS[j] - 1))
            s = s0[i] + ds
            rise, series = tilt * math.exp(ALPHA * math.log(s)), 0.0
            for term in _TAYLOR:
                series = (series + term) * (-ds / s)
            height = w + rise - d0[i]
            total += (
                _WEIGHTS[j] * abs(height + rise * series) * math.exp(peak - height**2 / (2 * ds)) / ds**0.5
            )
        result[i] = min(0.0, max(LN_NOTHING, math.log(total * half / math.sqrt(2 * math.pi) + 1e-300) - peak))
    return result


@njit(cache=True, nogil=True, fastmath=True)
def _look_up(delta: Array, table: Array, out: Array) -> None:
    for i in range(delta.size):
        place = np.sqrt(max(np.float32(1) + delta[i], np.float32(0))) * np.float32(NODES_PER_UNIT)
        node = np.uint32(place)
        out[i] = table[node] + (place - np.float32(node)) * (table[node + np.uint32(1)] - table[node])


class CollapsedFraction:
    """f_coll in cells of a given width (Mpc/h) at a given growth factor, for any lightest halo."""

    def __init__(self, spectrum: LinearSpectrum, cell: float, growth: float) -> None:
        ln_mass = np.log(10) * np.linspace(3, 21, 46)
        self._ln_variance = CubicSpline(ln_mass, np.log(spectrum.variance(np.exp(ln_mass))))
        self._cell_mass, self._growth = cell_mass(spectrum.cosmology, cell), growth

    def __call__(self, delta: Array, log10_Mmin: float) -> Array:
        nodes = np.arange(int(NODES_PER_UNIT * math.sqrt(1 + max(float(delta.max()), 0))) + 3)
        ln_density = 2 * np.log(np.maximum(nodes, 4) / NODES_PER_UNIT)
        s_cell = np.exp(self._ln_variance(ln_density + math.log(self._cell_mass)))
        s_light, s_heavy = np.exp(self._ln_variance(np.log([10.0**log10_Mmin, MAX_HALO])))
        d_cell = linear_contrast()(ln_density) / self._growth
        table = _ln_first_crossing(d_cell, s_cell, s_light, s_heavy, self._growth)
        # Single precision is slow below 1e-38, so what is smaller than e^-80 becomes zero.
        table[table < -80] = LN_NOTHING
        fcoll = np.empty(delta.shape, np.float32)
        _look_up(delta.ravel(), table.astype(np.float32), fcoll.ravel())
        return np.exp(fcoll, out=fcoll)
