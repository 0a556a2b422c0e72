"""The 21 cm power spectrum of gas with ionized bubbles, from the emulator."""

from collections.abc import Mapping

import numpy as np
import scipy

from eor_gp.base.arrays import Array, Values
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.base.errors import InputError
from eor_gp.base.kernels import kernel
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.base.parts import Needs
from eor_gp.likelihoods.base import Nuisance
from eor_gp.reionization.emulator.emulator import Emulator, load_emulator
from eor_gp.theory.bubbles import EvolvingBubbles
from eor_gp.theory.prediction import Prediction


def bin_edges(emulator: Emulator) -> Array:
    """In h/Mpc: (2, bins)."""
    return emulator.k * np.sqrt(emulator.k[1] / emulator.k[0]) ** np.array([[-1], [1]])


def grid_response(emulator: Emulator) -> Array:
    """Each bin of a linear spectrum, averaged over its modes with the cloud-in-cell window, over P(k_mean)."""
    share, mu, turn = (scipy.stats.qmc.Sobol(3, scramble=False).random(512) + 1 / 1024).T
    low, high = bin_edges(emulator)[..., None]
    k, across = np.cbrt(low**3 + share * (high**3 - low**3)), np.sqrt(1 - mu**2)
    axes = np.array([mu, across * np.cos(np.pi / 2 * turn), across * np.sin(np.pi / 2 * turn)])
    window = np.prod(np.sinc(k * axes[:, None] * emulator.cell / (2 * np.pi)), axis=0) ** 4
    linear = LinearSpectrum(LinearCosmology())
    return np.mean(window * linear.power(k), axis=1) / linear.power(k.mean(axis=1))


class PatchySignal:
    """P_21 = T^2 [(b + Q_HI f mu^2)^2 P_lin + S], for neutral gas that moves with the matter.

    b = cross / matter and S = auto - cross^2 / matter are the emulator's, and P_lin is CLASS's. The part of
    the neutral gas that follows the density therefore has baryon wiggles, and the scatter S has none.
    """

    def __init__(self, z: Array, k: Array) -> None:
        """`z` rises, and `k` is in 1/Mpc in the reference cosmology."""
        emulator = load_emulator()
        (z_min, z_max), k_max = emulator.ranges["z"], round(FIDUCIAL["h"] * emulator.k_mean[-1], 2)
        if z[0] < z_min or z[-1] > z_max or k.max() > k_max:
            raise InputError(
                f"The patchy signal covers z = {z_min:g} to {z_max:g} and k up to {k_max:g} /Mpc, but eor_ska has "
                f"z = {z[0]:.4g} to {z[-1]:.4g} and k up to {k.max():.3g}. Narrow those, or set "
                "eor_ska.signal = 'linear'."
            )
        self._bubbles = EvolvingBubbles(z=tuple(z.tolist()))
        self._nodes, self._response = np.log(emulator.k_mean), grid_response(emulator)
        # The spline starts level, to join the constant that holds below the box's lowest k.
        basis = np.eye(len(self._nodes))
        cubics = scipy.interpolate.CubicSpline(
            self._nodes, basis, bc_type=((1, 0 * basis[0]), "not-a-knot")
        ).c
        self._to_cubics = cubics.T.reshape(len(basis), -1)

    @property
    def nuisance(self) -> Mapping[str, Nuisance]:
        return {}

    def needs(self, k_max: float, z_max: float) -> Needs:
        return Needs(k_max=k_max, z_max=z_max, observables=(self._bubbles,))

    def power(self, prediction: Prediction, nuisance: Values, z: Array, ln_k: Array, mu2: Array) -> Array:
        matter, emulated, h = (
            prediction.spectra.power,
            prediction.of(self._bubbles),
            prediction.background.h,
        )
        assert matter is not None
        bias, temperature = emulated.cross / emulated.matter, emulated.brightness[..., None]
        scatter = (
            np.maximum(emulated.auto - bias * emulated.cross, 0) / self._response / h[:, None, None] ** 3
        )
        amplitudes = temperature * np.array([bias, np.sqrt(scatter)])
        cubics = (amplitudes.reshape(-1, len(self._nodes)) @ self._to_cubics).reshape(
            *amplitudes.shape[:3], -1, 4
        )
        flow = emulated.brightness * emulated.Q_HI * matter.growth_rate(z)
        linear = np.exp(matter.ln_power(ln_k, z))
        return _combine(self._nodes, cubics, flow, linear, ln_k, mu2, np.log(h))


@kernel(fastmath={"contract"})
def _combine(
    nodes: Array, cubics: Array, flow: Array, linear: Array, ln_k: Array, mu2: Array, ln_h: Array
) -> Array:
    """`cubics` are the splines of T b and T sqrt(S) in ln(k Mpc / h), which hold their values past the `nodes`."""
    power, last = np.empty((max(len(flow), len(linear)), *ln_k.shape[1:])), len(nodes) - 2
    for sample in range(len(power)):
        own, seen, shift = (
            min(sample, cubics.shape[1] - 1),
            min(sample, len(ln_k) - 1),
            ln_h[min(sample, len(ln_h) - 1)],
        )
        for z in range(power.shape[1]):
            bias, scatter, speed = cubics[0, own, z], cubics[1, own, z], flow[min(sample, len(flow) - 1), z]
            wanted, angles, density, i = (
                ln_k[seen, z],
                mu2[seen, z],
                linear[min(sample, len(linear) - 1), z],
                0,
            )
            for mode in range(len(wanted)):
                x = min(max(wanted[mode] - shift, nodes[0]), nodes[last + 1])
                while i < last and x > nodes[i + 1]:
                    i += 1
                while i > 0 and x < nodes[i]:
                    i -= 1
                t = x - nodes[i]
                b = ((bias[i, 0] * t + bias[i, 1]) * t + bias[i, 2]) * t + bias[i, 3]
                s = ((scatter[i, 0] * t + scatter[i, 1]) * t + scatter[i, 2]) * t + scatter[i, 3]
                power[sample, z, mode] = (b + speed * angles[mode]) ** 2 * density[mode] + s * s
    return power
