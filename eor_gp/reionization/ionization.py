"""The ionization equation: Mukherjee, Dey & Pal (2024), Eqs. 1-3."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import MPC_CM, Background, hubble_interpolator
from eor_gp.base.kernels import kernel

from .curves import Curves, cubic
from .history import Z_START, History

ALPHA_B = 1.43e-13  # cm^3/s: case B recombination at 20,000 K
CELLS = 240
Z_GRID = np.linspace(0, Z_START, 2 * CELLS + 1)  # the edges and middles of the cells
_EDGES = Z_GRID[None, ::2].copy()
_TO_HUBBLE = hubble_interpolator(Z_GRID)
_FASTEST = 10.0  # per cell. A faster approach to equilibrium is slowed to this, with the same equilibrium.
LN_10 = float(np.log(10))


@dataclass(frozen=True, eq=False)
class Sources:
    """Each broadcasts to (samples, Z_GRID)."""

    log10_rho: Array  # UV luminosity density, erg/s/Hz per comoving Mpc^3
    log10_fesc_xi: Array  # Hz/erg
    clumping: Array
    # (samples,). Dense gas inside ionized regions takes `absorbed` times Q of the photons. Eq. 1 has none.
    absorbed: Array = field(default_factory=lambda: np.zeros(1))

    @property
    def log10_emissivity(self) -> Array:
        """Ionizing photons that reach the intergalactic gas, per s and comoving Mpc^3."""
        return self.log10_rho + self.log10_fesc_xi


def grid_interpolator(z: ArrayLike) -> Array:
    """The matrix that takes values on Z_GRID to `z`, by the cubic through the nearest four."""
    position = np.atleast_1d(z) / Z_GRID[1]
    first = np.clip(position.astype(int) - 1, 0, len(Z_GRID) - 4)
    matrix = np.zeros((len(Z_GRID), len(position)))
    for own in range(4):
        factors = [(position - first - other) / (own - other) for other in range(4) if other != own]
        matrix[first + own, np.arange(len(position))] = np.prod(factors, axis=0)
    return matrix


@lru_cache(maxsize=2)
def _rates(background: Background) -> tuple[Array, Array]:
    """Per cell: the ionizations per atom for unit emissivity, and recombinations per ion for C_HII = 1."""
    hubble = np.exp(background.ln_hubble @ _TO_HUBBLE) * 1e5 / MPC_CM
    seconds = Z_START / CELLS / ((1 + Z_GRID) * hubble)
    n_H, f_He = background.n_H[:, None], background.f_He[:, None]
    return seconds / (n_H * MPC_CM**3), seconds * ALPHA_B * (1 + f_He) * n_H * (1 + Z_GRID) ** 3


def ionization_history(sources: Sources, background: Background) -> History:
    """Solve dQ/dt = (1 - absorbed Q) emissivity / n_H - Q / t_rec from Q = 0 at z = 30, with Q at most 1."""
    emissivity = sources.log10_emissivity
    emissivity *= LN_10
    np.exp(emissivity, out=emissivity)
    clumping = np.where((sources.clumping >= 0) & (sources.absorbed >= 0)[:, None], sources.clumping, np.nan)
    cubics = _solve(emissivity, clumping, sources.absorbed, *_rates(background))
    return History(Curves(_EDGES, cubics), background)


@kernel(fastmath={"contract"})
def _solve(emissivity: Array, clumping: Array, absorbed: Array, per_photon: Array, per_ion: Array) -> Array:
    """The Hermite-Simpson rule: fourth order, stable for any clumping, and explicit for a linear equation.

    With time in units of a cell, dQ/dt = s - r Q. Suffixes 0, m, 1 mark a cell's start, middle and end.
    """
    samples = max(len(emissivity), len(clumping), len(absorbed), len(per_ion))
    cubics = np.empty((samples, CELLS, 4))
    s, r = np.empty(2 * CELLS + 1), np.empty(2 * CELLS + 1)
    kept, gained = np.empty(CELLS), np.empty(CELLS)
    for sample in range(samples):
        photons, C = emissivity[min(sample, len(emissivity) - 1)], clumping[min(sample, len(clumping) - 1)]
        source, sink = per_photon[min(sample, len(per_ion) - 1)], per_ion[min(sample, len(per_ion) - 1)]
        for j in range(2 * CELLS + 1):
            s[j] = photons[j] * source[j]
        if len(C) == 1:
            for j in range(2 * CELLS + 1):
                r[j] = C[0] * sink[j]
        else:
            for j in range(2 * CELLS + 1):
                r[j] = C[j] * sink[j]
        share = absorbed[min(sample, len(absorbed) - 1)]
        if share != 0:
            for j in range(2 * CELLS + 1):
                rate = r[j] + share * s[j]
                slowed = min(1.0, _FASTEST / rate)
                s[j], r[j] = slowed * s[j], slowed * rate

        for cell in range(CELLS):
            s0, sm, s1 = s[2 * cell + 2], s[2 * cell + 1], s[2 * cell]
            r0, rm, r1 = r[2 * cell + 2], r[2 * cell + 1], r[2 * cell]
            implicit = 1 / (6 + r1 + rm * (2 + r1 / 2))
            kept[cell] = (6 - r0 - rm * (2 - r0 / 2)) * implicit
            gained[cell] = (s0 + 4 * sm + s1 + rm * (s1 - s0) / 2) * implicit

        Q0 = 0.0
        for cell in range(CELLS - 1, -1, -1):
            s1, r1 = s[2 * cell], r[2 * cell]
            Q1 = kept[cell] * Q0 + gained[cell]
            f0, f1 = s[2 * cell + 2] - r[2 * cell + 2] * Q0, s1 - r1 * Q1
            if f0 > 0 and s1 < r1 and Q0 + f0 > 1:
                Q1 -= _wasted(Q0, Q1, f0, f1, r1)
                f0, f1 = (f0 if Q0 < 1 else 0.0), s1 - r1 * Q1
            rise = Q0 - Q1
            cubics[sample, cell, 0], cubics[sample, cell, 1] = Q1, -f1
            cubics[sample, cell, 2], cubics[sample, cell, 3] = 3 * rise + 2 * f1 + f0, -2 * rise - f1 - f0
            Q0 = 1.0 if Q1 > 1 else Q1
    return cubics


@kernel()
def _wasted(Q0: float, Q1: float, f0: float, f1: float, r: float) -> float:
    """What an uncapped Q gains by the end of a cell from passing 1 just before the sources fade."""
    wasted = 0.0
    for step in range(1, 17):
        t = step / 16
        Q = cubic(Q0, f0, 3 * (Q1 - Q0) - 2 * f0 - f1, 2 * (Q0 - Q1) + f0 + f1, t)
        wasted = max(wasted, (Q - 1) * np.exp(-r * (1 - t)))
    return wasted
