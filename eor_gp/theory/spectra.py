"""What a run needs from the theory, and what only CLASS (or a stand-in for it) can give."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import Background
from eor_gp.reionization.history import History

from .power import MatterPower

# CLASS's arguments. One that varies is an array over samples; the others are numbers or text.
Cosmology = Mapping[str, Any]
SURROGATE = "surrogate"  # the setting by which MontePython or Cobaya asks for the stand-in for CLASS


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Needs combine with `|`, to the larger of each."""

    sources: bool = False  # a model with galaxies
    history: bool = False
    l_max: int = 0  # lensed CMB spectra
    all_cl: bool = False  # bb and tp among them
    k_max: float = 0.0  # the linear matter power to this k in 1/Mpc,
    z_max: float = 0.0  # and to this redshift
    derived: frozenset[str] = frozenset()
    bubbles: bool = False  # the emulator at z = 7,
    emulator: str = ""  # from these weights instead of the shipped ones
    patchy_z: frozenset[float] = frozenset()  # the emulator at these redshifts, at the history's Q

    def __or__(self, other: Self) -> Self:
        pairs = {
            field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        }
        return type(self)(
            **{name: a | b if isinstance(a, frozenset) else max(a, b) for name, (a, b) in pairs.items()}
        )

    @property
    def cl_names(self) -> tuple[str, ...]:
        return ("tt", "te", "ee", "pp", *(("bb", "tp") if self.all_cl else ())) if self.l_max else ()

    @property
    def evolution(self) -> bool:
        """Whether anything that is needed depends on the history or its sources."""
        return bool(self.history or self.sources or self.l_max)

    @property
    def spectra(self) -> bool:
        """Whether anything is needed from CLASS beyond its background."""
        return bool(self.l_max or self.k_max or self.derived)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Arrays have a leading sample axis, and are NaN where CLASS failed."""

    cl: Mapping[str, Array]  # lensed, from l = 0: tt, te, ee (and bb) in muK^2, pp (and tp in muK)
    derived: Mapping[str, Array]
    power: MatterPower | None = None

    def finite(self) -> Mask:
        results = [*self.derived.values()]
        results += [self.cl["tt"]] if self.cl else []
        results += [self.power.table] if self.power else []
        return np.all([np.isfinite(result.reshape(len(result), -1)[:, -1]) for result in results], axis=0)


class Solver(Protocol):
    def background(self, cosmology: Cosmology) -> Background: ...

    def spectra(self, cosmology: Cosmology, history: History | None) -> Spectra: ...
