"""Which runs a comparison makes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.base.identity import digest
from eor_gp.datasets.names import match_name
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.inference.reconstruction import Choices, named_model
from eor_gp.reionization.models import default_model
from eor_gp.theory.volume import WEIGHTINGS

MAX_RUNS = 100
# These decide the published error budget. A new entry of MODELS is not one of them until it is listed here.
ALTERNATIVES: dict[str, Sequence[str]] = {
    "model": ("gp", "nodes", "evolving", "evolving_gp", "tanh"),
    "weighting": WEIGHTINGS,
    "uv": ("uv17_a", "uv_harikane23", "uv_finkelstein24"),  # Hubble alone, and other JWST analyses
}
AXES = tuple(ALTERNATIVES)  # the fields of `Choices` that a comparison varies
_LONGEST_NAME = 60  # characters of a data set's name in a folder's


@dataclass(frozen=True)
class Variant:
    """One run of a comparison.

    Attributes:
        choices: What is fitted.
        names: What a table calls its choice on each of AXES, or None where its model has no such choice.
        folder: The name of its sub-folder.
    """

    choices: Choices
    names: Mapping[str, str | None]
    folder: str


def plan_variants(base: Choices, asked: Mapping[str, Sequence[str]]) -> list[Variant]:
    """Every combination, if an axis has several values. Otherwise each axis without one is varied in turn.

    Args:
        base: The choices that `asked` does not replace.
        asked: The user's values on each of AXES.

    Returns:
        The runs, with the baseline first.

    Raises:
        InputError: If a name or a data set is wrong, or there would be more than MAX_RUNS.
    """
    asked = {axis: [_spelt(axis, value) for value in asked.get(axis, ())] for axis in AXES}
    given: dict[str, Any] = {axis: values[0] for axis, values in asked.items() if values}
    first = replace(base, **given)
    first = replace(first, weighting=first.weighting or default_model(first.model).weighting)

    changes: list[dict[str, Any]]
    if any(len(set(values)) > 1 for values in asked.values()):
        grid = product(*(asked[axis] or [getattr(first, axis)] for axis in AXES))
        changes = [dict(zip(AXES, values, strict=True)) for values in grid]
    else:
        changes = [{}, *({axis: value} for axis in AXES if not asked[axis] for value in ALTERNATIVES[axis])]
    runs = list(dict.fromkeys(_applicable(replace(first, **change)) for change in changes))
    if len(runs) > MAX_RUNS:
        raise InputError(f"These options ask for {len(runs)} runs. The limit is {MAX_RUNS}.")
    uv_names = _uv_names(runs)
    return [_variant(choices, uv_names.get(str(choices.uv))) for choices in runs]


def _spelt(axis: str, value: str) -> str:
    if axis == "model":
        return named_model(value).name
    return match_name(value, WEIGHTINGS, axis) if axis == "weighting" else value


def _applicable(choices: Choices) -> Choices:
    """Without the choices that its model does not have."""
    if default_model(choices.model).has_galaxies:
        return choices
    return replace(choices, uv=None, clumping=None, m_trunc=None)


def _uv_names(runs: Sequence[Choices]) -> dict[str, str]:
    """The name of each UV set. Two files of one name go by their paths."""
    with_galaxies = [choices for choices in runs if default_model(choices.model).has_galaxies]
    names = {str(choices.uv): load_uv(str(choices.uv), choices.m_trunc).name for choices in with_galaxies}
    in_use = list(names.values())
    return {source: name if in_use.count(name) == 1 else source for source, name in names.items()}


def _variant(choices: Choices, uv: str | None) -> Variant:
    names = {"model": choices.model, "weighting": choices.weighting, "uv": uv}
    return Variant(choices, names, folder="-".join(_as_folder(name) for name in names.values() if name))


def _as_folder(name: str) -> str:
    """A name that any file system takes, and that no other name gives."""
    plain = re.sub(r"[^a-z0-9_]", "_", name.lower())[-_LONGEST_NAME:]
    return plain if plain == name else f"{plain}_{digest(name)[:6]}"
