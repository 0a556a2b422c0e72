"""Which runs a comparison makes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.base.identity import digest
from eor_gp.datasets.catalog import is_none
from eor_gp.datasets.igm import load_igm
from eor_gp.datasets.names import match_name
from eor_gp.datasets.uv.bins import load_uv_bins
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.inference.reconstruction import DEFAULT_IGM, DEFAULT_MODEL, Choices, named_model
from eor_gp.reionization.gp import KERNELS
from eor_gp.reionization.models import Model
from eor_gp.theory.luminosity import predicts_luminosity_functions
from eor_gp.theory.radiation import predicts_radiation
from eor_gp.theory.volume import WEIGHTINGS

Options = Mapping[str, Any]  # some arguments of `Choices`

MAX_RUNS = 100
# These decide the published error budget. A new entry of MODELS is not one of them until it is listed here.
# halo is left out for its cost: it takes longer than all the others together.
ALTERNATIVES: dict[str, Sequence[str]] = {
    "model": ("sinks", "evolving", "evolving_gp", "gp", "nodes", "tanh"),
    "weighting": WEIGHTINGS,
    "uv": ("uv17_a", "uv_harikane23", "uv_finkelstein24"),  # Hubble alone, and other JWST analyses
    "kernel": tuple(KERNELS),
    "igm": ("igm_gaikwad23", "igm_becker21"),  # other rates, and other mean free paths
}
AXES = tuple(ALTERNATIVES)  # the arguments of `Choices` that a comparison varies
_LONGEST_NAME = 60  # characters of a data set's name in a folder's


@dataclass(frozen=True)
class Variant:
    """One run of a comparison.

    Attributes:
        choices: What is fitted.
        names: What a table calls its choice on each of AXES, or None where its model has no such choice.
        changed: The axes on which it was chosen otherwise than the baseline. What its model lacks, or
            takes by default, is no further change.
        folder: The name of its sub-folder.
    """

    choices: Choices
    names: Mapping[str, str | None]
    changed: tuple[str, ...]
    folder: str

    @property
    def label(self) -> str:
        """Its model, and whatever else was changed."""
        return ", ".join(str(self.names[axis]) for axis in dict.fromkeys(("model", *self.changed)))


def plan_variants(shared: Options, asked: Mapping[str, Sequence[str]]) -> list[Variant]:
    """Every combination, if an axis has several values. Otherwise each axis without one is varied in turn.

    Args:
        shared: The choices of every run whose model has them, such as `qhii` and `clumping`.
        asked: The user's values on each of AXES.

    Returns:
        The runs, with the baseline first.

    Raises:
        InputError: If a name or a data set is wrong, no run has a choice that was given, or there would be
            more than MAX_RUNS.
    """
    asked = {axis: [_spelt(axis, value) for value in values] for axis, values in asked.items() if values}
    first = {"model": DEFAULT_MODEL, **shared, **{axis: values[0] for axis, values in asked.items()}}
    first.setdefault("weighting", named_model(first["model"]).weighting)
    if any(len(set(values)) > 1 for values in asked.values()):
        changes = [dict(zip(asked, values, strict=True)) for values in product(*asked.values())]
    else:
        changes = [{}, *_single_changes(first, given=asked.keys())]
    runs = [_applicable(first | change) for change in changes]
    for name, value in first.items():
        if not (is_none(value) or any(name in options for options in runs)):
            raise InputError(f"No model of this comparison has the option {name!r}. Leave it out.")

    distinct: dict[str, Options] = {}
    for options in runs:
        distinct.setdefault(repr(_choices(options)), options)  # a table in memory has no hash
    if len(distinct) > MAX_RUNS:
        raise InputError(f"These options ask for {len(distinct)} runs. The limit is {MAX_RUNS}.")
    data_names = _data_names([_choices(options) for options in distinct.values()])
    return [
        _variant(_choices(options), _changed(options, runs[0]), data_names) for options in distinct.values()
    ]


def _single_changes(baseline: Options, given: Collection[str]) -> list[dict[str, str]]:
    """The ALTERNATIVES on each axis that the user has not `given`, where they suit the baseline's UV data."""
    changes = [{axis: value} for axis in AXES if axis not in given for value in ALTERNATIVES[axis]]
    if _fits_bins(baseline["model"]):
        return [change for change in changes if "uv" not in change]
    return changes


def _fits_bins(model: str) -> bool:
    """Whether a model's UV data are luminosity functions, and not densities."""
    return predicts_luminosity_functions(named_model(model))


def _spelt(axis: str, value: str) -> str:
    if axis == "model":
        return named_model(value).name
    if axis in ("weighting", "kernel"):
        return match_name(value, ALTERNATIVES[axis], axis)
    return value


def _default_kernel(model: Model) -> str | None:
    return getattr(model, "kernel", None) if "reio_kernel" in model.setting_names() else None


def _applicable(options: Options) -> Options:
    """Without the choices that their model does not have."""
    model = named_model(options["model"])
    has = {
        "uv": model.has_galaxies,
        "m_trunc": model.has_galaxies and not predicts_luminosity_functions(model),
        "clumping": "C_HII" in model.parameters,
        "kernel": _default_kernel(model) is not None,
        "igm": predicts_radiation(model),
    }
    return {name: value for name, value in options.items() if has.get(name, True)}


def _choices(options: Options) -> Choices:
    """With the model's own kernel left unnamed, so that naming it gives the same run."""
    is_default_kernel = options.get("kernel") == _default_kernel(named_model(options["model"]))
    return Choices(**{**options, "kernel": None} if is_default_kernel else options)


def _changed(options: Options, baseline: Options) -> tuple[str, ...]:
    """A choice that the baseline's model lacks is not changed by giving it."""
    comparable = _applicable({**options, "model": baseline["model"]})
    return tuple(axis for axis in AXES if axis in comparable and options[axis] != baseline.get(axis))


def _data_names(runs: Sequence[Choices]) -> dict[str, str]:
    """The name of each UV set and IGM set, by its source. Two files of one name go by their paths."""
    names = {}
    for choices in runs:
        if _fits_bins(choices.model):
            names[str(choices.uv)] = load_uv_bins(str(choices.uv)).name
        elif not is_none(choices.uv):
            names[str(choices.uv)] = load_uv(str(choices.uv), choices.m_trunc).name
        if not is_none(choices.igm):
            names[str(choices.igm)] = load_igm(str(choices.igm)).name
    uses = Counter(names.values())
    return {source: name if uses[name] == 1 else source for source, name in names.items()}


def _variant(choices: Choices, changed: tuple[str, ...], data_names: Mapping[str, str]) -> Variant:
    model = named_model(choices.model)
    igm = data_names.get(str(choices.igm), "none") if predicts_radiation(model) else None
    names = {
        "model": choices.model,
        "weighting": choices.weighting,
        "uv": data_names.get(str(choices.uv)),
        "kernel": choices.kernel or _default_kernel(model),
        "igm": igm,
    }
    parts = [
        choices.model,
        choices.weighting,
        names["uv"],
        choices.kernel,
        None if igm == DEFAULT_IGM else igm,
    ]
    return Variant(choices, names, changed, folder="-".join(_as_folder(part) for part in parts if part))


def _as_folder(name: str) -> str:
    """A name that any file system takes, and that no other name gives."""
    plain = re.sub(r"[^a-z0-9_]", "_", name.lower())[-_LONGEST_NAME:]
    return plain if plain == name else f"{plain}_{digest(name)[:6]}"
