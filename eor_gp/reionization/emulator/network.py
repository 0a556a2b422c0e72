"""What the emulator's networks take and give, shared by their training and their evaluation.

Redshift, sigma8 and w0 act on the fields only through the linear and second-order growth, and photon
conservation ties zeta to Q_HI. The outputs are scaled so that the limits Q_HI = 0 and 1 are exact.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.kernels import kernel
from eor_gp.base.linear import (
    CRITICAL_DENSITY_MSUN_MPC3,
    eisenstein_hu,
    growth,
    lagrangian_radius,
    top_hat_rule,
)

from .spectra import BINS

FEATURES = ("amplitude", "slope", "n_s", "baryons", "second_order", "cell_mass", "mass", "state")
AMPLITUDE, MASS = FEATURES.index("amplitude"), FEATURES.index("mass")
# The networks, and how many of the features each takes.
NETWORKS = {"matter": 6, "collapsed": 7, "neutral": 8}
# Columns of the last network's outputs.
BIAS, SCATTER, VOLUME = slice(0, BINS), slice(BINS, 2 * BINS), slice(2 * BINS, None)
_GAUSS_NODES = 18
_CHUNK = 1024  # points whose hidden layers fit the processor's cache


@kernel(fastmath=True)
def _ln_sigma(
    radius: float, Omega_m: float, Omega_b: float, h: float, n_s: float, x: Array, tilted: Array, k: Array
) -> float:
    """Up to a term that is the same for all radii. `tilted` are the rule's weights times x^(3 + n_s)."""
    for j in range(x.size):
        k[j] = x[j] / radius
    transfer, variance = eisenstein_hu(k, Omega_m, Omega_b, h), 0.0
    for j in range(x.size):
        variance += tilted[j] * transfer[j] ** 2
    return 0.5 * (math.log(variance) - (3 + n_s) * math.log(radius))


@kernel(fastmath=True)
def _features(points: Array, cell: float, x: Array, ln_x: Array, weights: Array, out: Array) -> None:
    tilted, k, slope, mass = np.empty_like(x), np.empty_like(x), 0.0, 0.0
    for i in range(len(out)):
        z, log10_Mmin, Omega_m, Omega_b = points[0, i], points[1, i], points[2, i], points[3, i]
        h, sigma8, n_s, w0 = points[4, i], points[5, i], points[6, i], points[7, i]
        changed = i == 0
        for row in range(1, len(points)):
            changed |= points[row, i] != points[row, i - 1]
        if changed:  # and not just the redshift
            for j in range(x.size):
                tilted[j] = weights[j] * math.exp((3 + n_s) * ln_x[j])
            shape = (Omega_m, Omega_b, h, n_s, x, tilted, k)
            of_cell = _ln_sigma(cell * (0.75 / math.pi) ** (1 / 3), *shape)
            slope = of_cell - _ln_sigma(8.0, *shape)
            mass = math.exp(of_cell - _ln_sigma(lagrangian_radius(10.0**log10_Mmin, Omega_m, h), *shape))
        linear, second = growth(z, Omega_m, w0)
        out[i, 0], out[i, 1], out[i, 2] = math.log(sigma8 * linear) + slope, slope, n_s
        out[i, 3], out[i, 4], out[i, 6] = Omega_b / Omega_m, second, mass
        out[i, 5] = math.log(CRITICAL_DENSITY_MSUN_MPC3 * Omega_m * cell**3 / h)


def features(points: Array, cell: float) -> Array:
    """(points, FEATURES) from (PARAMETERS, points), for cells `cell` Mpc/h wide. `state` is left at zero.

    `amplitude` is ln sigma of a cell at z, `slope` ln of its ratio to sigma_8, `mass` its ratio to sigma(M_min).
    """
    (x, weights), out = top_hat_rule(_GAUSS_NODES), np.zeros((points.shape[1], len(FEATURES)))
    _features(points, cell, x, np.log(x), weights, out)
    return out


