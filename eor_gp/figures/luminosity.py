"""The posterior's UV luminosity functions, over the bins that were fitted."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.datasets.uv.bins import BinnedLuminosityFunction
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.marks import warning
from eor_gp.likelihoods.uvlf import UVLuminosityFunction
from eor_gp.theory.luminosity import Conversion, LuminosityFunction, Survey

from .history import draw_bands, draw_data
from .style import COLOURS, figure

MAX_PANELS = 24
_COLUMNS = 4
_DRAWS = 500
_CURVE_POINTS = 40
_CURVE_WIDTH = 0.5  # magnitudes: the curve is the mean over a bin this wide
_MARGIN = 0.7  # magnitudes, between the data and the panel's edge
_ROOM = 10.0  # the factor in phi, likewise


def draw_luminosity_functions(fit: Fit, stem: Path) -> None:
    """Draw a panel for each redshift of a fit's eor_uvlf, if it has one. All is in the fit's own cosmology.

    Args:
        fit: The fit.
        stem: The path without its ending.
    """
    likelihood = fit.posterior.likelihoods.get(UVLuminosityFunction.name)
    if not isinstance(likelihood, UVLuminosityFunction):
        return
    prediction, _ = fit.posterior.predict(fit.draws(_DRAWS))
    bins = _converted(likelihood.data, likelihood.observable.conversion(prediction.background))
    magnitudes = np.linspace(bins.magnitude.min() - _MARGIN, bins.magnitude.max() + _MARGIN, _CURVE_POINTS)
    redshifts = _panel_redshifts(bins.z)
    columns = min(len(redshifts), _COLUMNS)
    rows = math.ceil(len(redshifts) / columns)

    with figure(stem, width=1.5 + 2.2 * columns, height=0.7 + 2.3 * rows, warning=warning(fit)) as canvas:
        panels = canvas.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for z, axes in zip(redshifts, panels, strict=False):
            curve = LuminosityFunction(
                surveys=(Survey(z),) * _CURVE_POINTS,
                magnitudes=tuple(magnitudes.tolist()),
                widths=(_CURVE_WIDTH,) * _CURVE_POINTS,
            )
            label = "median, 68%, 95%" if axes is panels[0] else ""
            draw_bands(axes, magnitudes, prediction.of(curve), label, COLOURS[0])
            shown = bins.select(bins.z == z)
            draw_data(axes, shown, mock=likelihood.is_mock, x=shown.magnitude, arrow=shown.value / 2)
            axes.legend(title=f"$z = {z:g}$", loc="lower right")
        for axes in panels[len(redshifts) :]:
            axes.remove()

        levels = np.where(bins.value > 0, bins.value, bins.sigma_hi)
        panels[0].set(
            xlim=magnitudes[[0, -1]], yscale="log", ylim=(levels.min() / _ROOM**2, levels.max() * _ROOM)
        )
        for axes in panels[len(redshifts) - columns : len(redshifts)]:
            axes.tick_params(labelbottom=True)
        canvas.supxlabel(r"$M_{\rm UV}$")
        canvas.supylabel(r"$\phi\ [{\rm mag^{-1}\,Mpc^{-3}}]$")


def _panel_redshifts(z: Array) -> list[float]:
    """Each distinct redshift, or MAX_PANELS of them that span the rest."""
    distinct = np.unique(z)
    chosen = np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_PANELS))
    return distinct[chosen.round().astype(int)].tolist()


def _converted(bins: BinnedLuminosityFunction, conversion: Conversion) -> BinnedLuminosityFunction:
    """The bins' places and error bars in the posterior's median cosmology."""
    volume_ratio = np.median(conversion.volume_ratio, axis=0)
    return replace(
        bins,
        magnitude=bins.magnitude - np.median(conversion.brightening, axis=0),
        value=bins.value / volume_ratio,
        err_lo=bins.err_lo / volume_ratio,
        err_hi=bins.err_hi / volume_ratio,
    )
