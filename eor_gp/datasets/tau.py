"""Measurements of the optical depth to reionization."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from eor_gp.base.errors import InputError

from .catalog import shipped_sets
from .measurements import Measurements, constraints, two_sided
from .selection import measurement_vocabulary, one_row
from .sources import Source
from .tables.cells import parse_quoted
from .tables.markup import without_typography
from .tables.quantities import Quantity, spellings
from .tables.values import read_values

_TAU = Quantity(
    "tau",
    spellings("tau", "|reio|re|e|es|cmb") | spellings("|thomson", "opticaldepth") | {"value"},
    takes=("confidence", "bound", "percent"),
)
_VOCABULARY = measurement_vocabulary(_TAU)
_LOWEST = 0.005
_HIGHEST = 0.3


@dataclass(frozen=True, eq=False, kw_only=True)
class TauData(Measurements):
    """One measurement of the optical depth, or one limit on it."""

    title: ClassVar[str] = "tau"


def load_tau(source: Source) -> TauData:
    """Load one optical depth.

    Args:
        source: One of `tau_keys()`, a table of one row, or text such as `0.054+-0.007` or `0.054+0.008-0.006`.

    Raises:
        InputError: If the key is unknown, or the value or its errors are missing or implausible.

    Example:
        >>> load_tau("0.054+0.008-0.006").sigma_lo.tolist()
        [0.006]
    """
    if isinstance(source, str | float) and _is_typed(without_typography(str(source)).strip()):
        return _typed(without_typography(str(source)).strip())
    selection = one_row(source, shipped_sets("tau"), _VOCABULARY)
    column = selection.table.need(_TAU, "the optical depth (tau)")
    reading = read_values(selection.table, column)
    reading.within(_LOWEST, _HIGHEST, f"is outside {_LOWEST} to {_HIGHEST}.")
    column.refuse(np.fmax(reading.err_lo, reading.err_hi) > _HIGHEST, "has an error in another unit.")
    return TauData(**constraints(reading, edges=(0.0, np.inf)), **selection.labels(reading))


def tau_keys() -> list[str]:
    """The names of the shipped optical depths."""
    return [*shipped_sets("tau").keys]


def _is_typed(text: str) -> bool:
    """Whether `text` is meant as a value, even if it is mistyped."""
    starts_as_value = re.match(r"[0-9.]*[0-9]\s*[-+\u00b1(]", text)
    return bool(parse_quoted(text) or (starts_as_value and not Path(text).is_file()))


def _typed(text: str) -> TauData:
    quoted = parse_quoted(text)
    has_errors = quoted and 0 < quoted.err_lo <= _HIGHEST and 0 < quoted.err_hi <= _HIGHEST
    if not quoted or not has_errors or quoted.bound or not np.isnan(quoted.confidence):
        raise InputError(
            f"tau = {text!r} needs a value and its errors at 1 sigma, as in 0.054+-0.007 or 0.054+0.008-0.006."
        )
    if not _LOWEST <= quoted.value <= _HIGHEST:
        raise InputError(f"tau = {text!r} is outside {_LOWEST} to {_HIGHEST}.")
    row = two_sided(np.array([quoted.value]), np.array([quoted.err_lo]), np.array([quoted.err_hi]))
    return TauData(name=text, references=(text,), origins=("supplied",), **row)
