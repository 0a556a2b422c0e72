"""eor_emissivity: the ionizing photons that reach the intergalactic gas."""

from dataclasses import dataclass

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.measurements import Series
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.theory.prediction import Prediction

from .measured import Measured


@dataclass(kw_only=True, eq=False)
class Emissivity(Measured[Series]):
    name = "eor_emissivity"
    column = "log10_ndot"
    dataset: str = "ndot_ion"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._to_data = grid_interpolator(self.data.z)

    def load(self) -> Series:
        return load_emissivity(self.dataset)

    @property
    def needs(self) -> Needs:
        return Needs(sources=True)

    def model(self, prediction: Prediction) -> Array:
        return prediction.sources.log10_emissivity @ self._to_data
