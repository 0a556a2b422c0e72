"""Initial conditions and second-order Lagrangian perturbation theory (Scoccimarro 1998, Appendix D).

Each order's displacement is the gradient of a potential phi, with -laplacian(phi) equal to a source: first the
linear density, and then a product of the first potential's second derivatives.

Derivatives are spectral. Each 3D transform is one pass along x and then 2D transforms of single planes,
which fit the processor's cache and share their passes between derivatives. All of it happens in one array,
the workspace, which is real or complex as each step needs.
"""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel
from eor_gp.base.linear import LinearSpectrum

from .shells import signed_offsets
from .threads import map_in_threads

Modes = NDArray[np.complexfloating[Any, Any]]

# Where the three fields of each order begin in the workspace.
_FIRST_ORDER = 0
_SECOND_ORDER = 3
_plane_fft: Any = np.fft  # it can write into a given array, though its stubs allow only double precision


def new_workspace(n: int) -> tuple[Array, Modes]:
    """Allocate the workspace for n^3 particles.

    Returns:
        The workspace, (6, n, n, n + padding), and the view of it that `draw_modes` fills, (n, n, n // 2 + 1).
    """
    workspace = np.empty((6, n, n, 2 * (n // 2 + 1)), np.float32)
    return workspace, workspace[_FIRST_ORDER].view(np.complex64)


def draw_modes(
    modes: Modes,
    spectrum: LinearSpectrum,
    size: float,
    seed: int | tuple[int, ...],
    *,
    fixed: bool,
    threads: int,
) -> None:
    """Fill `modes` with the Fourier coefficients of a linear density field at z = 0.

    Args:
        modes: From `new_workspace`.
        spectrum: The field's spectrum.
        size: The side of the box, in Mpc/h.
        seed: Each plane of k_x has a stream of its own from this, so threads change nothing.
        fixed: Draw only the phases (Angulo & Pontzen 2016).
        threads: The threads that share the work.
    """
    n = len(modes)
    k = signed_offsets(n)
    streams = np.random.SeedSequence(seed).spawn(n)
    k_by_square = 2 * math.pi / size * np.sqrt(np.arange(3 * (n // 2) ** 2 + 1))
    rms_by_square = np.sqrt(spectrum.power(k_by_square) / (2 * size**3)).astype(np.float32)

    def draw(planes: Iterable[int]) -> None:
        for x in planes:
            generator = np.random.Generator(np.random.SFC64(streams[x]))
            generator.standard_normal(dtype=np.float32, out=modes[x].view(np.float32))
            _scale_white_noise(modes[x], k[x], k, rms_by_square, fixed)

    map_in_threads(draw, np.array_split(np.arange(n), threads), threads)

    # The field is real, so half of the plane k_z = 0 mirrors the other half.
    face = modes[:, :, 0]
    kx = k[:, None]
    mirrored = (kx < 0) | ((kx == 0) & (k < 0))
    face[mirrored] = face[np.ix_(-k, -k)].conj()[mirrored]


def displace(workspace: Array, threads: int) -> None:
    """Turn the modes in a workspace into displacements, in place.

    A particle then moves by D workspace[:3] + |D_2| workspace[3:], in units of the box's side over 2 pi.
    The first axis is that of the components x, y and z. The last axis keeps its padding.
    """
    solver = _PotentialSolver(workspace)
    modes = solver.modes
    shares = np.array_split(np.arange(solver.n), threads)

    def solve_along_x(fields: Modes) -> None:
        map_in_threads(partial(solver.divide_by_k_squared, fields), shares, threads)
        fft.ifft(fields, axis=1, norm="forward", overwrite_x=True, workers=threads)

    solve_along_x(modes[_FIRST_ORDER : _FIRST_ORDER + 3])  # phi, phi_x and phi_xx
    map_in_threads(solver.finish_first_order, shares, threads)
    fft.fft(modes[_SECOND_ORDER], axis=0, norm="forward", overwrite_x=True, workers=threads)
    solve_along_x(modes[_SECOND_ORDER : _SECOND_ORDER + 2])  # phi and phi_x
    map_in_threads(solver.finish_second_order, shares, threads)


class _PotentialSolver:
    """The steps of `displace` that work on single planes of x, and so can run side by side."""

    def __init__(self, workspace: Array) -> None:
        self.workspace = workspace
        self.modes = workspace.view(np.complex64)
        self.n = workspace.shape[1]
        k = signed_offsets(self.n)
        self.k = np.where(2 * k == -self.n, 0, k).astype(np.float32)  # the Nyquist mode has no derivative
        ky, kz = np.meshgrid(self.k, np.abs(self.k[: self.n // 2 + 1]), indexing="ij")
        self.d_dy = 1j * ky
        self.d_dz = 1j * kz
        self.kyz_squared = ky * ky + kz * kz

    def divide_by_k_squared(self, fields: Modes, planes: Iterable[int]) -> None:
        """Turn the source's modes in fields[0] into phi's, and put its derivatives along x in the other fields."""
        for x in planes:
            k_squared = self.kyz_squared + self.k[x] ** 2
            k_squared[k_squared == 0] = np.inf
            fields[0, x] *= self.n * self.n / k_squared  # the planes' transforms divide by n^2
            for order in range(1, len(fields)):
                np.multiply(fields[order - 1, x], 1j * self.k[x], out=fields[order, x])

    def finish_first_order(self, planes: Iterable[int]) -> None:
        """Store the first order's displacements, and the second order's source, transformed along y and z."""
        scratch = np.empty((6, *self.d_dy.shape), np.complex64)
        tides = np.empty((6, self.n, self.n), np.float32)
        d2_dy2 = self.d_dy * self.d_dy
        for x in planes:
            # The last three planes of the scratch take phi_xx, phi_xy and phi_yy.
            phi, phi_x, phi_xx = self.modes[_FIRST_ORDER : _FIRST_ORDER + 3, x]
            scratch[3] = phi_xx
            np.multiply(phi_x, self.d_dy, out=scratch[4])
            np.multiply(phi, d2_dy2, out=scratch[5])
            _plane_fft.ifft(scratch[3:], axis=1, out=scratch[3:])
            # The first three take the gradient, and then its derivatives along z.
            self._store_gradient(_FIRST_ORDER, x, scratch)
            scratch[:3] *= self.d_dz
            _plane_fft.irfft(scratch, self.n, out=tides)

            _second_order_source(tides.reshape(6, -1))
            _plane_fft.rfft(tides[0], norm="forward", out=scratch[0])
            _plane_fft.fft(scratch[0], axis=0, norm="forward", out=self.modes[_SECOND_ORDER, x])

    def finish_second_order(self, planes: Iterable[int]) -> None:
        """Store the second order's displacements."""
        scratch = np.empty((3, *self.d_dy.shape), np.complex64)
        for x in planes:
            self._store_gradient(_SECOND_ORDER, x, scratch)

    def _store_gradient(self, order: int, x: int, scratch: Modes) -> None:
        """Replace plane x of an order's fields by grad phi. scratch[:3] keeps it, not yet transformed along z."""
        phi, phi_x = self.modes[order : order + 2, x]
        along_x, along_y, along_z = scratch[:3]
        _plane_fft.ifft(phi_x, axis=0, out=along_x)
        np.multiply(phi, self.d_dy, out=along_y)
        _plane_fft.ifft(along_y, axis=0, out=along_y)
        _plane_fft.ifft(phi, axis=0, out=along_z)
        along_z *= self.d_dz
        _plane_fft.irfft(scratch[:3], self.n, out=self.workspace[order : order + 3, x, :, : self.n])


@kernel(nogil=True, fastmath=True)
def _scale_white_noise(
    plane: Modes, kx: int, k: NDArray[np.int64], rms_by_square: Array, fixed: bool
) -> None:
    """Give a plane of unit normal deviates the rms that belongs to each k^2, and clear its Nyquist modes."""
    n = k.size
    for y in range(n):
        kxy_squared = kx * kx + k[y] * k[y]
        is_nyquist = 2 * kx == -n or 2 * k[y] == -n
        kept = 0 if is_nyquist else (n + 1) // 2
        for z in range(kept):
            mode = plane[y, z]
            scale = rms_by_square[kxy_squared + z * z]
            if fixed:
                scale *= np.float32(math.sqrt(2.0)) / np.sqrt(mode.real**2 + mode.imag**2 + np.float32(1e-30))
            plane[y, z] = complex(mode.real * scale, mode.imag * scale)
        plane[y, kept:] = 0


@kernel(nogil=True, fastmath=True)
def _second_order_source(tides: Array) -> None:
    """Replace the first of phi_xz, phi_yz, phi_zz, phi_xx, phi_xy and phi_yy by the second-order source."""
    xz, yz, zz, xx, xy, yy = tides[0], tides[1], tides[2], tides[3], tides[4], tides[5]
    for i in range(xz.size):
        xz[i] = xx[i] * yy[i] + (xx[i] + yy[i]) * zz[i] - xy[i] * xy[i] - xz[i] * xz[i] - yz[i] * yz[i]
