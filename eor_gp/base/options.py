"""Likelihoods and models are dataclasses whose fields are their options: finding one, and checking those."""

import numbers
from collections.abc import Mapping
from dataclasses import MISSING, fields
from importlib import import_module
from importlib.util import find_spec
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from .errors import InputError, suggest

PREFIX = "eor_"  # begins the name of every likelihood, and of a user's model

_ACCEPTED: dict[Any, Any] = {
    float: numbers.Real,
    int: numbers.Integral,
    list: list | tuple,
    tuple: list | tuple,
}
_WORDS = {float: "a number", int: "a whole number", str: "text in quotes", bool: "True or False"}


def find_class(base: Any, name: str, module: str) -> Any:
    """The subclass of `base` in `module` whose attribute `name` is `name`; None if either is not there."""
    if not find_spec(module):
        return None
    for found in vars(import_module(module)).values():
        if isinstance(found, type) and issubclass(found, base) and vars(found).get("name") == name:
            return found
    return None


def option_names(kind: Any) -> list[str]:
    """The options of a dataclass."""
    return [option.name for option in fields(kind) if option.init]


def check_options(kind: Any, options: Mapping[str, Any], *, owner: str, prefix: str) -> None:
    """Refuse options that the dataclass `kind` does not have, that it lacks, or that are of the wrong type.

    Args:
        kind: The dataclass.
        options: The values for its fields.
        owner: What a message calls the dataclass.
        prefix: What a user writes in front of an option's name.
    """
    known = option_names(kind)
    types = get_type_hints(kind)
    for option, value in options.items():
        key = prefix + option
        if option not in known:
            hint = suggest(option, known) if known else "It has none."
            raise InputError(f"{owner} has no option {option!r}. {hint}", name=key)
        if not _has_type(value, types[option]):
            expected = _WORDS.get(types[option], types[option])
            raise InputError(f"{key} must be {expected}, not {value!r}.", name=key)
    for field in fields(kind):
        has_default = field.default is not MISSING or field.default_factory is not MISSING
        if field.init and not has_default and field.name not in options:
            raise InputError(f"{owner} needs {prefix}{field.name}.", name=owner)


def _has_type(value: Any, annotation: Any) -> bool:
    """Whether a value from a .param or YAML file will do for a field. An integer will do for a float."""
    container = get_origin(annotation) or annotation
    inner = get_args(annotation)
    if annotation is Any:
        return True
    if container in (UnionType, Union):
        return any(_has_type(value, choice) for choice in inner)
    if container is Literal:
        return value in inner
    if isinstance(value, bool) and container is not bool:
        return False
    if not isinstance(value, _ACCEPTED.get(container, container)):
        return False
    if inner and isinstance(value, Mapping):
        return all(_has_type(key, inner[0]) and _has_type(item, inner[1]) for key, item in value.items())
    if inner:
        return all(_has_type(item, inner[0]) for item in value)
    is_nan = isinstance(value, numbers.Real) and value != value
    return not is_nan
