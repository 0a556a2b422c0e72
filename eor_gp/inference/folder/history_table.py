"""history.csv: the posterior of a run's history against redshift."""

from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.storage import atomic
from eor_gp.inference.fit import QUANTILES, Fit
from eor_gp.reionization.ionization import grid_interpolator

from .marks import warning

DRAWS = 2000
Z = np.linspace(0, 30, 301)  # the rows


def history_curves(fit: Fit) -> dict[str, Array]:
    """Draws from the posterior of each quantity that history.csv has: (draws, Z), by its title."""
    prediction, _ = fit.posterior.predict(fit.draws(DRAWS))
    history = prediction.history
    curves = {
        "Q_mass": history.Q(Z),
        "Q_volume": prediction.volume_Q(Z),
        "x_e": history.xe(Z),
        "tau": history.optical_depth(Z),
    }
    model = prediction.theory.model
    if model and model.has_galaxies:
        curves["log10_ndot"] = prediction.sources.log10_emissivity @ grid_interpolator(Z)
    return curves


def write_history_table(fit: Fit, path: Path) -> None:
    """Write each curve's median under its title, and its 68% and 95% intervals under suffixes such as _lo68."""
    columns: dict[str, Array] = {"z": Z}
    for title, curves in history_curves(fit).items():
        levels = np.quantile(curves, list(QUANTILES.values()), axis=0)
        for level, values in zip(QUANTILES, levels, strict=True):
            columns[title if level == "median" else f"{title}_{level}"] = values
    mark = "" if fit.converged else f"# {warning(fit)}\n"
    with atomic(path) as scratch:
        table = np.column_stack(list(columns.values()))
        np.savetxt(scratch, table, fmt="%.6g", delimiter=",", header=mark + ",".join(columns), comments="")
