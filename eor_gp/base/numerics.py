"""The settings under which batches of points are evaluated."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

_BATCH_BYTES = 30_000_000  # more than any one array of a batch


@contextmanager
def batch_arithmetic() -> Iterator[None]:
    """A context, or a decorator, for a loop over many batches.

    The matrices are too small to gain from threads, so BLAS gets one. numpy does not warn of NaN,
    which is how an impossible point is marked.
    """
    with threadpool_limits(1), np.errstate(all="ignore"):
        yield


@cache
def keep_batch_memory() -> None:
    """Have glibc keep a batch's arrays in memory: mapping them anew takes as long as the arithmetic.

    glibc raises its threshold for handing memory back to the size of the largest block yet freed.
    """
    np.empty(_BATCH_BYTES, np.uint8)
