"""Which model of reionization, and which weighting, a run's settings and parameters call for."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError, suggest
from eor_gp.datasets.history import history_table, read_history
from eor_gp.reionization.models import BUBBLES, MODELS, WEIGHTING, Model, Tabulated, TanhAtDepth

TABLE_SETTINGS = ("reio_table_file", "reio_table_z", "reio_table_Q", "reio_table_xe", "reio_table_quantity")
MODEL_SETTINGS = ("reio_model", "reio_weighting", "reio_parametrization", *TABLE_SETTINGS)
WEIGHTINGS = ("equal", "simulated")
OF_HISTORIES = frozenset(name for model in (*MODELS.values(), TanhAtDepth()) for name in model.parameters)
MODEL_PARAMETERS = OF_HISTORIES | {*WEIGHTING, *BUBBLES}
# CLASS would apply these to the history that it is given, and the likelihoods would not.
_FIXED_IN_CLASS = ("helium_fullreio_redshift", "helium_fullreio_width", "reionization_exponent")


def _table(settings: Mapping[str, Any]) -> Model:
    given = [name for name in ("reio_table_file", "reio_table_Q", "reio_table_xe") if name in settings]
    if len(given) != 1 or ("reio_table_z" in settings) == ("reio_table_file" in settings):
        raise InputError(
            "A table needs reio_table_file, or else reio_table_z with one of reio_table_Q and reio_table_xe.",
            name="reio_table",
        )
    if "reio_table_file" in settings:
        return Tabulated(read_history(Path(settings["reio_table_file"]), settings.get("reio_table_quantity")))
    z, values = (settings[name] for name in ("reio_table_z", given[0]))
    z, values = (column.split(",") if isinstance(column, str) else column for column in (z, values))
    return Tabulated(history_table(z, values, given[0].removeprefix("reio_table_")))


def choose_model(settings: Mapping[str, Any], names: Collection[str]) -> Model | None:
    """The model named by `reio_model`, or else the first that has all the reionization parameters in `names`.

    None if the settings choose one of CLASS's own parametrizations other than its tanh.
    """
    own = [name for name in names if name in OF_HISTORIES]
    chosen, parametrization = settings.get("reio_model"), settings.get("reio_parametrization", "reio_camb")
    model: Model | None
    if parametrization == "reio_table" or chosen == "table" or settings.keys() & TABLE_SETTINGS:
        model = _table(settings)
    elif parametrization != "reio_camb":
        if chosen is None and set(own) <= {"z_reio", "tau_reio", "reionization_width"}:
            return None
        raise InputError(
            f"{parametrization!r} cannot be combined with a model of eor-gp.", name=parametrization
        )
    elif chosen is None:
        candidates = [MODELS["tanh"], TanhAtDepth(), *MODELS.values()]
        model = max(candidates, key=lambda candidate: sum(name in candidate.parameters for name in own))
    elif chosen not in tuple(MODELS):
        raise InputError(f"Unknown reio_model {chosen!r}. {suggest(str(chosen), MODELS)}", name="reio_model")
    else:
        model = TanhAtDepth() if chosen == "tanh" and "tau_reio" in own else MODELS[chosen]

    if chosen not in (None, model.name):
        raise InputError(f"reio_model is {chosen!r}, but a table is given too. Keep one.", name="reio_model")
    for name in names:
        if name in _FIXED_IN_CLASS or (name in own and name not in model.parameters):
            reason = "it is derived" if name in ("tau_reio", "z_reio") else "remove it, or change reio_model"
            raise InputError(f"The {model.name} model does not take {name!r}: {reason}.", name=name)
    return model


def choose_weighting(settings: Mapping[str, Any], names: Collection[str], model: Model | None) -> str:
    """How Q is taken from mass to volume: as `reio_weighting` says, or else as the model does."""
    weighting = settings.get("reio_weighting", model.weighting if model else "equal")
    if weighting not in WEIGHTINGS:
        hint = suggest(str(weighting), WEIGHTINGS)
        raise InputError(f"Unknown reio_weighting {weighting!r}. {hint}", name="reio_weighting")
    if weighting == "equal" and "log2_cell" in names:
        raise InputError("'log2_cell' has no effect unless reio_weighting is 'simulated'.", name="log2_cell")
    return weighting
