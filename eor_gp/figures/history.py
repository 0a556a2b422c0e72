"""Curves against redshift, with their credible bands over the data."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import NU_21
from eor_gp.datasets.measurements import Series
from eor_gp.inference.fit import QUANTILES, Fit
from eor_gp.likelihoods.saras import GlobalSignal
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.reionization.signal import global_signal
from eor_gp.theory.prediction import Prediction

from .style import COLOURS, figure, literal

DRAWS = 2000


def draw_bands(axes: Axes, z: Array, curves: Array, name: str, colour: str) -> None:
    """The median of (samples, z) `curves`, within their 68% and 95% intervals."""
    level = dict(zip(QUANTILES, np.quantile(curves, list(QUANTILES.values()), axis=0), strict=True))
    for width in ("95", "68"):
        axes.fill_between(z, level[f"lo{width}"], level[f"hi{width}"], color=colour, alpha=0.22, linewidth=0)
    axes.plot(z, level["median"], color=colour, label=literal(name))


def draw_data(axes: Axes, data: Series, mock: bool = False) -> None:
    """Measurements with error bars and limits with arrows, with a symbol for each paper."""
    papers = ["mock"] * len(data) if mock else data.papers
    arrow = 0.06 * (np.ptp(data.value) or 1.0)
    for index, paper in enumerate(dict.fromkeys(papers)):
        rows = data.select([each == paper for each in papers])
        errors = np.where(rows.kind == "measurement", [rows.err_lo, rows.err_hi], arrow)
        limits: dict[str, Any] = {"lolims": rows.kind == "lower_limit", "uplims": rows.kind == "upper_limit"}
        style: dict[str, Any] = {
            "color": "0.15",
            "marker": "osD^vPX*<>h"[index % 11],
            "markersize": 4.5,
            "linestyle": "none",
        }
        style["markerfacecolor"] = "white" if index % 2 else "0.15"
        axes.errorbar(rows.z, rows.value, errors, elinewidth=0.8, capsize=1.5, **limits, **style)
        axes.plot([], [], label=literal(paper) if index < 11 else None, **style)


def _draw_fits(
    axes: Axes, fits: Mapping[str, Fit], z: Array, curves: Callable[[Prediction], Array], likelihood: str = ""
) -> None:
    for colour, (name, fit) in zip(COLOURS, fits.items(), strict=False):
        draw_bands(axes, z, curves(fit.posterior.predict(fit.draws(DRAWS))[0]), name, colour)
    posterior = next(iter(fits.values())).posterior
    if data := getattr(posterior.likelihoods.get(likelihood), "data", None):
        draw_data(axes, data, likelihood in posterior.mocks)
    axes.set(xlabel="$z$", xlim=(z[0], z[-1]))
    axes.legend()


def _span(fits: Mapping[str, Fit], likelihood: str, low: float, high: float) -> Array:
    sets = [getattr(fit.posterior.likelihoods.get(likelihood), "data", None) for fit in fits.values()]
    z = np.concatenate([[low + 0.3, high - 0.5], *(data.z for data in sets if data)])
    return np.linspace(max(z.min() - 0.3, 0), min(z.max() + 0.5, 30), 300)


def draw_uv_density(fits: Mapping[str, Fit], stem: Path) -> None:
    z = _span(fits, "eor_uv", 3.5, 13)
    with figure(stem) as canvas:
        axes = canvas.subplots()
        _draw_fits(
            axes, fits, z, lambda prediction: prediction.sources.log10_rho @ grid_interpolator(z), "eor_uv"
        )
        axes.set_ylabel(r"$\log_{10}\,\rho_{\rm UV}\ [{\rm erg\,s^{-1}\,Hz^{-1}\,Mpc^{-3}}]$")


def draw_ionized_fraction(fits: Mapping[str, Fit], stem: Path) -> None:
    z = _span(fits, "eor_qhii", 4.8, 12)
    with figure(stem) as canvas:
        axes = canvas.subplots()
        _draw_fits(axes, fits, z, lambda prediction: prediction.volume_Q(z), "eor_qhii")
        axes.set(ylabel=r"$Q_{\rm HII}$", ylim=(-0.03, 1.05))


def draw_global_signal(fits: Mapping[str, Fit], stem: Path, data_of: Fit | None = None) -> None:
    """Over the spectrum that `data_of` fits (by default the first fit), unless a foreground hides the signal."""
    z = np.linspace(5, 16, 300)
    with figure(stem) as canvas:
        axes = canvas.subplots()
        saras = (data_of or next(iter(fits.values()))).posterior.likelihoods.get("eor_saras")
        if isinstance(saras, GlobalSignal) and not saras.foreground_terms:
            groups = np.array_split(np.arange(len(saras.nu)), min(25, len(saras.nu)))
            means = [(NU_21 / saras.nu[rows].mean() - 1, saras.temperature[rows].mean()) for rows in groups]
            centres, levels = np.transpose(means)
            errors = [np.linalg.norm(saras.sigma[rows]) / len(rows) for rows in groups]
            name = "mock, binned" if saras.is_mock else "data, binned"
            axes.errorbar(
                centres,
                levels,
                errors,
                fmt="o",
                color="0.15",
                markersize=2.5,
                elinewidth=0.8,
                label=name,
            )
        _draw_fits(axes, fits, z, lambda prediction: global_signal(z, prediction.history))
        axes.set_ylabel(r"$\Delta T_{\rm b}$ [mK]")
