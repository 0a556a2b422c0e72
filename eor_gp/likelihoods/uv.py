"""eor_uv: the UV luminosity density."""

from dataclasses import dataclass

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.uv.densities import UVData, load_uv
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.theory.prediction import Prediction

from .measured import Measured


@dataclass(kw_only=True, eq=False)
class UVDensity(Measured[UVData]):
    name = "eor_uv"
    column = "log10_rho"
    dataset: str = "uv17_a"
    m_trunc: float | None = None  # the faintest magnitude counted; by default the data set's own

    def __post_init__(self) -> None:
        super().__post_init__()
        self._to_data = grid_interpolator(self.data.z)

    def load(self) -> UVData:
        return load_uv(self.dataset, self.m_trunc)

    @property
    def needs(self) -> Needs:
        return Needs(sources=True)

    def model(self, prediction: Prediction) -> Array:
        return prediction.sources.log10_rho @ self._to_data
