"""Measurements of the optical depth."""

import re
from pathlib import Path

import numpy as np

from eor_gp.base.errors import InputError

from .catalog import open_keyed, shipped_table
from .columns import error_titles, read_values, reduced
from .measurements import Measurements
from .tables.cells import parse_quoted
from .text import Source

_TAU = r"tau(reio|e|cmb)?|opticaldepth|value"
_TAU_RANGE = (0.005, 0.3)


def tau_keys() -> list[str]:
    return shipped_table("tau", [_TAU]).texts("key")


def load_tau(source: Source) -> Measurements:
    """One optical depth: a key of `tau_keys()`, a file, or text like `0.054+-0.007`, `0.054+0.008-0.006`."""
    typed = str(source).strip().replace("\u2212", "-")
    if parse_quoted(typed) or (re.match(r"[0-9.]*[0-9]\s*[-+\u00b1(]", typed) and not Path(source).is_file()):
        return _typed_tau(typed)
    selection = open_keyed(source, "tau", [_TAU, *error_titles(_TAU)], "tau")
    reading = read_values(selection.table, selection.table.need(_TAU, "the optical depth (tau)"), _TAU)
    reading.within(*_TAU_RANGE, f"is outside {_TAU_RANGE[0]} to {_TAU_RANGE[1]}.")
    reading.column.refuse(
        np.fmax(reading.err_lo, reading.err_hi) > _TAU_RANGE[1], "has an error in another unit."
    )
    return Measurements(**selection.labels(), **reduced(reading, edges=(0.0, np.inf)))


def _typed_tau(text: str) -> Measurements:
    quoted = parse_quoted(text)
    if not quoted or quoted.bound or not all(0 < error <= _TAU_RANGE[1] for error in quoted[1:3]):
        raise InputError(
            f"tau = {text!r} needs a value and its errors, as in 0.054+-0.007 or 0.054+0.008-0.006."
        )
    if not _TAU_RANGE[0] <= quoted.value <= _TAU_RANGE[1]:
        raise InputError(f"tau = {text!r} is outside {_TAU_RANGE[0]} to {_TAU_RANGE[1]}.")
    return Measurements.measured(
        *np.array(quoted[:3])[:, None], name=text, references=(text,), origins=("supplied",)
    )
