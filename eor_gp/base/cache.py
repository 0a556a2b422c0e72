"""Results that can be computed again, shared between runs and processes."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .formats import CACHE_ENTRY
from .identity import digest
from .storage import Arrays, read_arrays, stamped, write_arrays


def all_finite(arrays: Arrays) -> bool:
    """Whether every number in every array is finite."""
    return all(np.isfinite(values).all() for values in arrays.values())


def cache_folder() -> Path:
    """$EOR_GP_CACHE, or else eor-gp in the user's cache folder."""
    if os.environ.get("EOR_GP_CACHE"):
        return Path(os.environ["EOR_GP_CACHE"])
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "eor-gp")


def cached(topic: str, key: Any, compute: Callable[[], Arrays]) -> Arrays:
    """Return `compute()`, unless this version of eor-gp has stored its result under `key`.

    A cache that is damaged, full or read-only costs time and nothing else.

    Args:
        topic: The cache's sub-folder.
        key: All that decides the result, in a form that `to_json` takes.
        compute: Makes the result. It is stored only if it is finite.
    """
    name = digest(stamped(CACHE_ENTRY, {topic: key}))
    path = cache_folder() / topic / f"{name}.npz"
    with suppress(InputError, OSError):
        return read_arrays(path, CACHE_ENTRY)[0]
    result = compute()
    if all_finite(result):
        with suppress(OSError):
            write_arrays(path, CACHE_ENTRY, result)
    return result
