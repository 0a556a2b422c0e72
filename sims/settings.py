"""What a simulation is made from: its matter, and its sources. Each class checks its values when it is made."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from eor_gp.base.arguments import number_list, real_number, true_or_false
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within
from eor_gp.base.linear import LinearSpectrum
from eor_gp.reionization.emulator.ranges import FIDUCIAL_LOG10_MMIN, FIDUCIAL_ZETA

from .box.collapse import checked_log10_Mmin
from .box.cubes import MAX_ZETA, Cube, checked_density, checked_fcoll, checked_zeta, open_cube
from .box.density import Density, require_cells_for_spectra
from .box.geometry import Box, checked_seed, checked_size
from .box.realization import Realization

Numbers = float | Sequence[float] | Array  # one value, or several
MAX_MODELS = 1000
_MAX_MEAN_CONTRAST = 0.01


@dataclass(frozen=True)
class InitialConditions:
    """Matter that is drawn from a seed. It belongs to no redshift.

    Attributes:
        box: The size and resolution.
        seed: It gives the same phases only for the same number of particles.
        fixed: Draw only the phases of the modes, and give each its mean power.
        paired: Reverse the sign of the initial field.

    Raises:
        InputError: If a value is wrong, or the box does not fit in memory.
    """

    box: Box = field(default_factory=Box)
    seed: int = 1
    fixed: bool = False
    paired: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checked_seed(self.seed))
        object.__setattr__(self, "fixed", true_or_false("fixed", self.fixed))
        object.__setattr__(self, "paired", true_or_false("paired", self.paired))
        self.box.require_memory()

    @property
    def size(self) -> float:
        """The side of the box, in Mpc/h."""
        return self.box.size

    @property
    def cell(self) -> float:
        """The side of a cell, in Mpc/h."""
        return self.box.cell

    def realization(self, spectrum: LinearSpectrum, threads: int = 1) -> Realization:
        """The particles' displacements, which serve any number of redshifts."""
        return Realization(spectrum, self.box, self.seed, fixed=self.fixed, threads=threads)

    def density(self, spectrum: LinearSpectrum, z: float, threads: int = 1) -> Density:
        """The density at one redshift. The displacements, which take most of the memory, are not kept."""
        return self.realization(spectrum, threads).density(z, paired=self.paired)

    def record(self) -> dict[str, Any]:
        """Its part of `Simulation.record`."""
        return {
            "particles": self.box.particles,
            "seed": self.seed,
            "fixed": self.fixed,
            "paired": self.paired,
            "box": self.box.size,
            "cells": self.box.cells,
        }


@dataclass(frozen=True, eq=False)
class OwnDensity:
    """Matter from elsewhere, at one redshift. Make it with `OwnDensity.read`, which checks the cubes.

    Attributes:
        size: The side of the periodic box, in Mpc/h.
        delta: The density contrast, as float32: (cells, cells, cells).
        fcoll: A cube like it, which replaces the collapsed fraction of the mass function; or None.
    """

    size: float
    delta: Array
    fcoll: Array | None = None

    @classmethod
    def read(cls, size: float, density: Cube, fcoll: Cube | None = None) -> "OwnDensity":
        """Take the cubes from arrays or files.

        Args:
            size: The side of the box, in Mpc/h.
            density: The contrast rho / mean(rho) - 1: an array, or a file that `read_cube` takes.
            fcoll: The collapsed fraction, or any other source that is not negative, likewise.

        Raises:
            InputError: If a cube is unreadable or impossible. The message names the file and the cell.
        """
        size = checked_size(size)
        values, name = open_cube(density, "density")
        delta = checked_density(values, name)
        require_cells_for_spectra(delta, name)
        mean = delta.mean(dtype=float)
        if abs(mean) > _MAX_MEAN_CONTRAST:
            raise InputError(
                f"{name} has mean {mean:.3g}, but the density contrast of a periodic box has mean 0."
            )
        if fcoll is None:
            return cls(size, delta)
        values, name = open_cube(fcoll, "sources")
        return cls(size, delta, checked_fcoll(values, delta, name))

    @property
    def cell(self) -> float:
        """The side of a cell, in Mpc/h."""
        return self.size / len(self.delta)

    def density(self, spectrum: LinearSpectrum, z: float, threads: int = 1) -> Density:
        """The cube, taken to be at redshift `z`."""
        return Density(self.delta, self.size, z, spectrum, threads)

    def record(self) -> dict[str, Any]:
        """Its part of `Simulation.record`, in which a hash stands for each cube."""
        hashes = {"density": hashlib.sha256(self.delta.data).hexdigest()}
        if self.fcoll is not None:
            hashes["sources"] = hashlib.sha256(self.fcoll.data).hexdigest()
        return {**hashes, "box": self.size, "cells": len(self.delta)}


