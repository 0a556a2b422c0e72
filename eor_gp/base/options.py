"""Likelihoods and models are dataclasses whose fields are their options: finding one, and checking those."""

import numbers
from collections.abc import Mapping
from dataclasses import MISSING, fields
from importlib import import_module
from importlib.util import find_spec
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from .errors import InputError, nearest, suggest

PREFIX = "eor_"  # begins the name of every likelihood, and of a user's model

_ACCEPTED: dict[Any, Any] = {
    float: numbers.Real,
    int: numbers.Integral,
    list: list | tuple,
    tuple: list | tuple,
}
_WORDS = {
    float: "a number",
    int: "a whole number",
    str: "text in quotes",
    bool: "True or False",
    NoneType: "None",
}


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


def option_default(kind: Any, option: str) -> Any:
    """The default of one option of a dataclass, or MISSING if it has none."""
    field = next(field for field in fields(kind) if field.name == option)
    return field.default if field.default_factory is MISSING else field.default_factory()


def check_choices(instance: Any, *, prefix: str) -> None:
    """Refuse a dataclass in which an option that has a `Literal` in its type holds something else."""
    types = get_type_hints(type(instance))
    for option in option_names(instance):
        if _choices(types[option]):
            _require_type(prefix + option, getattr(instance, option), types[option])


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
        _require_type(key, value, types[option])
    for field in fields(kind):
        has_default = field.default is not MISSING or field.default_factory is not MISSING
        if field.init and not has_default and field.name not in options:
            raise InputError(f"{owner} needs {prefix}{field.name}.", name=owner)


def _require_type(key: str, value: Any, annotation: Any) -> None:
    if _has_type(value, annotation):
        return
    message = f"{key} must be {_in_words(annotation)}, not {value!r}."
    choices = _choices(annotation)
    items = value if isinstance(value, list | tuple) else [value]
    misspelt = [item for item in items if isinstance(item, str) and item not in choices]
    hint = nearest(misspelt[0], choices) if misspelt else ""
    raise InputError(f"{message} {hint}".rstrip(), name=key)


def _choices(annotation: Any) -> list[str]:
    """The values of every `Literal` in a type, as text."""
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _in_words(annotation: Any) -> str:
    """What a message calls a type."""
    container = get_origin(annotation)
    inner = get_args(annotation)
    if container is Literal:
        return " or ".join(map(repr, inner))
    if container in (UnionType, Union):
        return " or ".join(map(_in_words, inner))
    if container is list and inner:
        return f"a list in which each item is {_in_words(inner[0])}"
    return str(_WORDS.get(annotation, annotation))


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
