"""What may stand where a table is wanted: a name, a path, or a table in memory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np


class HasColumns(Protocol):
    """An astropy Table or a pandas DataFrame."""

    @property
    def columns(self) -> Any:
        """The names of the columns."""


MemoryTable: TypeAlias = HasColumns | Mapping[str, Any] | np.ndarray
Source: TypeAlias = str | Path | MemoryTable

MEMORY_NAME = "table"  # what labels and messages call a table in memory


def is_in_memory(source: object) -> bool:
    """Whether `source` is an astropy Table, a DataFrame, a dict of arrays or an array."""
    return isinstance(source, Mapping | np.ndarray) or hasattr(source, "columns")


def short_name(source: Source) -> str:
    """What labels call a user's table: its file's name without the ending."""
    if not isinstance(source, str | os.PathLike):
        return MEMORY_NAME
    return Path(os.fspath(source).removesuffix(".gz")).stem
