"""Compressed constraints from the Lyman-alpha forest."""

from dataclasses import dataclass
from typing import Any

from .catalog import open_keyed, shipped_table
from .text import Source

_LYA_RANGES = {
    "z_star": (1.0, 7.0),
    "k_star": (1e-4, 0.2),
    "delta2": (1e-3, 10.0),
    "delta2_err": (1e-6, 10.0),
    "n": (-4.0, 0.0),
    "n_err": (1e-6, 10.0),
    "corr": (-0.9999, 0.9999),
}
_LYA_TITLES = [name.replace("_", "") for name in _LYA_RANGES]


@dataclass(frozen=True, kw_only=True)
class LyaData:
    """Amplitude and slope of the linear matter power at `z_star` and `k_star` (s/km), jointly Gaussian."""

    name: str
    references: tuple[str, ...]
    origins: tuple[str, ...]
    z_star: float
    k_star: float
    delta2: float
    delta2_err: float
    n: float
    n_err: float
    corr: float


def lya_keys() -> list[str]:
    return shipped_table("lya_compressed", _LYA_TITLES).texts("key")


def load_lya(source: Source = "desi_dr1") -> LyaData:
    """A compressed Lyman-alpha constraint: a key of `lya_keys()`, or a one-row file with the same columns."""
    selection = open_keyed(source, "lya_compressed", _LYA_TITLES, "Lyman-alpha constraint")
    values: dict[str, Any] = {
        name: float(selection.table.need(title, name).between(*limits)[0])
        for (name, limits), title in zip(_LYA_RANGES.items(), _LYA_TITLES, strict=True)
    }
    return LyaData(**selection.labels(), **values)
