"""Finding a likelihood by name, and checking its options."""

import numbers
from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module, resources
from importlib.util import find_spec
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from eor_gp.base.errors import InputError, suggest
from eor_gp.base.identity import is_path_option

from .base import Likelihood

PREFIX = "eor_"
_KINDS: dict[Any, Any] = {float: numbers.Real, int: numbers.Integral, list: list | tuple, tuple: list | tuple}
_WORDS = {float: "a number", int: "a whole number", str: "text in quotes", bool: "True or False"}


def shipped_likelihoods() -> list[str]:
    folders = resources.files("eor_gp.montepython_likelihoods").iterdir()
    return sorted(folder.name for folder in folders if folder.name.startswith(PREFIX))


def find_likelihood(name: str) -> type[Likelihood] | None:
    """eor_x is defined in eor_gp.likelihoods.x, or in a user's own importable module eor_x."""
    if name.startswith(PREFIX) and name.isidentifier():
        for module in (f"{__package__}.{name.removeprefix(PREFIX)}", name):
            for found in vars(import_module(module)).values() if find_spec(module) else ():
                if (
                    isinstance(found, type)
                    and issubclass(found, Likelihood)
                    and vars(found).get("name") == name
                ):
                    return found
    return None


def _fits(value: Any, hint: Any) -> bool:
    if isinstance(hint, UnionType):
        return any(_fits(value, choice) for choice in get_args(hint))
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if not isinstance(value, _KINDS.get(kind, kind)) or (isinstance(value, bool) and kind is not bool):
        return False
    if kind is dict:
        return all(_fits(key, inner[0]) and _fits(item, inner[1]) for key, item in value.items())
    return all(_fits(item, inner[0]) for item in value) if inner else value == value  # NaN is no number


def build_likelihood(kind: type[Likelihood], options: Mapping[str, Any]) -> Likelihood:
    known, hints = [option.name for option in fields(kind) if option.init], get_type_hints(kind)
    for option, value in options.items():
        key = f"{kind.name}.{option}"
        if option not in known:
            raise InputError(f"{kind.name} has no option {option!r}. {suggest(option, known)}", name=key)
        if not _fits(value, hints[option]):
            raise InputError(
                f"{key} must be {_WORDS.get(hints[option], hints[option])}, not {value!r}.", name=key
            )
    try:
        return kind(**options)
    except InputError as error:
        paths = [option for option in options if is_path_option(option)]
        error.name = error.name or ".".join([kind.name, *paths[:1]])
        raise
