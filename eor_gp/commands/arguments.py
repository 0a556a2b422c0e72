"""The check that a command's arguments pass, whether they come from Python or from the command line."""

import inspect
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from eor_gp.base.arguments import file_path, real_number, true_or_false, whole_number
from eor_gp.base.errors import InputError, suggest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_WORDS: dict[Any, str] = {
    float: "a number",
    int: "a whole number",
    bool: "True or False",
    str: "text",
    Path: "a path",
    NoneType: "None",
}


def checked_arguments(command: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a command hold its arguments to its signature, and raise InputError where they differ.

    numpy's numbers arrive as Python's, and any collection that is annotated with the type of its items
    as a list. Where a path is allowed, a leading ~ arrives as the home folder.

    Example:
        >>> @checked_arguments
        ... def repeat(word: str, *, times: int = 2) -> str:
        ...     return word * times
        >>> repeat("a", times=3.0)
        'aaa'
        >>> repeat("a", time=3)
        Traceback (most recent call last):
        eor_gp.base.errors.InputError: repeat has no option 'time'. Did you mean 'times'?
    """
    signature = inspect.signature(command)

    @wraps(command)
    def checked(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for name in keywords:
            if name not in signature.parameters:
                hint = suggest(name, signature.parameters)
                raise InputError(f"{command.__name__} has no option {name!r}. {hint}")
        try:
            call = signature.bind(*positional, **keywords)
        except TypeError as error:
            raise InputError(f"{command.__name__}: {error}.") from None
        annotations = get_type_hints(command)
        for name, value in call.arguments.items():
            call.arguments[name] = _converted(name, value, annotations[name])
        return command(*call.args, **call.kwargs)

    return checked


def _converted(name: str, value: Any, annotation: Any) -> Any:
    """`value` as the first of an annotation's alternatives that it can stand for."""
    alternatives = _alternatives(annotation)
    if Path in alternatives and isinstance(value, str):
        may_be_a_name = str in alternatives and not value.startswith("~")  # such as that of a shipped set
        return value if may_be_a_name else file_path(name, value)
    for kind in alternatives:
        try:
            return _as_kind(name, value, kind)
        except InputError:
            continue
    expected = " or ".join(dict.fromkeys(_described(kind) for kind in alternatives))
    raise InputError(f"{name} must be {expected}, not {reprlib.repr(value)}.")


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (UnionType, Union)
    return get_args(annotation) if is_union else (annotation,)


def _as_kind(name: str, value: Any, kind: Any) -> Any:
    """Raises InputError unless `value` can stand for `kind`, which is no union."""
    if kind is float:
        return real_number(name, value)
    if kind is int:
        return whole_number(name, value, -sys.float_info.max, sys.float_info.max)
    if kind is bool:
        return true_or_false(name, value)
    if kind is Path:
        return file_path(name, value)
    if _is_collection(kind) and _is_iterable(value):
        return [_converted(name, item, get_args(kind)[0]) for item in value]
    if not _is_collection(kind) and _is_instance(value, kind):
        return value
    raise InputError(f"{name} must be {_described(kind)}.")


def _is_collection(kind: Any) -> bool:
    """Whether `kind` is like `Sequence[float]`."""
    container = get_origin(kind)
    return isinstance(container, type) and issubclass(list, container) and bool(get_args(kind))


def _is_iterable(value: Any) -> bool:
    is_scalar_array = getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not (isinstance(value, str | bytes | Mapping) or is_scalar_array)


def _is_instance(value: Any, kind: Any) -> bool:
    if kind is Any:
        return True
    if get_origin(kind) is Literal:
        return any(type(value) is type(choice) and value == choice for choice in get_args(kind))
    container = get_origin(kind) or kind
    if getattr(container, "_is_protocol", False):
        return all(hasattr(value, member) for member in vars(container) if not member.startswith("_"))
    return isinstance(value, container)


def _described(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(repr(choice) for choice in get_args(kind))
    if _is_collection(kind):
        items = " or ".join(_described(each) for each in _alternatives(get_args(kind)[0]))
        return f"a list (each {items})"
    container = get_origin(kind) or kind
    return _WORDS.get(container, f"of type {container.__name__}")
