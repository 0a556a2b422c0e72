"""Triangle plots of fits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.marks import warning
from eor_gp.inference.folder.writing import ranges

from .contours import Samples, Triangle

MAX_PANELS = 10  # along a side


def draw_triangle(
    fits: Mapping[str, Fit], names: Sequence[str], stem: Path, markers: Mapping[str, float] | None = None
) -> None:
    """Draw `triangle(fits, names, markers)` as `stem`.png and .pdf."""
    triangle(fits, names, markers).draw(stem)


def triangle(
    fits: Mapping[str, Fit], names: Sequence[str], markers: Mapping[str, float] | None = None
) -> Triangle:
    """The 68% and 95% contours of fits, as plain arrays that another process can draw.

    Args:
        fits: By their labels in the legend.
        names: The parameters to show. One that varies in none of the fits is left out.
        markers: Values to mark with dashed lines.
    """
    samples = {title: _samples(fit, names) for title, fit in fits.items()}
    labels: dict[str, str] = {}
    for name in names:
        for title, fit in fits.items():
            if name in samples[title].columns:
                labels.setdefault(name, fit.posterior.label(name))
    drawn = {title: each for title, each in samples.items() if each.columns}
    return Triangle(drawn, labels, markers or {}, warning(*fits.values()))


def _samples(fit: Fit, names: Sequence[str]) -> Samples:
    columns = {name: fit.samples[name] for name in names if name in fit.samples}
    varying = {name: values for name, values in columns.items() if np.ptp(values) > 0}
    return Samples(varying, fit.weights, ranges(fit))
