"""One run of the patched CLASS, and what its failures mean."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from eor_gp.base.errors import InputError, nearest
from eor_gp.base.parts import Cosmology

from .request import OF_MATTER_POWER

THERMODYNAMICS = ["thermodynamics"]  # the last of CLASS's modules that a background needs
_PROPERTIES = ("S8", "rs_drag", "Omega_nu", "T_cmb")  # derived parameters that classy has only as properties


class ClassRun:
    """CLASS at one point. It computes as far as it is asked to, and no step twice.

    Args:
        arguments: CLASS's arguments, outputs and table included.
        varied: Those that change from point to point. If CLASS refuses the run, they tell a point that
            is impossible from a set-up that is wrong.

    Attributes:
        failure: CLASS's message, once it has failed; until then, empty.
    """

    def __init__(self, arguments: Mapping[str, Any], varied: Collection[str] = ()) -> None:
        import classy_reio  # slow to import, and many runs do without

        self.arguments = arguments
        self.varied = varied
        self.failure = ""
        self._engine = classy_reio.Class()
        self._engine.set(dict(arguments))

    def engine(self, levels: list[str] | None = None) -> Any:
        """The classy object, or None if the point is impossible.

        Args:
            levels: The last of CLASS's modules to compute. By default, all.

        Raises:
            InputError: If CLASS does not read an argument, or would refuse every point of the run.
        """
        from classy_reio import CosmoComputationError, CosmoSevereError

        if self.failure:
            return None
        try:
            if levels:
                self._engine.compute(levels)
            else:
                self._engine.compute()
        except (CosmoComputationError, CosmoSevereError) as error:
            message = _last_message(error)
            unread = unread_name(message)
            refused = isinstance(error, CosmoSevereError)
            if unread or (refused and self._refused_whatever_the_point(message)):
                raise InputError(f"CLASS refuses its input: {message}", name=unread or None) from error
            self.failure = message or "CLASS failed."
            return None
        return self._engine

    def _refused_whatever_the_point(self, message: str) -> bool:
        """Whether CLASS makes the same complaint without the arguments that vary."""
        if not self.varied:
            return True
        shared = {name: value for name, value in self.arguments.items() if name not in self.varied}
        try:
            ClassRun(shared).engine(["input"])
        except InputError as error:
            return str(error).endswith(message)
        return False


def unread_name(message: str) -> str:
    """The first name that CLASS's `message` says it did not read, or nothing."""
    return message.partition("parameter(s): ")[2].split(",")[0].strip()


def _last_message(error: Any) -> str:
    """CLASS reports a chain of callers, and the cause last."""
    return error.message.strip().split("=>")[-1]


def varied_names(cosmology: Cosmology) -> list[str]:
    """The arguments that have a value for each sample."""
    return [name for name, value in cosmology.items() if isinstance(value, np.ndarray)]


def each_sample(cosmology: Cosmology, count: int = 1) -> Iterator[dict[str, Any]]:
    """CLASS's arguments for each sample of a batch. If none of them varies, they come `count` times."""
    varied = {name: cosmology[name] for name in varied_names(cosmology)}
    for sample in range(max([count, *map(len, varied.values())])):
        own = {name: float(values[sample % len(values)]) for name, values in varied.items()}
        yield {**cosmology, **own}


def class_derived(engine: Any, name: str, ours: Collection[str] = ()) -> float:
    """A derived parameter of a computed classy object.

    Raises:
        InputError: If CLASS does not know the name. The message suggests the nearest of `ours`.
    """
    from classy_reio import CosmoSevereError

    try:
        if name in _PROPERTIES:
            return float(getattr(engine, name))
        return engine.get_current_derived_parameters([name])[name]
    except CosmoSevereError as error:
        hint = nearest(name, {*ours, *OF_MATTER_POWER}) or "Check its spelling."
        raise InputError(f"Neither eor-gp nor CLASS derives {name!r}. {hint}", name=name) from error