@dataclass(frozen=True, kw_only=True)
class SourceModel:
    """Which haloes emit, and how much. Give either `zeta` or `Q_HI`.

    Attributes:
        log10_Mmin: log10 of the lightest halo's mass in Msun. None stands for the `fcoll` of an `OwnDensity`.
        zeta: Ionizing photons per collapsed hydrogen atom.
        Q_HI: The neutral fraction by mass that the box is to have.

    Raises:
        InputError: If a value is out of its limits, or both or neither of `zeta` and `Q_HI` are given.
    """

    log10_Mmin: float | None = FIDUCIAL_LOG10_MMIN
    zeta: float | None = None
    Q_HI: float | None = None

    def __post_init__(self) -> None:
        if (self.zeta is None) == (self.Q_HI is None):
            raise InputError("Give either zeta or Q_HI: each fixes the other.")
        if self.log10_Mmin is not None:
            checked_log10_Mmin(self.log10_Mmin)
        if self.zeta is not None:
            checked_zeta(self.zeta)
        else:
            real_number("Q_HI", self.Q_HI, 0, 1)

    def zeta_for(self, mean_fcoll: float) -> float:
        """zeta in a box with this mean collapsed fraction. Raises InputError if no zeta reaches `Q_HI`."""
        if self.Q_HI is None:
            assert self.zeta is not None
            return self.zeta
        Q_HII = 1 - self.Q_HI
        if MAX_ZETA * mean_fcoll < Q_HII:
            raise InputError(
                f"The mean collapsed fraction, {mean_fcoll:.2g}, is too small to reach Q_HI = {self.Q_HI:g}."
            )
        if self.Q_HI == 0:
            Q_HII = 1.000001  # so that rounding leaves no trace of gas
        return Q_HII / max(mean_fcoll, 1e-300)


class SourceGrid:
    """The source models for every pair of a log10_Mmin and a zeta, or of a log10_Mmin and a Q_HI.

    Args:
        log10_Mmin: One value or several. None stands for the `fcoll` of an `OwnDensity`.
        zeta: One value or several. By default 15.
        Q_HI: One value or several, instead of `zeta`.

    Attributes:
        models: The pairs, in which log10_Mmin changes slowest.

    Raises:
        InputError: If a value is wrong, or there are no pairs or over 1000.

    Example:
        >>> [(model.log10_Mmin, model.zeta) for model in SourceGrid(log10_Mmin=[8, 9], zeta=20).models]
        [(8.0, 20.0), (9.0, 20.0)]
    """

    def __init__(
        self,
        *,
        log10_Mmin: Numbers | None = FIDUCIAL_LOG10_MMIN,
        zeta: Numbers | None = None,
        Q_HI: Numbers | None = None,
    ) -> None:
        if zeta is None and Q_HI is None:
            zeta = FIDUCIAL_ZETA
        masses = _listed("log10_Mmin", log10_Mmin)
        zetas = _listed("zeta", zeta)
        neutral_fractions = _listed("Q_HI", Q_HI)
        count = len(masses) * len(zetas) * len(neutral_fractions)
        require_within("The number of source models", count, 1, MAX_MODELS)
        self.models: tuple[SourceModel, ...] = tuple(
            SourceModel(log10_Mmin=mass, zeta=efficiency, Q_HI=neutral)
            for mass in masses
            for efficiency in zetas
            for neutral in neutral_fractions
        )
        strengths = {"zeta": zetas} if Q_HI is None else {"Q_HI": neutral_fractions}
        self._axes = {"log10_Mmin": masses, **strengths}

    def __repr__(self) -> str:
        return f"<SourceGrid of {self._axes}>"

    def record(self) -> dict[str, Any]:
        """Its part of `Simulation.record`."""
        return {name: list(values) for name, values in self._axes.items()}


def _listed(name: str, values: Numbers | None) -> Sequence[float | None]:
    return [None] if values is None else number_list(name, values)
