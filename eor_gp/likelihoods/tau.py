"""eor_tau: the CMB's optical depth."""

from dataclasses import dataclass

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.measurements import Measurements
from eor_gp.datasets.tau import load_tau
from eor_gp.theory.prediction import Prediction

from .measured import Measured
from .overlap import CMB_TAU


@dataclass(kw_only=True, eq=False)
class OpticalDepth(Measured[Measurements]):
    name = "eor_tau"
    column = "tau"
    uses = frozenset({CMB_TAU})
    dataset: str = "paper_prior"

    def load(self) -> Measurements:
        return load_tau(self.dataset)

    @property
    def needs(self) -> Needs:
        return Needs(history=True, volume=False)

    def model(self, prediction: Prediction) -> Array:
        return prediction.history.tau_reio[:, None]
