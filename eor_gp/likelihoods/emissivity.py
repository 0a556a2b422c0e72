"""eor_emissivity: the ionizing photons that reach the intergalactic gas."""

from dataclasses import dataclass

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.measurements import Series
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.theory.prediction import Prediction

from .measured import Measured
from .overlap import BACKGROUND, published_results


@dataclass(kw_only=True, eq=False)
class Emissivity(Measured[Series]):
    """Measurements of the ionizing emissivity: log10 of the photons per second and comoving Mpc^3.

    It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, or the path of a table.
    """

    name = "eor_emissivity"
    column = "log10_ndot"

    dataset: str = "ndot_ion"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._grid_to_data = grid_interpolator(self.data.z)

    def load(self) -> Series:
        """The emissivities of `dataset`."""
        return load_emissivity(self.dataset)

    @property
    def needs(self) -> Needs:
        """The galaxies' ionizing photons."""
        return Needs(sources=True)

    @property
    def uses(self) -> frozenset[str]:
        """The rates and mean free paths behind its rows."""
        return frozenset(published_results(self.data, BACKGROUND))

    def model(self, prediction: Prediction) -> Array:
        """log10 of the emissivity in 1/s/Mpc^3 at each row's redshift: (samples, rows)."""
        return prediction.sources.log10_emissivity @ self._grid_to_data
