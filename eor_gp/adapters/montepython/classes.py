"""The classes that MontePython imports by name and makes itself: CLASS, and each of eor-gp's likelihoods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from eor_gp.adapters import classy, hosted
from eor_gp.inference.posterior import Posterior
from eor_gp.theory.names import bundled_helium_table


@dataclass(frozen=True)
class ActiveRun:
    """The run that this process samples.

    Attributes:
        options: The keywords of the `eor_gp.Class` that serves it.
        central_arguments: What MontePython hands to CLASS at the starting values.
        posterior: The run as eor-gp sees it, or None if it has nothing of eor-gp's.
    """

    options: classy.Options = field(default_factory=classy.Options)
    central_arguments: Mapping[str, Any] | None = None
    posterior: Posterior | None = None

    @cached_property
    def is_accepted(self) -> bool:
        """Whether CLASS takes the input at the starting values, which shows the set-up to be right."""
        if self.central_arguments is None:
            return False
        cosmo = classy.Class(**self.options)
        cosmo.set(self.central_arguments, **bundled_helium_table(self.central_arguments))
        try:
            cosmo.compute(["input"])
        except classy.CosmoError as error:
            return isinstance(error, classy.CosmoComputationError)
        return True


class Class(classy.Class):
    """What MontePython gets from `from classy import Class`.

    Attributes:
        active: The run. MontePython calls `Class()` with no argument, so its set-up has to leave it here.
    """

    active: ClassVar[ActiveRun] = ActiveRun()

    def __init__(self, default: bool = False) -> None:
        super().__init__(default, **self.active.options)
        self._computed = False

    @property
    def state(self) -> bool:
        """Whether the present parameters were computed. Told True, MontePython might never set any."""
        return self._computed

    def set(self, *dictionary: Mapping[str, Any], **keywords: Any) -> bool | None:
        """As classy's, but a table of helium is found where MontePython's files name it."""
        changed = super().set(*dictionary, **keywords)
        self.pars.update(bundled_helium_table(self.pars))
        return changed

    def struct_cleanup(self) -> None:
        """Forget all results."""
        super().struct_cleanup()
        self._computed = False

    def compute(self, level: Sequence[str] = classy.EVERY_MODULE) -> None:
        """As classy's, but a value that CLASS refuses is an impossible point, and does not end the chain."""
        self._computed = False
        try:
            super().compute(level)
        except classy.CosmoSevereError as error:
            if self.active.is_accepted:
                raise classy.CosmoComputationError(error.message) from error
            raise
        self._computed = True


class Likelihood:
    """The base of the class in each likelihood's folder, whose name says which of eor-gp's it is.

    Attributes:
        name: Of the likelihood.
        path: Its .data file.
        nuisance: Those of its parameters that the run lists.
    """

    def __init__(self, path: str, data: Any, command_line: Any) -> None:
        self.name = type(self).__name__
        self.path = Path(path)
        self.nuisance: list[str] = []

    def join(self, posterior: Posterior) -> None:
        """Take this likelihood's place in the run, which is known only once all likelihoods are made."""
        own = posterior.likelihoods[self.name]
        listed = posterior.run.parameters
        self._posterior = posterior
        self._all_nuisance = [name for name in posterior.nuisance_parameters if name in listed]
        self._derived = [name for name in own.derived if name in listed]
        self.nuisance = [name for name in own.nuisance if name in listed]

    @property
    def need_update(self) -> bool:
        """Always True: a cached value would miss a change in another likelihood's parameters."""
        return True

    @need_update.setter
    def need_update(self, _: bool) -> None: ...

    def loglkl(self, cosmo: classy.Class, data: Any) -> float:
        """ln L at MontePython's present point. The values that it derives are left in `data`."""
        entries = data.mcmc_parameters
        values = {name: entries[name]["current"] * entries[name]["scale"] for name in self._all_nuisance}
        prediction = cosmo.prediction
        for name in self._derived:
            value = hosted.pack_derived(self._posterior, name, prediction, values)
            entries[name]["current"] = value / entries[name]["scale"]
        return max(hosted.pack_loglike(self._posterior, self.name, prediction, values), data.boundary_loglike)
