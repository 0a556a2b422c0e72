"""Loops that numba compiles when they are first called, and keeps on disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SMALL = 5_000_000  # bytes of arguments, which the interpreter gets through about as soon as numba starts
_interpreting = ContextVar("interpreting", default=False)


@contextmanager
def interpreted() -> Iterator[None]:
    """For a process that evaluates one point: small calls run as plain Python, so numba need not start."""
    token = _interpreting.set(True)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        _interpreting.reset(token)


class Kernel(Generic[Arguments, Result]):
    def __init__(self, function: Callable[Arguments, Result], options: dict[str, Any]) -> None:
        self.py_func, self.targetoptions = function, options  # under these names numba can inline it

    @cached_property
    def _compiled(self) -> Any:
        from numba import njit

        return njit(cache=True, error_model="numpy", **self.targetoptions)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """What lets one kernel call another."""
        return self._compiled._numba_type_

    def __call__(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if _interpreting.get() and sum(getattr(each, "nbytes", 0) for each in arguments) < _SMALL:
            return self.py_func(*arguments, **keywords)
        return self._compiled(*arguments, **keywords)


def kernel(**options: Any) -> Callable[[Callable[Arguments, Result]], Kernel[Arguments, Result]]:
    """numba's `njit`, with numpy's rules for division by zero."""
    return lambda function: Kernel(function, options)
