"""Single histories: their free electrons, and the CMB's E modes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.reionization.history import History

from .style import figure, literal


def draw_electrons(histories: Mapping[str, History], stem: Path) -> None:
    z = np.linspace(0, max(history.z_top for history in histories.values()), 3000)
    with figure(stem) as canvas:
        axes = canvas.subplots()
        for dashes, (name, history) in zip(("-", "--"), histories.items(), strict=False):
            axes.plot(z, history.xe(z)[0], dashes, label=literal(name))
        axes.set(xlabel="$z$", ylabel="$x_e$", xlim=(0, z[-1]))
        axes.legend()


def draw_polarization(spectra: Mapping[str, Array], stem: Path) -> None:
    """Two EE spectra in muK^2 from l = 0, and the first over the second beside cosmic variance."""
    first, second = (cl[2:101] for cl in spectra.values())
    ell = np.arange(2, 2 + len(first))
    with figure(stem, height=4.2) as canvas:
        top, bottom = canvas.subplots(2, sharex=True, height_ratios=(5, 2))
        for dashes, name, cl in zip(("-", "--"), spectra, (first, second), strict=True):
            top.loglog(ell, ell * (ell + 1) * cl / (2 * np.pi), dashes, label=literal(name))
        top.set_ylabel(r"$\ell(\ell+1)\,C_\ell^{EE}/2\pi\ [\mu{\rm K}^2]$")
        top.legend()
        variance = np.sqrt(2 / (2 * ell + 1))
        bottom.fill_between(
            ell, 1 - variance, 1 + variance, color="0.88", linewidth=0, label="cosmic variance"
        )
        bottom.plot(ell, first / second)
        bottom.set(xlabel=r"$\ell$", ylabel="ratio", xlim=(2, ell[-1]))
        bottom.legend(loc="upper right")
