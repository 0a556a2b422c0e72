"""Holding what a command returns to the TypedDict that documents it."""

from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict


def departures(value, kind, where=""):
    """Every place at which `value` is not of the type `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        wrong_keys = (kind.__required_keys__ - value.keys()) | (value.keys() - hints.keys())
        inner = [departures(value[key], hints[key], f"{where}.{key}") for key in value.keys() & hints.keys()]
        return [f"{where}.{key}" for key in wrong_keys] + [each for found in inner for each in found]
    if origin in (list, dict):
        items = value.values() if origin is dict else value
        return [each for item in items for each in departures(item, arguments[-1], where)]
    if origin in (Union, UnionType):
        fits = any(not departures(value, each) for each in arguments)
    elif origin is Literal:
        fits = value in arguments
    else:
        fits = kind is Any or isinstance(value, {float: float | int, Path: Path}.get(kind, kind))
    return [] if fits else [where]
