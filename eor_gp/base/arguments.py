"""Checks of what a Python caller passes, where the command line's parser would have checked the type.

Each takes `what`, the words that name the argument in a message, and returns the value as a plain type.
"""

import math
import os
import reprlib
import sys
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError, require_within


def real_number(what: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float. Raises InputError unless it is one number from `low` to `high`."""
    number = _one_number(what, value)
    require_within(what, number, low, high)
    return float(number)


def whole_number(what: str, value: Any, low: float, high: float) -> int:
    """`value` as an int. Raises InputError unless it is one whole number, like 3 or 3.0, from `low` to `high`."""
    number = _one_number(what, value)
    require_within(what, number, low, high)
    if number % 1 != 0:
        raise InputError(f"{what} must be a whole number, not {number!r}.")
    return int(number)


def number_list(what: str, values: Any) -> list[float]:
    """One number, or a sequence or array of them, as a flat list. Anything else raises InputError."""
    return [real_number(what, value) for value in np.array(values, dtype=object).flat]


def true_or_false(what: str, value: Any) -> bool:
    """`value` as a bool. Raises InputError for such as the text "no", which Python would take as true."""
    if not (isinstance(value, int | np.integer | np.bool_) and value in (0, 1)):
        raise InputError(f"{what} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def file_path(what: str, value: Any) -> Path:
    """`value` as a path, in which a leading ~ is the home folder. Raises InputError unless it is text or a path."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} must be a path, not {reprlib.repr(value)}.")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises if ~name is no user)


def _one_number(what: str, value: Any) -> Any:
    is_numpy_scalar = isinstance(value, np.generic | np.ndarray) and value.ndim == 0
    number: Any = value.item() if is_numpy_scalar else value
    is_number = isinstance(number, Real) and not isinstance(number, bool)
    if not is_number:
        raise InputError(f"{what} must be one number, not {reprlib.repr(value)}.")
    if abs(number) > sys.float_info.max:  # an int can be, and then could not be printed like a float
        return math.inf if number > 0 else -math.inf
    return number
