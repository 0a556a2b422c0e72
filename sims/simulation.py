"""From a seed to spectra. Each stage can be reused: displacements for any epoch, a density for any sources."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import psutil
from numba import njit

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.reionization.emulator.spectra import BinnedSpectra
from eor_gp.reionization.signal import neutral_brightness

from .box import lpt, spectra
from .box.bubbles import ionized_fraction
from .box.collapse import CollapsedFraction, cell_mass
from .box.gridding import cloud_in_cell

MIN_CELLS, MAX_CELLS = 16, 1600  # fewer leave bins empty; more overflow the map's 32-bit indices
LOG10_MMIN = (6.0, 12.5)
REDSHIFTS = (3.0, 50.0)


def require_memory(needed: float, what: str) -> None:
    if needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{what} needs {needed / 1e9:.1f} GB of memory in all, and {free / 1e9:.1f} GB are free."
        )


@dataclass(frozen=True)
class Box:
    """A periodic cube of `size` Mpc/h, with `cells` and `particles` along each side. The default is the paper's."""

    size: float = 256.0
    cells: int = 128
    particles: int = 256

    def __post_init__(self) -> None:
        require_within("The box's size in Mpc/h", self.size, 1, 1e4)
        require_within("The number of cells a side", self.cells, MIN_CELLS, MAX_CELLS)
        if self.particles < self.cells or self.particles % self.cells:
            raise InputError(
                f"The particles a side ({self.particles}) must be a multiple of the cells ({self.cells}); "
                "otherwise their lattice shows in the density."
            )
        require_within("The number of particles a side, per cell,", self.particles // self.cells, 1, 16)

    @property
    def cell(self) -> float:
        return self.size / self.cells

    def require_memory(self, boxes: int = 1) -> None:
        """Refuse to start if `boxes` simulations at a time would not fit."""
        what = f"A box of {self.particles}^3 particles and {self.cells}^3 cells"
        what += f", on each of {boxes} workers," if boxes > 1 else ""
        require_memory(boxes * (24.0 * self.particles**3 + 80.0 * self.cells**3), what)


def require_resolved(cosmology: LinearCosmology, cell: float, log10_Mmin: float) -> None:
    """Haloes form inside single cells, so a cell must hold about as much as the lightest of them."""
    require_within("log10_Mmin", log10_Mmin, *LOG10_MMIN)
    if 10**log10_Mmin > 2 * (mass := cell_mass(cosmology, cell)):
        raise InputError(
            f"A cell of {cell:g} Mpc/h holds {mass:.2g} Msun, too little for haloes of log10_Mmin = "
            f"{log10_Mmin:g}. Use wider cells."
        )


@njit(cache=True, nogil=True, fastmath=True)
def _means(field: Array, delta: Array) -> tuple[float, float]:
    """The mass-weighted and the volume-weighted mean of a field."""
    by_mass = by_volume = mass = 0.0
    for i in range(field.size):
        by_mass += field[i] * (1.0 + delta[i])
        by_volume += field[i]
        mass += 1.0 + delta[i]
    return by_mass / mass, by_volume / field.size


@dataclass(frozen=True, eq=False)
class Density:
    """A density contrast (float32, C order) at redshift z, in a box of `size` Mpc/h."""

    delta: Array
    size: float
    z: float
    spectrum: LinearSpectrum
    threads: int = 1

    @cached_property
    def _collapsed(self) -> CollapsedFraction:
        c = self.spectrum.cosmology
        return CollapsedFraction(
            self.spectrum, self.size / len(self.delta), growth(self.z, c.Omega_m, c.w0)[0]
        )

    @cached_property
    def _modes(self) -> lpt.Modes:
        return spectra.transform(self.delta, self.threads)

    @cached_property
    def matter(self) -> Array:
        return spectra.power(self._modes, self._modes, self.size)

    @property
    def brightness(self) -> Array:
        """Of neutral gas at mean density, in mK."""
        c = self.spectrum.cosmology
        return neutral_brightness(self.z, c.Omega_b * c.h**2, c.Omega_m * c.h**2)

    def collapsed_fraction(self, log10_Mmin: float) -> Array:
        """The fraction of each cell's mass in haloes above 10^log10_Mmin Msun."""
        require_resolved(self.spectrum.cosmology, self.size / len(self.delta), log10_Mmin)
        return self._collapsed(self.delta, log10_Mmin)

    def mass_mean(self, field: Array) -> float:
        return _means(field.ravel(), self.delta.ravel())[0]

    def ionize(self, fcoll: Array, zeta: float) -> Array:
        """x_HII."""
        return ionized_fraction(self.delta, fcoll, zeta)

    def brightness_temperature(self, x_hii: Array) -> Array:
        """In mK: Maity (2025), Eq. 1."""
        return np.float32(self.brightness) * (1 - x_hii) * (1 + self.delta)

    def measure(self, x_hii: Array) -> BinnedSpectra:
        neutral = 1 - x_hii
        by_mass, by_volume = _means(neutral.ravel(), self.delta.ravel())
        neutral *= 1 + self.delta
        modes = spectra.transform(neutral, self.threads)
        return BinnedSpectra(
            *spectra.wavenumbers(len(self.delta), self.size),
            brightness=self.brightness,
            Q_HI=np.array(min(by_mass, 1.0)),
            Q_HI_volume=np.array(by_volume),
            auto=spectra.power(modes, modes, self.size),
            cross=spectra.power(modes, self._modes, self.size),
            matter=self.matter,
        )


class Realization:
    """The 2LPT displacements of one seed. With `fixed`, the modes' amplitudes are not random."""

    def __init__(
        self,
        spectrum: LinearSpectrum,
        box: Box,
        seed: int | tuple[int, ...],
        *,
        fixed: bool = False,
        threads: int = 1,
    ) -> None:
        box.require_memory()
        self.spectrum, self.box, self.threads = spectrum, box, threads
        self.displacements, modes = lpt.workspace(box.particles)
        lpt.draw_modes(modes, spectrum, box.size, seed, fixed, threads)
        lpt.displace(self.displacements, threads)

    def density(self, z: float, *, paired: bool = False, **changes: float) -> Density:
        """The density at z. `paired` reverses the sign of the initial field.

        `changes` may hold another sigma8 or w0, which only rescale the displacements.
        """
        require_within("z", z, *REDSHIFTS)
        if fixed := set(changes) - {"sigma8", "w0"}:
            raise InputError(f"Another {min(fixed)} needs a new Realization.")
        c = replace(self.spectrum.cosmology, **changes)
        linear, second = growth(float(z), c.Omega_m, c.w0)
        first = math.copysign(linear * c.sigma8 / self.spectrum.cosmology.sigma8, -1 if paired else 1)
        delta = cloud_in_cell(self.displacements, first, second * first**2, self.box.cells, self.threads)
        return Density(delta, self.box.size, float(z), replace(self.spectrum, cosmology=c), self.threads)
