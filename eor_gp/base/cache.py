"""Results that can be computed again, shared between runs and processes."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .storage import Arrays, digest, read_arrays, stamped, write_arrays


def all_finite(arrays: Arrays) -> bool:
    return all(np.isfinite(values).all() for values in arrays.values())


def cached(kind: str, key: Any, compute: Callable[[], Arrays]) -> Arrays:
    """`compute()`, unless this version has stored its result under `key`. Only finite results are stored.

    The cache is $EOR_GP_CACHE, or eor-gp in the user's cache. One that is damaged, full or read-only costs
    time and nothing else.
    """
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(
        os.environ.get("EOR_GP_CACHE") or home / "eor-gp", kind, f"{digest(stamped({kind: key}))}.npz"
    )
    with suppress(InputError, OSError):
        return read_arrays(path)[0]
    if all_finite(found := compute()):
        with suppress(OSError):
            write_arrays(path, found, {})
    return found
