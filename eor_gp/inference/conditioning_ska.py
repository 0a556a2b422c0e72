"""The change of variables of `conditioning`, when the SKA holds the GP's curve more tightly than the UV data.

Near the starting values the SKA's cells are linear in the curve and in the other parameters, so they act as
further Gaussian data on the curve. The Jacobian stays exact, so only the speed depends on how well they do.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.likelihoods.ska import PowerSpectrum
from eor_gp.reionization import gp
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator
from eor_gp.reionization.models import UV_MODES, Z_PIVOT

from .conditioning import _LOG10_LENGTHS, Conditioned
from .posterior import Posterior

_NODES = np.arange(4.0, 18.0, 0.25)
_HATS = np.maximum(1 - np.abs(Z_GRID - _NODES[:, None]) / 0.25, 0)
_NUDGE = 1e-3  # dex
_WEAKEST = 1.0  # per dex: a combination of nodes that is measured less well is left out
_OF_CURVE = ("log10_rho_pivot", "uv_", "gp_")


class ConditionedOnSka(Conditioned):
    """As `Conditioned`, if the run has no SKA data or its starting values do not fit them."""

    def __init__(self, posterior: Posterior) -> None:
        super().__init__(posterior)
        self._slopes: Array | None = None
        if self._columns and isinstance(ska := posterior.likelihoods.get(PowerSpectrum.name), PowerSpectrum):
            with threadpool_limits(1), np.errstate(all="ignore"):
                self._linearise(ska)

    def _pulls(self, ska: PowerSpectrum, points: Array, changes: Array | float = 0.0) -> Array:
        """(samples, cells), with `changes` added to the curves."""
        prediction, nuisance = self.posterior.predict(points)
        prediction.sources = replace(prediction.sources, log10_rho=prediction.sources.log10_rho + changes)
        return ((ska.power(prediction, nuisance) - ska.observed) / ska.sigma)[:, ska.used]

    def _linearise(self, ska: PowerSpectrum) -> None:
        posterior, uv, start = self.posterior, self._data, self.posterior.box.start
        steps = 0.01 * posterior.box.step
        pulls = self._pulls(ska, start[None])[0]
        by_node = (self._pulls(ska, np.tile(start, (len(_NODES), 1)), _NUDGE * _HATS) - pulls) / _NUDGE
        by_parameter = (self._pulls(ska, start + np.diag(steps)) - pulls) / steps[:, None]
        by_parameter[[name.startswith(_OF_CURVE) for name in posterior.names]] = 0
        if not np.isfinite(by_node.sum() + by_parameter.sum()):
            return
        combinations, strengths, cells = np.linalg.svd(by_node, full_matrices=False)
        kept = strengths > _WEAKEST
        if np.sum((cells[kept] @ pulls) ** 2) > 5 * kept.sum():
            return
        to_nodes = (cells[kept].T / strengths[kept]) @ combinations[:, kept].T
        curve = posterior.predict(start)[0].sources.log10_rho[0] @ grid_interpolator(_NODES)
        self._centre = np.append(uv.centre, curve - pulls @ to_nodes)
        self._slopes = np.hstack([np.zeros((len(start), len(uv))), -by_parameter @ to_nodes])

        z = np.append(uv.z, _NODES)
        precision = np.diag(np.append(self._errors**-2, 0 * _NODES))
        precision[len(uv) :, len(uv) :] = (combinations * strengths**2 * kept) @ combinations.T
        basis = np.eye(gp.MODES)[[name in posterior.names for name in UV_MODES]]
        to_data = grid_interpolator(z) - grid_interpolator(Z_PIVOT)
        design = np.array([gp.whitened_process(basis, length[None]) @ to_data for length in _LOG10_LENGTHS])
        precisions, self._axes = np.linalg.eigh(design @ precision @ design.transpose(0, 2, 1))
        self._precisions = np.maximum(precisions, 0)
        self._design = self._axes.transpose(0, 2, 1) @ design @ precision
        self._data, self._errors = replace(uv, z=z), np.ones(len(z))

    def points(self, variables: Array) -> tuple[Array, Array]:
        if self._slopes is not None:
            centre = self._centre + (variables - self.posterior.box.start) @ self._slopes
            self._data = replace(self._data, centre=centre)
        return super().points(variables)
