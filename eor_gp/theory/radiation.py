"""The ionizing background, for models that predict it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs, Part, Setup
from eor_gp.reionization.models import MODELS
from eor_gp.reionization.models.sinks import WithSinks
from eor_gp.reionization.sinks import IonizingBackground

from .observable import Observable

if TYPE_CHECKING:
    from .prediction import Prediction


def predicts_radiation(model: Part | None) -> bool:
    """Whether a model predicts the photoionization rate and the mean free path."""
    return isinstance(model, WithSinks)


@dataclass(frozen=True)
class Radiation(Observable[IonizingBackground]):
    """The photoionization rate, the mean free path and the effective clumping, each (samples, z).

    Attributes:
        z: The redshifts.

    Example:
        >>> from eor_gp import Theory
        >>> radiation = Theory({"reio_model": "sinks"}).predict().of(Radiation((5.0, 6.0)))
        >>> radiation.mean_free_path.shape
        (1, 2)
    """

    z: tuple[float, ...]

    @property
    def needs(self) -> Needs:
        return Needs(history=True, sources=True)

    def check_setup(self, setup: Setup) -> None:
        if not predicts_radiation(setup.model):
            able = " or ".join(repr(name) for name, model in MODELS.items() if predicts_radiation(model))
            message = (
                f"Photoionization rates and mean free paths need physical sinks: set reio_model to {able}."
            )
            raise InputError(message, name="reio_model")

    def compute(self, prediction: "Prediction") -> IonizingBackground:
        self.check_setup(prediction.theory.setup)
        model = cast(WithSinks, prediction.theory.model)
        return model.ionizing_background(prediction, prediction.history, self.z)
