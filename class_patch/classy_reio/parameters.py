"""Carries Python parameters, long tables included, into CLASS's fixed-size text entries.

Part of eor-gp; LGPL-3.0-or-later, as CLASS. The wrapper turns each ValueError into a CosmoSevereError.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

COLUMNS = ("reio_table_z", "reio_table_Q", "reio_table_xe")
FILE = "reio_table_file"
ROWS_MAX = 1_000_000
NUMBERS_PER_ENTRY = 40  # a double takes at most 24 characters and a comma


def update(parameters: dict[str, Any], new: dict[str, Any]) -> None:
    """Add `new` to `parameters`. Columns are copied, and a table displaces one given in another form."""
    new = {name: _column(name, value) if name in COLUMNS else value for name, value in new.items()}
    if new.keys() & {*COLUMNS[1:], FILE}:
        for name in (*COLUMNS[0 if FILE in new else 1 :], FILE):
            parameters.pop(name, None)
    parameters.update(new)


def entries(parameters: dict[str, Any], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Names and values, each under `size` bytes. A column continues over several entries of one name."""
    for name, value in parameters.items():
        if name in COLUMNS:
            starts = range(0, len(value), NUMBERS_PER_ENTRY)
            texts = [",".join(map(repr, value[start : start + NUMBERS_PER_ENTRY])) for start in starts]
        else:
            texts = [str(value)]
        for text in texts:
            entry = name.strip().encode(), text.strip().encode()
            if (length := max(map(len, entry))) >= size:
                advice = "; reio_table takes long histories" if name.startswith("reio_inter") else ""
                raise ValueError(f"'{name:.60}' takes {length} bytes, and CLASS reads {size - 1}{advice}")
            yield entry


def _column(name: str, value: Any) -> tuple[float, ...]:
    try:
        column = np.asarray(value.split(",") if isinstance(value, str) else value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if column.ndim != 1 or not 2 <= column.size <= ROWS_MAX:
        raise ValueError(f"{name} has shape {column.shape}; expected one column of 2 to {ROWS_MAX} rows")
    return tuple(column.tolist())
