"""Slices and spectra of one simulation, as in Fig. 5 of Maity (2025)."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import NullFormatter

from eor_gp.base.arrays import Array
from eor_gp.base.storage import Arrays
from eor_gp.reionization.emulator.spectra import PAPER_BINS, BinnedSpectra

from .style import figure

OBSERVABLES = {
    "delta2_21": r"$\langle\delta T_b\rangle^2\,\Delta^2_{21}$ [mK$^2$]",
    "delta2_cross": r"$|\Delta^2_{21\times\delta}|$",
    "bias2": r"$b^2_{21\times\delta}$",
}


def spectrum_axes(axes: Axes, observable: str) -> None:
    """Label a panel of one of the paper's observables, once its curves are drawn."""
    axes.set(xscale="log", xlabel=r"$k$ [$h$/Mpc]", ylabel=OBSERVABLES[observable])
    axes.xaxis.set_minor_formatter(NullFormatter())
    if all(np.min(line.get_ydata()) > 0 for line in axes.lines):
        axes.set_yscale("log")


def _logarithmic(values: Array) -> Normalize:
    """A scale over at most three decades, or a linear one for a slice without contrast."""
    top = float(values.max())
    bottom = max(float(values.min()), 1e-3 * top)
    return LogNorm(bottom, top, clip=True) if top > bottom else Normalize(0, 1)


def draw_simulation(stem: Path, size: float, z: float, log10_Mmin: float | None, model: Arrays) -> None:
    """The cubes' first plane, for a box of `size` Mpc/h, over the observables. The paper's bins are filled."""
    (delta, fcoll, x_hii), spectra = model["planes"], BinnedSpectra.from_arrays(model)
    title = rf"$z = {z:g}$,  $\zeta = {model['zeta']:.4g}$,  $Q_\mathrm{{HI}} = {spectra.Q_HI:.3f}$"
    title += "" if log10_Mmin is None else rf",  $\log_{{10}} M_\mathrm{{min}} = {log10_Mmin:g}$"
    panels = (
        (1 + delta, r"$\Delta$", "viridis", _logarithmic(1 + delta)),
        (fcoll, r"$f_\mathrm{coll}$", "magma", _logarithmic(fcoll)),
        (1 - x_hii, r"$x_\mathrm{HI}$", "cividis", Normalize(0, 1)),
    )
    with figure(stem, 11, 6.4) as canvas:
        canvas.suptitle(title)
        grid = canvas.add_gridspec(2, height_ratios=(1.1, 1))
        top, bottom = (canvas.add_subfigure(grid[row]).subplots(1, 3) for row in range(2))
        for axes, (values, label, colours, norm) in zip(top, panels, strict=True):
            image = axes.imshow(
                values.T, colours, norm, origin="lower", interpolation="none", extent=(0, size, 0, size)
            )
            axes.set(xlabel=r"$y$ [Mpc/$h$]", ylabel=r"$z$ [Mpc/$h$]", title=label)
            axes.figure.colorbar(image, ax=axes, shrink=0.85)
        for axes, name in zip(bottom, OBSERVABLES, strict=True):
            values = np.abs(getattr(spectra, name))
            axes.plot(spectra.k, values, "o--", color="C0", markerfacecolor="white")
            axes.plot(spectra.k[PAPER_BINS], values[PAPER_BINS], "o", color="black")
            spectrum_axes(axes, name)