def state(Q_HI: Array) -> Array:
    return np.log((Q_HI + 0.04) / (1.01 - Q_HI))


def rarity(inputs: Array) -> Array:
    """About -ln of the mean collapsed fraction, from the peak height of the lightest haloes."""
    height = 1.686 * inputs[:, MASS] * np.exp(-inputs[:, AMPLITUDE])
    return 0.5 + height + 0.3 * height**2


def encode_collapsed(inputs: Array, fcoll: Array) -> Array:
    return np.log(-np.log(fcoll) / rarity(inputs))[:, None]


def decode_collapsed(inputs: Array, outputs: Array) -> Array:
    return np.exp(-np.minimum(np.exp(outputs[:, 0]) * rarity(inputs), 600.0))


def encode_matter(inputs: Array, matter: Array) -> Array:
    return np.log(matter) - 2 * inputs[:, AMPLITUDE, None]


def decode_matter(inputs: Array, outputs: Array) -> Array:
    return np.exp(outputs + 2 * inputs[:, AMPLITUDE, None])


def _coherent(Q: Array) -> Array:
    """The share of bias^2 kept apart from the scatter. With all of it, the scatter would dip sharply."""
    return 1 - 0.5 * (1 - Q) ** 2


def encode_neutral(Q_HI: Array, matter: Array, Q_HI_volume: Array, auto: Array, cross: Array) -> Array:
    """The inverse of `decode_neutral`, for 0 < Q_HI < 1."""
    Q, bias = Q_HI[:, None], cross / matter
    patchiness = Q * (1 - Q)
    scatter = np.maximum(auto / matter - _coherent(Q) * bias**2, 1e-9) / patchiness**2
    volume = (Q_HI_volume[:, None] - Q) / patchiness
    return np.hstack([np.arcsinh((Q - bias) / patchiness), np.log(scatter), volume])


def decode_neutral(Q_HI: Array, matter: Array, outputs: Array) -> tuple[Array, Array, Array]:
    """Q_HI_volume and the auto and cross spectra of a field that is a bias times delta, plus scatter."""
    Q = Q_HI[:, None]
    patchiness = Q * (1 - Q)
    bias = Q - patchiness * np.sinh(outputs[:, BIAS])
    square = bias**2
    auto = matter * np.maximum(_coherent(Q) * square + patchiness**2 * np.exp(outputs[:, SCATTER]), square)
    volume = np.minimum(np.maximum(Q + patchiness * outputs[:, VOLUME], 0.0), 1.0)
    return volume[:, 0], auto, bias * matter


def error_terms(inputs: Array, Q_HI: Array, fcoll: Array) -> Array:
    """What ln of the emulator's relative errors is linear in."""
    rare = np.log(np.minimum(1 + (1 - Q_HI) / fcoll / 40, 1e4))
    return np.column_stack([np.log(Q_HI + 0.05), np.log(1.01 - Q_HI), rare, inputs[:, AMPLITUDE]])


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with tanh between its layers, each a matrix of weights over a row of offsets."""

    layers: tuple[Array, ...]

    @classmethod
    def stored(cls, arrays: Mapping[str, Array], name: str) -> "Network":
        return cls(tuple(arrays[key] for key in sorted(arrays) if key.startswith(f"{name}_layer")))

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}_layer{i}": layer for i, layer in enumerate(self.layers)}

    def hidden(self, inputs: Array) -> Array:
        """The last hidden layer, from as many of the inputs' columns as the network takes."""
        values = inputs[:, : len(self.layers[0]) - 1]
        for layer in self.layers[:-1]:
            values = values @ layer[:-1]
            values += layer[-1]
            np.tanh(values, out=values)
        return values

    def __call__(self, inputs: Array) -> Array:
        if len(inputs) > _CHUNK:
            return np.concatenate([self(inputs[i : i + _CHUNK]) for i in range(0, len(inputs), _CHUNK)])
        return self.hidden(inputs) @ self.layers[-1][:-1] + self.layers[-1][-1]
