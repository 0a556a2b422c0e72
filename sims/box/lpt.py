"""Initial conditions and second-order Lagrangian perturbation theory (Scoccimarro 1998, Appendix D).

Derivatives are spectral. Each 3D transform is one pass along x and then 2D transforms of single planes,
which fit the processor's cache and share their passes between derivatives.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import fft

from eor_gp.base.arrays import Array
from eor_gp.base.linear import LinearSpectrum
from eor_gp.sims.threads import threaded

from .shells import signed_offsets

Modes = NDArray[np.complexfloating[Any, Any]]


def _derivative(n: int) -> Array:
    """The wavenumbers, with zero for the Nyquist mode, whose derivative is undefined."""
    k = signed_offsets(n)
    return np.where(2 * k == -n, 0, k).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _colour(plane: Modes, kx: int, k: NDArray[np.int64], amplitude: Array, fixed: bool) -> None:
    n = k.size
    for y in range(n):
        across = kx * kx + k[y] * k[y]
        kept = 0 if 2 * kx == -n or 2 * k[y] == -n else (n + 1) // 2
        for z in range(kept):
            mode, scale = plane[y, z], amplitude[across + z * z]
            if fixed:
                scale *= np.float32(math.sqrt(2.0)) / np.sqrt(mode.real**2 + mode.imag**2 + np.float32(1e-30))
            plane[y, z] = complex(mode.real * scale, mode.imag * scale)
        plane[y, kept:] = 0


def draw_modes(
    modes: Modes,
    spectrum: LinearSpectrum,
    size: float,
    seed: int | tuple[int, ...],
    fixed: bool,
    threads: int,
) -> None:
    """Fill `modes` with the Fourier coefficients of a linear density field at z = 0, in a box of `size` Mpc/h.

    With `fixed`, only the phases are random (Angulo & Pontzen 2016).
    """
    n = len(modes)
    k, streams = signed_offsets(n), np.random.SeedSequence(seed).spawn(n)
    lengths = 2 * math.pi / size * np.sqrt(np.arange(3 * (n // 2) ** 2 + 1))
    amplitude = np.sqrt(spectrum.power(lengths) / (2 * size**3)).astype(np.float32)

    def draw(x: int) -> None:
        generator = np.random.Generator(np.random.SFC64(streams[x]))
        generator.standard_normal(dtype=np.float32, out=modes[x].view(np.float32))
        _colour(modes[x], k[x], k, amplitude, fixed)

    threaded(draw, range(n), threads)
    # The field is real, so half of the plane k_z = 0 mirrors the other half.
    face = modes[:, :, 0]
    mirrored = (k[:, None] < 0) | ((k[:, None] == 0) & (k < 0))
    face[mirrored] = face[np.ix_(-k, -k)].conj()[mirrored]


@njit(cache=True, nogil=True, fastmath=True)
def _second_order_source(tides: Array) -> None:
    """Replace the first of phi_xz, phi_yz, phi_zz, phi_xx, phi_xy and phi_yy by the second-order source."""
    xz, yz, zz, xx, xy, yy = tides[0], tides[1], tides[2], tides[3], tides[4], tides[5]
    for i in range(xz.size):
        xz[i] = xx[i] * yy[i] + (xx[i] + yy[i]) * zz[i] - xy[i] * xy[i] - xz[i] * xz[i] - yz[i] * yz[i]


def workspace(n: int) -> tuple[Array, Modes]:
    """Room for the displacements of n^3 particles, and the part of it that takes the density's modes."""
    room = np.empty((6, n, n, 2 * (n // 2 + 1)), np.float32)
    return room, room[0].view(np.complex64)


def displace(room: Array, threads: int) -> None:
    """Turn the modes in a `workspace` into displacements, in place and in units of the box over 2 pi.

    A particle moves by D room[:3] + |D_2| room[3:]. The last axis keeps its padding.
    """
    n, modes = room.shape[1], room.view(np.complex64)
    numpy_fft: Any = np.fft  # it can write into a given array, though its stubs allow only double precision
    k = _derivative(n)
    ky, kz = np.meshgrid(k, np.abs(k[: n // 2 + 1]), indexing="ij")
    d_dy, d_dz, across = 1j * ky, 1j * kz, ky * ky + kz * kz
    shares = np.array_split(np.arange(n), threads)

    def solve(fields: Modes) -> None:
        """From a source's modes in the first field to phi = source / k^2 and its derivatives along x."""

        def divide(planes: Iterable[int]) -> None:
            for x in planes:
                square = across + k[x] ** 2
                square[square == 0] = np.inf
                fields[0, x] *= n * n / square  # the planes' transforms divide by n^2
                for order in range(1, len(fields)):
                    np.multiply(fields[order - 1, x], 1j * k[x], out=fields[order, x])

        threaded(divide, shares, threads)
        fft.ifft(fields, axis=1, norm="forward", overwrite_x=True, workers=threads)

    def gradient(first: int, x: int, parts: Modes) -> None:
        """Store grad phi of plane x, and leave it in `parts`, not yet transformed along z."""
        phi, phi_x = modes[first : first + 2, x]
        numpy_fft.ifft(phi_x, axis=0, out=parts[0])
        numpy_fft.ifft(np.multiply(phi, d_dy, out=parts[1]), axis=0, out=parts[1])
        np.multiply(numpy_fft.ifft(phi, axis=0, out=parts[2]), d_dz, out=parts[2])
        numpy_fft.irfft(parts[:3], n, out=room[first : first + 3, x, :, :n])

    def first_order(planes: Iterable[int]) -> None:
        parts, tides = np.empty((6, *ky.shape), np.complex64), np.empty((6, n, n), np.float32)
        d_dy2 = d_dy * d_dy
        for x in planes:
            parts[3] = modes[2, x]
            np.multiply(modes[1, x], d_dy, out=parts[4])
            np.multiply(modes[0, x], d_dy2, out=parts[5])
            numpy_fft.ifft(parts[3:], axis=1, out=parts[3:])
            gradient(0, x, parts)
            parts[:3] *= d_dz
            _second_order_source(numpy_fft.irfft(parts, n, out=tides).reshape(6, -1))
            numpy_fft.rfft(tides[0], norm="forward", out=parts[0])
            numpy_fft.fft(parts[0], axis=0, norm="forward", out=modes[3, x])

    def second_order(planes: Iterable[int]) -> None:
        parts = np.empty((3, *ky.shape), np.complex64)
        for x in planes:
            gradient(3, x, parts)

    solve(modes[:3])
    threaded(first_order, shares, threads)
    fft.fft(modes[3], axis=0, norm="forward", overwrite_x=True, workers=threads)
    solve(modes[3:5])
    threaded(second_order, shares, threads)
