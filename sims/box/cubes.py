"""Users' own density and source cubes: reading and checking them."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within
from eor_gp.sims.simulation import MAX_CELLS, require_memory

from .bubbles import ionized_fraction

MAX_ZETA = 1e12
RAW_SUFFIXES = (".bin", ".dat", ".raw", ".f32")
BYTES_PER_CELL = 60.0


def read_cube(source: str | Path) -> Array:
    """A .npy file; FILE.npz, or FILE.npz:NAME if it holds several cubes; or bare little-endian float32."""
    text = str(source)
    stem, colon, name = text.rpartition(":")
    path, name = (Path(stem), name) if colon and stem.lower().endswith(".npz") else (Path(text), "")
    if path.suffix.lower() in RAW_SUFFIXES:
        size = path.stat().st_size
        n = round(math.cbrt(size / 4))
        if 4 * n**3 != size or not size:
            raise InputError(
                f"{path}: {size} bytes are not a cube of float32 without a header. Save it as .npy."
            )
        return np.memmap(path, "<f4", "r", shape=(n, n, n))
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            return content
        with content:
            if name in content or (not name and len(content) == 1):
                return content[name or content.files[0]]
            names = ", ".join(content.files)
    except OSError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: not a whole .npy or .npz file of numbers. Bare float32 is read from files that end in "
            f"{', '.join(RAW_SUFFIXES)}."
        ) from error
    raise InputError(f"{path} holds the arrays: {names}. Choose one, as in {path}:NAME.")


def _cube(values: ArrayLike, name: str, low: float, high: float, meaning: str) -> Array:
    """`values` as float32 in C order, between `low` and `high` up to rounding."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked cells. Fill them first.")
    cube = np.asarray(values)
    if cube.ndim != 3 or len(set(cube.shape)) != 1 or not 1 <= len(cube) <= MAX_CELLS:
        raise InputError(
            f"{name} must be a cube of at most {MAX_CELLS} cells a side, but has shape {cube.shape}."
        )
    if cube.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, not {cube.dtype}.")
    require_memory(BYTES_PER_CELL * cube.size, name)
    least, most, slack = float(cube.min()), float(cube.max()), 1e-6
    if not (least >= low - slack and most <= high + slack):
        with np.errstate(invalid="ignore"):
            wrong = ~((cube >= low - slack) & (cube.astype(float) <= high + slack))
        cell = tuple(int(i) for i in np.unravel_index(wrong.argmax(), cube.shape))
        raise InputError(f"{name} is {cube[cell]:g} in cell {cell} ({wrong.sum()} such cells). {meaning}")
    cube = np.require(cube, np.float32, ("C", "W")).view(np.ndarray)
    return cube if low <= least and most <= high else np.clip(cube, np.float32(low), np.float32(high))


def checked_density(values: ArrayLike, name: str = "delta") -> Array:
    meaning = "It must be the contrast rho / mean(rho) - 1, finite and at least -1."
    delta = _cube(values, name, -1.0, 1e30, meaning)
    # Part of a larger box may be denser than the mean, but only rho / mean(rho) or rho is nowhere negative.
    mean = float(delta.mean(dtype=np.float32))
    if (mean > 0.5 or 0 < mean < 0.01) and delta.min() >= 0:
        raise InputError(f"{name} has mean {mean:.4g} and no negative cell, like a density. {meaning}")
    return delta


def checked_sources(values: ArrayLike, delta: Array, name: str = "fcoll") -> Array:
    fcoll = _cube(values, name, 0.0, 1e20, "It must be finite and not negative.")
    if fcoll.shape != delta.shape:
        raise InputError(f"{name} has {len(fcoll)} cells a side, and the density {len(delta)}.")
    return fcoll


def ionize(delta: ArrayLike, fcoll: ArrayLike, zeta: float) -> Array:
    """The ionized fraction x_HII (float32) of a periodic cube whose cells emit zeta fcoll (1 + delta) photons.

    A cell without gas emits nothing. It counts as ionized once photons reach it, and passes them on.
    """
    require_within("zeta", zeta, 0, MAX_ZETA)
    density = checked_density(delta)
    return ionized_fraction(density, checked_sources(fcoll, density), zeta)
