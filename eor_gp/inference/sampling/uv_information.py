"""What a run's data say of log10 rho_UV(z), as one rough Gaussian."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import scipy

from eor_gp.base.arrays import Array
from eor_gp.inference.posterior import Posterior
from eor_gp.likelihoods.base import Pulls, UVInformation
from eor_gp.reionization.ionization import Z_GRID, Sources, grid_interpolator
from eor_gp.theory.prediction import Prediction

_NODE_SPACING = 0.25
_NODES = np.arange(4.0, 18.0, _NODE_SPACING)  # the redshifts at which a likelihood is linearised
_HATS = np.maximum(1 - np.abs(Z_GRID - _NODES[:, None]) / _NODE_SPACING, 0)  # (nodes, Z_GRID)
_CURVE_NUDGE = 1e-3  # dex
_PARAMETER_NUDGE = 0.01  # steps
_WEAKEST = 1.0  # per dex: a combination of nodes that is measured less well is left out
_WORST_CHI2 = 5.0  # per combination. A start that fits worse is too far away for the linearisation.


def uv_information(posterior: Posterior, curve_names: Collection[str]) -> UVInformation | None:
    """All that the likelihoods declare of the UV curve, or None if they declare nothing.

    Args:
        posterior: The run.
        curve_names: The parameters that act only through the curve.

    Returns:
        The likelihoods' points one after another.
    """
    linearise = partial(_linearised, posterior, curve_names)
    declared = [likelihood.uv_information(linearise) for likelihood in posterior.likelihoods.values()]
    parts = [part for part in declared if part is not None]
    if len(parts) <= 1:
        return next(iter(parts), None)
    varied = len(posterior.names)
    slopes = [np.zeros((varied, len(part.z))) if part.slopes is None else part.slopes for part in parts]
    return UVInformation(
        z=np.concatenate([part.z for part in parts]),
        centre=np.concatenate([part.centre for part in parts]),
        precision=scipy.linalg.block_diag(*(part.precision for part in parts)),
        slopes=np.hstack(slopes),
    )


class _NudgedPrediction(Prediction):
    """A prediction in which (samples, Z_GRID) `nudges` are added to log10 rho_UV."""

    def __init__(self, plain: Prediction, nudges: Array) -> None:
        super().__init__(plain.theory, plain.points, plain.values)
        self._plain = plain
        self._nudges = nudges

    @cached_property
    def sources(self) -> Sources:
        plain = self._plain.sources
        return replace(plain, log10_rho=plain.log10_rho + self._nudges)


def _linearised(posterior: Posterior, curve_names: Collection[str], pulls: Pulls) -> UVInformation | None:
    """The Gaussian that `pulls` give near the starting values, or None if those do not fit the data."""
    start = posterior.box.start
    central, nuisance = posterior.predict(start)
    at_start = pulls(central, nuisance)[0]

    repeated, nuisance = posterior.predict(np.tile(start, (len(_NODES), 1)))
    nudged = _NudgedPrediction(repeated, _CURVE_NUDGE * _HATS)
    by_node = (pulls(nudged, nuisance) - at_start) / _CURVE_NUDGE  # (nodes, data)

    steps = _PARAMETER_NUDGE * posterior.box.step
    by_parameter = (pulls(*posterior.predict(start + np.diag(steps))) - at_start) / steps[:, None]
    by_parameter[[name in curve_names for name in posterior.names]] = 0
    if not (np.isfinite(by_node).all() and np.isfinite(by_parameter).all()):
        return None

    # Each combination of nodes moves the pulls in one pattern, by its strength in sigma per dex.
    combinations, strengths, patterns = np.linalg.svd(by_node, full_matrices=False)
    measured = strengths > _WEAKEST
    combinations = combinations[:, measured]
    strengths = strengths[measured]
    patterns = patterns[measured]
    if np.sum((patterns @ at_start) ** 2) > _WORST_CHI2 * len(strengths):
        return None

    pulls_to_nodes = (patterns.T / strengths) @ combinations.T
    curve = central.sources.log10_rho[0] @ grid_interpolator(_NODES)
    return UVInformation(
        z=_NODES,
        centre=curve - at_start @ pulls_to_nodes,
        precision=(combinations * strengths**2) @ combinations.T,
        slopes=-by_parameter @ pulls_to_nodes,
    )
