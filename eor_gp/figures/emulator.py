"""The emulator against held-out simulations, as in Figs. 1-4 and 6 of Maity (2025)."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from eor_gp.base.arrays import Array
from eor_gp.reionization.emulator.spectra import PAPER_BINS
from eor_gp.reionization.emulator_tables import HeldOut

from .simulation import OBSERVABLES, spectrum_axes
from .style import figure

EXAMPLES = 6


def _against_truth(axes: Axes, true: Array, predicted: Array) -> None:
    ends = [true.min(), true.max()]
    axes.plot(ends, ends, color="C1", linewidth=1)
    axes.plot(true, predicted, ".", color="black", markersize=3)


def draw_observable(stem: Path, held: HeldOut, name: str) -> None:
    """Figs. 1-3: predicted against true `delta2_21`, `delta2_cross` or `bias2`, in the paper's six bins."""
    true, predicted = (np.abs(getattr(one, name)[:, PAPER_BINS]) for one in (held.true, held.predicted))
    with figure(stem, 8.4, 5.6) as canvas:
        for i, axes in enumerate(canvas.subplots(2, 3).flat):
            _against_truth(axes, true[:, i], predicted[:, i])
            axes.set(xscale="log", yscale="log", title=rf"$k = {held.true.k[PAPER_BINS][i]:.3f}\,h$/Mpc")
        canvas.supxlabel(f"Simulated {OBSERVABLES[name]}")
        canvas.supylabel(f"Emulated {OBSERVABLES[name]}")


def draw_examples(stem: Path, held: HeldOut) -> None:
    """Fig. 4: spectra of models spread evenly in Q_HI, simulated (solid) and emulated (dashed)."""
    Q_HI, k = held.true.Q_HI, held.true.k[PAPER_BINS]
    nearest = np.abs(Q_HI - np.linspace(0.15, 0.9, EXAMPLES)[:, None]).argmin(axis=1)
    with figure(stem, 11, 3.6) as canvas:
        for axes, name in zip(canvas.subplots(1, 3), OBSERVABLES, strict=True):
            true, predicted = (
                np.abs(getattr(one, name)[:, PAPER_BINS]) for one in (held.true, held.predicted)
            )
            for colour, i in enumerate(dict.fromkeys(nearest)):
                label = rf"$Q_\mathrm{{HI}} = {Q_HI[i]:.2f}$, $z = {held.points['z'][i]:.3g}$"
                axes.plot(k, true[i], color=f"C{colour}", linewidth=2.5, alpha=0.45, label=label)
                axes.plot(k, predicted[i], "--", color=f"C{colour}", linewidth=1)
            spectrum_axes(axes, name)
        title = "solid: simulated\ndashed: emulated"
        canvas.legend(*axes.get_legend_handles_labels(), loc="outside right center", title=title)


def draw_neutral_fraction(stem: Path, held: HeldOut) -> None:
    """Fig. 6: predicted against true Q_HI, at the simulations' zeta."""
    with figure(stem, 4.2, 4.0) as canvas:
        axes = canvas.subplots()
        _against_truth(axes, held.true.Q_HI, held.points["predicted_Q_HI"])
        axes.set(xlabel=r"Simulated $Q_\mathrm{HI}$", ylabel=r"Emulated $Q_\mathrm{HI}$")


def draw_validation(folder: Path, held: HeldOut) -> None:
    """All five figures, named for their numbers in the paper."""
    for stem, name in zip(("fig1_auto", "fig2_cross", "fig3_bias"), OBSERVABLES, strict=True):
        draw_observable(folder / stem, held, name)
    draw_examples(folder / "fig4_examples", held)
    draw_neutral_fraction(folder / "fig6_neutral_fraction", held)
