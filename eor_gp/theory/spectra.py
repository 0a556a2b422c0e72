"""What a run needs from the theory, and what only CLASS (or a stand-in for it) can give."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol, Self

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import Background
from eor_gp.reionization.history import History

# CLASS's arguments. One that varies is an array over samples; the others are numbers or text.
Cosmology = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Needs combine with `|`, to the larger of each."""

    sources: bool = False  # a model with galaxies
    history: bool = False
    l_max: int = 0  # lensed CMB spectra
    derived: frozenset[str] = frozenset()

    def __or__(self, other: Self) -> Self:
        pairs = {
            field.name: (getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        }
        return type(self)(
            **{name: a | b if isinstance(a, frozenset) else max(a, b) for name, (a, b) in pairs.items()}
        )

    @property
    def spectra(self) -> bool:
        """Whether anything is needed from CLASS beyond its background."""
        return bool(self.l_max or self.derived)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Arrays have a leading sample axis, and are NaN where CLASS failed."""

    cl: Mapping[str, Array]  # lensed tt, te, ee in muK^2, and pp, from l = 0
    derived: Mapping[str, Array]

    def finite(self) -> Mask:
        results = (*self.cl.values(), *self.derived.values())
        return np.all([np.isfinite(result.reshape(len(result), -1)[:, -1]) for result in results], axis=0)


class Solver(Protocol):
    def background(self, cosmology: Cosmology) -> Background: ...

    def spectra(self, cosmology: Cosmology, history: History | None) -> Spectra: ...
