"""Reading numbers back from a figure."""

import numpy as np


def intervals(axes, index=0):
    """The points of the `index`th error-bar plot, (rows, 2), and the two ends of each bar, (rows, 2, 2)."""
    points, _, (bars,) = [each for each in axes.containers if hasattr(each, "has_xerr")][index]
    return points.get_xydata(), np.array(bars.get_segments())


def row_labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]
