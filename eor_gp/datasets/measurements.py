"""Rows of measurements and limits, in the one form that the likelihoods evaluate."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.arrays import Array

KINDS = np.array(["measurement", "lower_limit", "upper_limit"])  # indexed by a bound: 0, 1 or -1


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurements:
    """Rows of data. `value`, `err_lo`, `err_hi` and `kind` are as published, with NaN for an absent error.

    A model m costs chi2 = ((m - centre) / (sigma_lo if m < centre else sigma_hi))^2; a free side has infinite
    sigma. `notes` tell the user what was assumed or converted.
    """

    name: str
    references: tuple[str, ...]
    origins: tuple[str, ...]
    value: Array
    err_lo: Array
    err_hi: Array
    kind: NDArray[np.str_]
    centre: Array
    sigma_lo: Array
    sigma_hi: Array
    notes: tuple[str, ...] = field(default=(), metadata={"whole": True})

    @classmethod
    def measured(cls, value: Array, err_lo: Array, err_hi: Array, **others: Any) -> Self:
        """Rows with 1 sigma errors, none of them a limit."""
        published: dict[str, Any] = {
            "value": value,
            "err_lo": err_lo,
            "err_hi": err_hi,
            "kind": KINDS[[0] * len(value)],
        }
        return cls(centre=value, sigma_lo=err_lo, sigma_hi=err_hi, **published, **others)

    def __len__(self) -> int:
        return len(self.value)

    @property
    def papers(self) -> list[str]:
        """Each row's reference, short enough for a label: "Mason+2018"."""
        return [text.split()[0] if "+" in text[:25] else text[:40] for text in self.references]

    def _columns(self) -> dict[str, Any]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self) if not entry.metadata}
        return {name: value for name, value in values.items() if isinstance(value, tuple | np.ndarray)}

    def _indices(self, rows: ArrayLike) -> NDArray[np.intp]:
        rows = np.atleast_1d(rows)
        return np.arange(len(self))[rows if rows.size else rows.astype(int)]

    def select(self, rows: ArrayLike) -> Self:
        """Only `rows`: an index, several, or a mask."""
        kept = self._indices(rows)
        changes: dict[str, Any] = {
            name: tuple(column[row] for row in kept) if isinstance(column, tuple) else column[kept]
            for name, column in self._columns().items()
        }
        return replace(self, **changes)

    def without(self, rows: ArrayLike) -> Self:
        return self.select(np.setdiff1d(np.arange(len(self)), self._indices(rows)))

    def joined(self, other: Self) -> Self:
        """These rows, then those of `other`."""
        theirs = other._columns()
        changes: dict[str, Any] = {
            name: column + theirs[name] if isinstance(column, tuple) else np.append(column, theirs[name])
            for name, column in self._columns().items()
        }
        return replace(self, notes=tuple(dict.fromkeys(self.notes + other.notes)), **changes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Measurements):
    """Measurements at redshifts `z`."""

    z: Array
