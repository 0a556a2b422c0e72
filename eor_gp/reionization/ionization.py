"""The ionization equation: Mukherjee, Dey & Pal (2024), Eqs. 1-3."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, of_sample
from eor_gp.base.cosmology import MPC_CM, Background, hubble_interpolator
from eor_gp.base.kernels import kernel

from .curves import Curves, cubic
from .history import Z_START, History

ALPHA_B = 1.43e-13  # cm^3/s: case B recombination at 20,000 K
LN_10 = float(np.log(10))
CELLS = 240
Z_GRID = np.linspace(0, Z_START, 2 * CELLS + 1)  # the edges and middles of the solver's cells

_EDGES = Z_GRID[None, ::2].copy()
_TO_HUBBLE = hubble_interpolator(Z_GRID)
_FASTEST = 10.0  # per cell. A faster approach to equilibrium is slowed to this, with the same equilibrium.
_OVERSHOOT_POINTS = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """What drives the ionization equation. The curves broadcast to (samples, Z_GRID).

    Attributes:
        log10_rho: The UV luminosity density, in erg/s/Hz per comoving Mpc^3.
        log10_fesc_xi: The ionizing photons that leave galaxies for each unit of that, in Hz/erg.
        clumping: C_HII. A model with physical sinks leaves it out.
        absorbed: Dense gas inside ionized regions takes `absorbed` times Q of the photons: (samples,).
            The paper's equation has none.
    """

    log10_rho: Array
    log10_fesc_xi: Array
    clumping: Array = field(default_factory=lambda: np.zeros((1, 1)))
    absorbed: Array = field(default_factory=lambda: np.zeros(1))

    @property
    def log10_emissivity(self) -> Array:
        """Ionizing photons that reach the intergalactic gas, per s and comoving Mpc^3: (samples, Z_GRID)."""
        return self.log10_rho + self.log10_fesc_xi

    def log10_rho_down_to(self, m_trunc: float) -> Array:
        """`log10_rho` for data that reach the magnitude `m_trunc`. A free curve counts whatever its data do."""
        return self.log10_rho


def grid_interpolator(z: ArrayLike) -> Array:
    """The (Z_GRID, z) matrix that takes values on Z_GRID to `z`, by the cubic through the nearest four."""
    return cubic_interpolator(np.atleast_1d(z) / Z_GRID[1], len(Z_GRID))


def cubic_interpolator(position: Array, size: int) -> Array:
    """The (size, position) matrix that takes values at 0, 1, 2, ... to `position`, by the nearest four."""
    first = np.clip(position.astype(int) - 1, 0, size - 4)
    matrix = np.zeros((size, len(position)))
    for own in range(4):
        lagrange_factors = [(position - first - other) / (own - other) for other in range(4) if other != own]
        matrix[first + own, np.arange(len(position))] = np.prod(lagrange_factors, axis=0)
    return matrix


def ionization_history(sources: Sources, background: Background) -> History:
    """Solve dQ/dt = (1 - absorbed Q) emissivity / n_H - Q / t_rec from Q = 0 at z = 30, with Q at most 1."""
    emissivity = sources.log10_emissivity  # a new array, so it can be changed in place
    emissivity *= LN_10
    np.exp(emissivity, out=emissivity)
    possible = (sources.clumping >= 0) & (sources.absorbed >= 0)[:, None]
    clumping = np.where(possible, sources.clumping, np.nan)
    rates = _unit_rates(background)
    cubics = _solve(emissivity, clumping, sources.absorbed, rates.ionizations, rates.recombinations)
    return History(Curves(_EDGES, cubics), background)


class _UnitRates(NamedTuple):
    """Rates in the time that one cell takes, each (cosmologies, Z_GRID)."""

    ionizations: Array  # per atom, for unit emissivity
    recombinations: Array  # per ion, for C_HII = 1


@lru_cache(maxsize=2)  # a fixed cosmology gives every batch the same Background
def _unit_rates(background: Background) -> _UnitRates:
    hubble = np.exp(background.ln_hubble @ _TO_HUBBLE) * 1e5 / MPC_CM  # 1/s
    seconds = Z_START / CELLS / ((1 + Z_GRID) * hubble)
    n_H = background.n_H[:, None]
    f_He = background.f_He[:, None]
    return _UnitRates(
        ionizations=seconds / (n_H * MPC_CM**3),
        recombinations=seconds * ALPHA_B * (1 + f_He) * n_H * (1 + Z_GRID) ** 3,
    )


@kernel(fastmath={"contract"})
def _solve(
    emissivity: Array, clumping: Array, absorbed: Array, ionizations: Array, recombinations: Array
) -> Array:
    """The cubics of Q in each cell: (samples, CELLS, 4). With time in units of a cell, dQ/dt = source - sink Q."""
    samples = max(len(emissivity), len(clumping), len(absorbed), len(recombinations))
    cubics = np.empty((samples, CELLS, 4))
    source = np.empty(2 * CELLS + 1)
    sink = np.empty(2 * CELLS + 1)
    kept = np.empty(CELLS)
    gained = np.empty(CELLS)
    for sample in range(samples):
        _multiply(of_sample(emissivity, sample), of_sample(ionizations, sample), source)
        _multiply(of_sample(clumping, sample), of_sample(recombinations, sample), sink)
        share = of_sample(absorbed, sample)
        if share != 0:
            _add_absorbers(share, source, sink)
        _hermite_simpson(source, sink, kept, gained)
        _advance(source, sink, kept, gained, cubics[sample])
    return cubics


@kernel(inline="always")
def _multiply(factor: Array, rate: Array, product: Array) -> None:
    """Fill `product`. `factor` is a curve, or has one value for all redshifts."""
    if len(factor) == 1:
        for j in range(2 * CELLS + 1):
            product[j] = factor[0] * rate[j]
    else:
        for j in range(2 * CELLS + 1):
            product[j] = factor[j] * rate[j]


@kernel(inline="always")
def _add_absorbers(share: float, source: Array, sink: Array) -> None:
    """Absorbers that take `share` times Q of the photons act as a sink, which can be a very fast one."""
    for j in range(2 * CELLS + 1):
        rate = sink[j] + share * source[j]
        slowed = min(1.0, _FASTEST / rate)
        source[j] = slowed * source[j]
        sink[j] = slowed * rate


@kernel(inline="always")
def _hermite_simpson(source: Array, sink: Array, kept: Array, gained: Array) -> None:
    """Fill `kept` and `gained`, such that a cell takes Q to kept Q + gained.

    The rule is of fourth order, stable for any sink, and explicit since the equation is linear. Time runs
    towards lower z, so a cell starts at its higher index.
    """
    for cell in range(CELLS):
        start = 2 * cell + 2
        middle = 2 * cell + 1
        end = 2 * cell
        implicit = 1 / (6 + sink[end] + sink[middle] * (2 + sink[end] / 2))
        kept[cell] = (6 - sink[start] - sink[middle] * (2 - sink[start] / 2)) * implicit
        simpson = source[start] + 4 * source[middle] + source[end]
        gained[cell] = (simpson + sink[middle] * (source[end] - source[start]) / 2) * implicit


@kernel(inline="always")
def _advance(source: Array, sink: Array, kept: Array, gained: Array, cubics: Array) -> None:
    """Step Q from z = 30 to 0, and fill one sample's `cubics`. Q may pass 1 inside a cell; `Curves` clips it."""
    Q_start = 0.0
    for cell in range(CELLS - 1, -1, -1):
        start = 2 * cell + 2
        end = 2 * cell
        Q_end = kept[cell] * Q_start + gained[cell]
        rate_start = source[start] - sink[start] * Q_start
        rate_end = source[end] - sink[end] * Q_end

        sources_fade = rate_start > 0 and source[end] < sink[end]
        if sources_fade and Q_start + rate_start > 1:
            Q_end -= _overshoot(Q_start, Q_end, rate_start, rate_end, sink[end])
            rate_start = rate_start if Q_start < 1 else 0.0
            rate_end = source[end] - sink[end] * Q_end

        rise = Q_start - Q_end  # the cubic runs with z, from the cell's end to its start
        cubics[cell, 0] = Q_end
        cubics[cell, 1] = -rate_end
        cubics[cell, 2] = 3 * rise + 2 * rate_end + rate_start
        cubics[cell, 3] = -2 * rise - rate_end - rate_start
        Q_start = 1.0 if Q_end > 1 else Q_end


@kernel()
def _overshoot(Q_start: float, Q_end: float, rate_start: float, rate_end: float, sink: float) -> float:
    """What an uncapped Q keeps, by the end of a cell, from having passed 1 just before the sources fade."""
    square = 3 * (Q_end - Q_start) - 2 * rate_start - rate_end
    cube = 2 * (Q_start - Q_end) + rate_start + rate_end
    overshoot = 0.0
    for point in range(1, _OVERSHOOT_POINTS + 1):
        t = point / _OVERSHOOT_POINTS
        excess = cubic(Q_start, rate_start, square, cube, t) - 1
        overshoot = max(overshoot, excess * np.exp(-sink * (1 - t)))
    return overshoot
