"""Array types, and values with a leading sample axis, which has length 1 where all samples agree."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kernels import kernel

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Values = Mapping[str, Array]  # parameters by name: each (samples,), or (1,) where all samples share it


@kernel(inline="always")
def of_sample(array: Array, sample: int) -> Any:
    """Inside a kernel: the entry of `array` for one sample, or its only entry if all samples share that."""
    return array[min(sample, len(array) - 1)]


def columns(values: Values, names: Sequence[str]) -> Array:
    """The named values side by side: (samples, names), or (1, names) if none of them varies."""
    chosen = [values[name] for name in names]
    table = np.empty((max(map(len, chosen), default=1), len(chosen)))
    for index, column in enumerate(chosen):
        table[:, index] = column
    return table


def evenly_spaced(weights: Array, count: int) -> NDArray[np.intp]:
    """The indices of `count` samples that divide the total weight evenly, and so weigh the same."""
    middles = (np.arange(count) + 0.5) / count
    return np.searchsorted(np.cumsum(weights), middles * weights.sum())
