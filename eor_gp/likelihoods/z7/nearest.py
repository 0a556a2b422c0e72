"""A smooth model near a table's data, at which their covariance can be computed."""

import numpy as np
import scipy

from eor_gp.base.arrays import Array
from eor_gp.base.linear import LinearCosmology
from eor_gp.reionization.emulator.emulator import Emulated, Emulator
from eor_gp.theory.bubbles import Z_BUBBLES

from .layout import SpectraTable

_PAPER_MODEL = {"Q_HI": 0.5, "log10_Mmin": 9.0, **vars(LinearCosmology())}
_FITTED = ("Q_HI", "log10_Mmin", "Omega_m", "h", "sigma8")
_SHARE_OF_DATA = 0.05  # is added to the errors, so that no one value decides the fit
_SHARE_OF_PAPER_MODEL = 0.005  # is added too, so that a value of zero has an error
_STARTS = 1024
_PULL_IF_IMPOSSIBLE = 1e6


def nearest_model(emulator: Emulator, table: SpectraTable) -> Emulated:
    """A rough fit of the emulator to a table, drawn weakly towards the model of Maity (2025).

    Returns:
        The spectra of that one model, each (bins,).
    """
    layout = table.layout
    paper = {name: np.clip(value, *emulator.ranges[name]) for name, value in _PAPER_MODEL.items()}
    paper_scales = layout.scales(emulator.evaluate(z=Z_BUBBLES, **paper))
    sigma = np.sqrt(
        np.nan_to_num(table.errors) ** 2
        + (_SHARE_OF_DATA * table.values) ** 2
        + (_SHARE_OF_PAPER_MODEL * paper_scales) ** 2
    )

    # The fit works in the unit cube that spans the emulator's range.
    low, high = np.array([emulator.ranges[name] for name in _FITTED]).T
    paper_point = (np.array([paper[name] for name in _FITTED]) - low) / np.maximum(high - low, 1e-9)

    def model(point: Array) -> Emulated:
        fitted = dict(zip(_FITTED, (low + point * (high - low)).T, strict=True))
        return emulator.evaluate(z=Z_BUBBLES, **(paper | fitted))

    def pulls(point: Array) -> Array:
        of_data = (layout.values(model(point)) - table.values) / sigma
        of_prior = point - paper_point
        return np.nan_to_num(np.concatenate([of_data, of_prior], axis=-1), nan=_PULL_IF_IMPOSSIBLE)

    starts = scipy.stats.qmc.Sobol(len(_FITTED), scramble=False).random(_STARTS)[1:]  # the first is a corner
    best_start = starts[np.argmin(np.sum(pulls(starts) ** 2, axis=1))]
    return model(scipy.optimize.least_squares(pulls, best_start, bounds=(0, 1), ftol=1e-4).x)
