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
