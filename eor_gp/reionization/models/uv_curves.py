"""`gp` and `nodes`: the UV luminosity density as a Gaussian process around a double power law."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eor_gp.base.arrays import Array, Values, columns
from eor_gp.base.parameters import Derived, Interest, JointPrior, Parameter
from eor_gp.reionization import gp
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator

from .base import Batch, Galaxies
from .process import Process, UVCurve

Z_PIVOT = 6.0  # where the curves' amplitudes are given
PIVOT_INDEX = int(np.searchsorted(Z_GRID, Z_PIVOT - 1e-9))
NODES = (4.0, 6.0, 8.0, 10.0)  # redshifts

_PAPERS_PROCESS = Process("gp")
_TO_NODES = grid_interpolator(NODES)
# Mukherjee, Dey & Pal (2024), Eq. 15. The defaults are the posterior medians for uv17_a.
_POWER_LAW = {
    "log10_rho_pivot": Parameter(
        26.10, lower=24.0, upper=28.0, step=0.2, label=r"\log_{10}\rho_{\rm UV}(6)", interest=Interest.MIDDLE
    ),
    "uv_a": Parameter(0.18, lower=0.0, upper=0.3, step=0.07, label="a", interest=Interest.LOW),
    "uv_b": Parameter(0.68, lower=0.0, upper=1.5, step=0.3, label="b", interest=Interest.LOW),
    "uv_z1": Parameter(9.2, lower=6.0, upper=12.0, step=1.2, label="z_1", interest=Interest.LOW),
}
_NODE_DENSITIES = {
    "log10_rho_1": Parameter(26.47, lower=25.5, upper=27.5, step=0.2, label=r"\log_{10}\rho_{1}"),
    "log10_rho_2": Parameter(26.11, lower=25.0, upper=27.0, step=0.2, label=r"\log_{10}\rho_{2}"),
    "log10_rho_3": Parameter(25.64, lower=24.5, upper=26.5, step=0.2, label=r"\log_{10}\rho_{3}"),
    "log10_rho_4": Parameter(24.9, lower=23.0, upper=26.0, step=0.3, label=r"\log_{10}\rho_{4}"),
}


def power_law_shape(z: Array | float, values: Values) -> Array:
    """log10 of the double power law over its value at the bend, `uv_z1`: (samples, z)."""
    return gp.double_power_law(z, values["uv_a"], values["uv_b"], values["uv_z1"])


def _through_pivot(shape: Array, values: Values) -> Array:
    """Shift (samples, Z_GRID) curves so that they pass through log10_rho_pivot at Z_PIVOT.

    A flat prior there is a flat prior on Eq. 15's amplitude, without its degeneracies.
    """
    shift = values["log10_rho_pivot"] - shape[:, PIVOT_INDEX]
    return shape + shift[:, None]


def _mean_curve(z: Array, values: Values) -> Array:
    """log10 of the double power law that passes through log10_rho_pivot: (samples, z)."""
    shape = power_law_shape(np.append(z, Z_PIVOT), values)
    return values["log10_rho_pivot"][:, None] + shape[:, :-1] - shape[:, -1:]


def _log10_rho_at_bend(batch: Batch) -> Array:
    return batch.values["log10_rho_pivot"] - power_law_shape(Z_PIVOT, batch.values)[:, 0]


def _steepens_with_redshift(batch: Batch) -> Array:
    """Eq. 15 is symmetric in its two slopes, so the prior keeps the half with b >= a."""
    return np.where(batch.values["uv_b"] >= batch.values["uv_a"], 0.0, -np.inf)


class AroundPowerLaw(Galaxies):
    """What the models whose mean curve is the double power law declare alike."""

    @property
    def joint_priors(self) -> tuple[JointPrior, ...]:
        return (JointPrior(("uv_a", "uv_b"), _steepens_with_redshift),)

    @property
    def derived(self) -> Mapping[str, Derived]:
        return {"log10_rho_z1": Derived(_log10_rho_at_bend, label=r"\log_{10}\rho_{z_1}")}


@dataclass(frozen=True)
class GaussianProcess(AroundPowerLaw):
    """The double power law plus a GP, with every parameter of both left to the sampler.

    Attributes:
        kernel: The GP's, which a run sets as `reio_kernel`. It decides the number of coefficients.
    """

    name = "gp"

    kernel: gp.KernelName = "rbf"

    @cached_property
    def process(self) -> Process:
        """The GP in log10 rho_UV."""
        return Process("gp", gp.KERNELS[self.kernel])

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {**super().parameters, **_POWER_LAW, **self.process.parameters}

    @property
    def uv_curve(self) -> UVCurve:
        return UVCurve(process=self.process, z_anchor=Z_PIVOT, mean=_mean_curve, mean_names=tuple(_POWER_LAW))

    def log10_rho(self, batch: Batch) -> Array:
        shape = power_law_shape(Z_GRID, batch.values) + self.process.curve(batch.values)
        return _through_pivot(shape, batch.values)


class Nodes(AroundPowerLaw):
    """The GP's conditional mean through four free nodes, around a double power law that was fitted before."""

    name = "nodes"
    weighting = "equal"
    held = (*_POWER_LAW, _PAPERS_PROCESS.length_name)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        length = {_PAPERS_PROCESS.length_name: _PAPERS_PROCESS.log10_length}
        return {**super().parameters, **_NODE_DENSITIES, **_POWER_LAW, **length}

    def log10_rho(self, batch: Batch) -> Array:
        values = batch.values
        mean = _through_pivot(power_law_shape(Z_GRID, values), values)
        residuals = columns(values, tuple(_NODE_DENSITIES)) - mean @ _TO_NODES
        weights = [gp.node_weights(NODES, length) for length in 10 ** values[_PAPERS_PROCESS.length_name]]
        if len(weights) == 1:  # one product of matrices serves the whole batch
            curves = residuals @ weights[0]
        else:
            curves = (residuals[:, None] @ np.array(weights))[:, 0]
        curves += mean
        return curves
