"""Quantities that are computed from a prediction once, and shared by the likelihoods that need them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from eor_gp.base.arrays import Mask
from eor_gp.base.parts import Part

if TYPE_CHECKING:
    from .prediction import Prediction

Result = TypeVar("Result")


@dataclass(frozen=True)
class Observable(Part, ABC, Generic[Result]):
    """A frozen dataclass whose fields say what is observed. Equal observables are computed once.

    It declares its `parameters`, `needs`, `derived` values and `joint_priors` as any `Part` does. A
    likelihood lists it in `Needs(observables=...)`, and reads it with `prediction.of`.

    Example:
        >>> from eor_gp import Needs, Theory
        >>> @dataclass(frozen=True)
        ... class NeutralFraction(Observable):
        ...     z: float
        ...     needs = Needs(history=True)
        ...
        ...     def compute(self, prediction):
        ...         return 1 - prediction.history.Q(self.z)[:, 0]
        >>> theory = Theory({"z_reio": 8.0}, needs=Needs(observables=(NeutralFraction(8.0),)))
        >>> theory.predict().of(NeutralFraction(8.0)).round(3)
        array([0.5])
    """

    @abstractmethod
    def compute(self, prediction: "Prediction") -> Result:
        """The observable for a batch, with a leading sample axis. It is NaN for an impossible sample."""

    def possible(self, prediction: "Prediction") -> Mask | bool:
        """Which samples it can be computed for: (samples,), or True if that is all that the theory allows."""
        return True
