"""Triangle plots, by GetDist."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import getdist
import matplotlib
import numpy as np
from getdist import MCSamples, plots

from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.writing import ranges
from eor_gp.inference.labels import chain_name, label

from .style import COLOURS, STYLE, literal, save

MAX_PANELS = 10


def _samples(fit: Fit, names: Sequence[str]) -> MCSamples:
    names = [name for name in names if name in fit.samples and np.ptp(fit.samples[name]) > 0]
    return MCSamples(
        samples=[np.column_stack([fit.samples[name] for name in names])],
        weights=[fit.weights],
        names=[chain_name(name) for name in names],
        labels=[label(name) for name in names],
        ranges={chain_name(name): edges for name, edges in ranges(fit).items() if name in names},
        sampler="uncorrelated",
        settings={"fine_bins_2D": 128, "smooth_scale_2D": 0.35, "smooth_scale_1D": 0.3},
    )


def draw_triangle(
    fits: Mapping[str, Fit], names: Sequence[str], stem: Path, markers: Mapping[str, float] | None = None
) -> None:
    """68% and 95% contours of `names` for each labelled fit, with `markers` as dashed lines."""
    getdist.chains.print_load_details = False
    samples = [_samples(fit, names) for fit in fits.values()]
    shown = [chain_name(name) for name in names if any(chain_name(name) in each.index for each in samples)]
    with matplotlib.rc_context(STYLE):
        plotter = plots.get_subplot_plotter(width_inch=max(3.5, 1.25 * len(shown)))
        plotter.settings.axis_tick_x_rotation, plotter.settings.tight_layout = 45, False
        plotter.triangle_plot(
            samples,
            shown,
            filled=True,
            legend_loc="upper right",
            contour_colors=COLOURS[: len(fits)],
            legend_labels=[literal(name) for name in fits] if len(fits) > 1 else [],
            markers={chain_name(name): value for name, value in (markers or {}).items()},
        )
        plotter.fig.subplots_adjust(
            left=0.8 / plotter.fig.get_figwidth(),
            bottom=0.8 / plotter.fig.get_figheight(),
            right=0.98,
            top=0.98,
        )
        save(plotter.fig, stem)
        plots.plt.close(plotter.fig)
