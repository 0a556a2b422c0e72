"""Array types, and parameter values with a leading sample axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Values = Mapping[str, Array]  # each of shape (samples,), or (1,) where all samples share it


def columns(values: Values, names: Sequence[str]) -> Array:
    """The named values side by side: (samples, names), or (1, names) if none of them varies."""
    chosen = [values[name] for name in names]
    table = np.empty((max(map(len, chosen), default=1), len(chosen)))
    for index, column in enumerate(chosen):
        table[:, index] = column
    return table


def evenly_spaced(weights: Array, count: int) -> NDArray[np.intp]:
    """`count` rows that divide the total weight evenly, and so weigh the same."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count * weights.sum())
