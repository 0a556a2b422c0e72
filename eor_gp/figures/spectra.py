"""A history beside another: their free electrons, and their E modes in the CMB.

Each figure takes its two curves by their labels in the legend, a `stem`, which is its path without .png or
.pdf, and a `warning` to set across it.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.reionization.history import History

from .style import figure, literal

L_SHOWN = 100  # the highest multipole that is drawn
_LINE_STYLES = ("-", "--")
_CURVE_POINTS = 3000


def draw_electrons(histories: Mapping[str, History], stem: Path, warning: str = "") -> None:
    """Draw x_e against redshift for two single histories."""
    z_top = max(history.z_top for history in histories.values())
    z = np.linspace(0, z_top, _CURVE_POINTS)
    with figure(stem, warning=warning) as canvas:
        axes = canvas.subplots()
        for line_style, (name, history) in zip(_LINE_STYLES, histories.items(), strict=True):
            axes.plot(z, history.xe(z)[0], line_style, label=literal(name))
        axes.set(xlabel="$z$", ylabel="$x_e$", xlim=(0, z_top))
        axes.legend()


def draw_polarization(spectra: Mapping[str, Array], stem: Path, warning: str = "") -> None:
    """Draw two EE spectra, given in muK^2 from l = 0, and the first over the second beside cosmic variance."""
    first, second = (cl[2 : L_SHOWN + 1] for cl in spectra.values())
    ell = np.arange(2, 2 + len(first))
    cosmic_variance = np.sqrt(2 / (2 * ell + 1))
    with figure(stem, height=4.2, warning=warning) as canvas:
        top, bottom = canvas.subplots(2, sharex=True, height_ratios=(5, 2))
        for line_style, name, cl in zip(_LINE_STYLES, spectra, (first, second), strict=True):
            top.loglog(ell, ell * (ell + 1) * cl / (2 * np.pi), line_style, label=literal(name))
        top.set_ylabel(r"$\ell(\ell+1)\,C_\ell^{EE}/2\pi\ [\mu{\rm K}^2]$")
        top.legend()

        band = (1 - cosmic_variance, 1 + cosmic_variance)
        bottom.fill_between(ell, *band, color="0.88", linewidth=0, label="cosmic variance")
        bottom.plot(ell, first / second)
        bottom.set(xlabel=r"$\ell$", ylabel="ratio", xlim=(2, ell[-1]))
        bottom.legend(loc="upper right")
