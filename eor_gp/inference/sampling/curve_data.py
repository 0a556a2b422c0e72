"""What a run's data say of log10 rho_UV(z), roughly, as Gaussians."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.inference.posterior import Posterior
from eor_gp.likelihoods.ska.likelihood import PowerSpectrum
from eor_gp.likelihoods.uv import UVDensity
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator

_NODES = np.arange(4.0, 18.0, 0.25)
_HATS = np.maximum(1 - np.abs(Z_GRID - _NODES[:, None]) / 0.25, 0)
_NUDGE = 1e-3  # dex
_WEAKEST = 1.0  # per dex: a combination of nodes that is measured less well is left out
_OF_CURVE = ("log10_rho_pivot", "uv_", "gp_")


@dataclass(frozen=True, eq=False)
class CurveData:
    z: Array
    centre: Array  # of the curve at `z`, for the run's starting values
    slopes: Array  # (varied, z): how the centre moves with each parameter
    precision: Array  # (z, z)


def _from_ska(posterior: Posterior, ska: PowerSpectrum) -> Iterator[CurveData]:
    """The SKA's cells, taken as linear near the starting values. Nothing if those do not fit them."""

    def pulls_at(points: Array, changes: Array | float = 0.0) -> Array:
        prediction, nuisance = posterior.predict(points)
        prediction.sources = replace(prediction.sources, log10_rho=prediction.sources.log10_rho + changes)
        return ((ska.power(prediction, nuisance) - ska.observed) / ska.sigma)[:, ska.used]

    start, steps = posterior.box.start, 0.01 * posterior.box.step
    pulls = pulls_at(start[None])[0]
    by_node = (pulls_at(np.tile(start, (len(_NODES), 1)), _NUDGE * _HATS) - pulls) / _NUDGE
    by_parameter = (pulls_at(start + np.diag(steps)) - pulls) / steps[:, None]
    by_parameter[[name.startswith(_OF_CURVE) for name in posterior.names]] = 0
    if not np.isfinite(by_node.sum() + by_parameter.sum()):
        return
    combinations, strengths, cells = np.linalg.svd(by_node, full_matrices=False)
    kept = strengths > _WEAKEST
    if np.sum((cells[kept] @ pulls) ** 2) <= 5 * kept.sum():
        to_nodes = (cells[kept].T / strengths[kept]) @ combinations[:, kept].T
        curve = posterior.predict(start)[0].sources.log10_rho[0] @ grid_interpolator(_NODES)
        precision = (combinations * strengths**2 * kept) @ combinations.T
        yield CurveData(_NODES, curve - pulls @ to_nodes, -by_parameter @ to_nodes, precision)


def curve_data(posterior: Posterior) -> Iterator[CurveData]:
    if isinstance(uv := posterior.likelihoods.get(UVDensity.name), UVDensity):
        errors, still = (
            (uv.data.sigma_lo + uv.data.sigma_hi) / 2,
            np.zeros((len(posterior.names), len(uv.data))),
        )
        yield CurveData(uv.data.z, uv.data.centre, still, np.diag(errors**-2))
    if isinstance(ska := posterior.likelihoods.get(PowerSpectrum.name), PowerSpectrum):
        yield from _from_ska(posterior, ska)
