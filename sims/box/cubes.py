"""Cubes that come from a caller: reading them, checking them, and ionizing them."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eor_gp.base.arguments import file_path, real_number
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError

from .bubbles import ionized_fraction
from .geometry import MAX_CELLS, require_free_memory

Cube = str | Path | ArrayLike  # an array, or a file that `read_cube` takes

MAX_ZETA = 1e12
RAW_SUFFIXES = (".bin", ".dat", ".raw", ".f32")
_BYTES_PER_CELL = 60.0  # for a map and its spectra
_ROUNDING = 1e-6  # a value this far past its limits is moved onto them


def ionize(delta: ArrayLike, fcoll: ArrayLike, zeta: float) -> Array:
    """The photon-conserving ionization map of a periodic box (Choudhury & Paranjape 2018).

    A cell emits zeta fcoll (1 + delta) photons for each hydrogen atom of a mean cell. A cell without gas emits
    nothing. It counts as ionized once photons reach it, and passes them on.

    Args:
        delta: The density contrast rho / mean(rho) - 1, of any real type: (n, n, n), for n up to 1600.
        fcoll: The collapsed fraction, or any other source that is not negative: (n, n, n).
        zeta: Ionizing photons per collapsed hydrogen atom.

    Returns:
        The ionized fraction x_HII of each cell, as float32: (n, n, n).

    Raises:
        InputError: If a cube has the wrong shape or an impossible value, or does not fit in memory.

    Example:
        >>> fcoll = np.zeros((8, 8, 8))
        >>> fcoll[4, 4, 4] = 1
        >>> x_hii = ionize(np.zeros((8, 8, 8)), fcoll, zeta=7)
        >>> int(np.sum(x_hii > 0.5))  # the source's cell and its six neighbours
        7
    """
    zeta = checked_zeta(zeta)
    density = checked_density(delta)
    return ionized_fraction(density, checked_fcoll(fcoll, density), zeta)


def open_cube(cube: Cube, role: str) -> tuple[ArrayLike, str]:
    """The values of an array or file, and what messages should call it: the file's name, or else its `role`."""
    if isinstance(cube, str | os.PathLike):
        return read_cube(cube), str(cube)
    return cube, role


def read_cube(source: str | os.PathLike[str]) -> Array:
    """Open a stored array, without checking its shape or values.

    Args:
        source: A .npy file; FILE.npz, or FILE.npz:NAME if it holds several arrays; or a file that ends in
            one of `RAW_SUFFIXES` and holds a cube of little-endian float32 without a header.

    Raises:
        InputError: If the file is missing or none of these.
    """
    stem, colon, name = str(source).rpartition(":")
    if not (colon and stem.lower().endswith(".npz")):
        stem = str(source)
        name = ""
    path = file_path("A cube", stem)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.suffix.lower() in RAW_SUFFIXES:
        return _read_raw(path)
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            return content
        with content:
            names = content.files
            if not name and len(names) == 1:
                return content[names[0]]
            if name in names:
                return content[name]
    except OSError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: not a whole .npy or .npz file of numbers. Bare float32 is read from files that end in "
            f"{', '.join(RAW_SUFFIXES)}."
        ) from error
    raise InputError(f"{path} holds the arrays: {', '.join(names)}. Choose one, as in {path}:NAME.")


def _read_raw(path: Path) -> Array:
    size = path.stat().st_size
    n = round(math.cbrt(size / 4))
    if 4 * n**3 != size or not size:
        raise InputError(f"{path}: {size} bytes are not a cube of float32 without a header. Save it as .npy.")
    return np.memmap(path, "<f4", "r", shape=(n, n, n))


# The kernels trust their arguments. Each function below returns what they need, float32 in C order, or else
# raises an InputError that calls the cube `name`. `delta` is the checked density that the cube belongs to.


def checked_zeta(zeta: float) -> float:
    """A number of photons per collapsed atom."""
    return real_number("zeta", zeta, 0, MAX_ZETA)


def checked_density(values: ArrayLike, name: str = "delta") -> Array:
    """A cube of the density contrast."""
    meaning = "It must be the contrast rho / mean(rho) - 1, finite and at least -1."
    cube = _real_cube(values, name)
    require_free_memory(_BYTES_PER_CELL * cube.size, name)
    delta, least = _within(cube, -1.0, 1e30, name, meaning)
    if least >= 0:
        # Part of a larger box may be denser than the mean, but only rho / mean(rho) or rho is nowhere negative.
        mean = float(delta.mean(dtype=np.float32))
        if mean > 0.5 or 0 < mean < 0.01:
            raise InputError(f"{name} has mean {mean:.4g} and no negative cell, like a density. {meaning}")
    return delta


def checked_fcoll(values: ArrayLike, delta: Array, name: str = "fcoll") -> Array:
    """A cube of the collapsed fraction, or of any other source."""
    fcoll, _ = _within(
        _cube_like(values, delta, name), 0.0, 1e20, name, "It must be finite and not negative."
    )
    return fcoll


def checked_ionized_fraction(values: ArrayLike, delta: Array, name: str = "x_HII") -> Array:
    """A cube of the ionized fraction."""
    x_hii, _ = _within(_cube_like(values, delta, name), 0.0, 1.0, name, "It must lie between 0 and 1.")
    return x_hii


def single_precision(values: ArrayLike, delta: Array, name: str) -> Array:
    """A cube of any values."""
    return _for_kernels(_cube_like(values, delta, name))


def _real_cube(values: ArrayLike, name: str) -> NDArray:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked cells. Fill them first.")
    try:
        cube = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a cube, but its rows differ in length.") from error
    if cube.ndim != 3 or len(set(cube.shape)) != 1 or not 1 <= len(cube) <= MAX_CELLS:
        raise InputError(
            f"{name} must be a cube of at most {MAX_CELLS} cells a side, but has shape {cube.shape}."
        )
    if cube.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, not {cube.dtype}.")
    return cube


def _cube_like(values: ArrayLike, delta: Array, name: str) -> NDArray:
    cube = _real_cube(values, name)
    if cube.shape != delta.shape:
        raise InputError(f"{name} has {len(cube)} cells a side, and the density {len(delta)}.")
    return cube


def _within(cube: NDArray, low: float, high: float, name: str, meaning: str) -> tuple[Array, float]:
    """The cube as the kernels take it, and its least value. `meaning` ends the message for a wrong cell."""
    least = float(cube.min())
    most = float(cube.max())
    if not (least >= low - _ROUNDING and most <= high + _ROUNDING):
        with np.errstate(invalid="ignore"):  # bytes in the wrong order can be signalling NaNs
            exact = cube.astype(float)
        wrong = ~((exact >= low - _ROUNDING) & (exact <= high + _ROUNDING))
        cell = tuple(int(i) for i in np.unravel_index(wrong.argmax(), cube.shape))
        raise InputError(f"{name} is {cube[cell]:g} in cell {cell} ({wrong.sum()} such cells). {meaning}")
    converted = _for_kernels(cube)
    if least < low or most > high:
        converted = np.clip(converted, np.float32(low), np.float32(high))
    return converted, least


def _for_kernels(cube: NDArray) -> Array:
    """Writable too, since numba would compile each kernel again for a read-only array."""
    return np.require(cube, np.float32, ("C", "W")).view(np.ndarray)
