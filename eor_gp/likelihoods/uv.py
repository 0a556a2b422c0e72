"""eor_uv: the UV luminosity density."""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.uv.densities import UVData, load_uv
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.theory.prediction import Prediction

from .base import Linearise, UVInformation
from .measured import Measured
from .overlap import UV_GALAXIES


@dataclass(kw_only=True, eq=False)
class UVDensity(Measured[UVData]):
    """Measurements of log10 rho_UV, in erg/s/Hz/Mpc^3, against the model's galaxies.

    It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, or the path of a table of densities or of luminosity functions.
        m_trunc: The faintest absolute AB magnitude that is counted. By default, the data set's own.
    """

    name = "eor_uv"
    column = "log10_rho"
    mock_options = (*Measured.mock_options, "m_trunc")

    dataset: str = "uv17_a"
    m_trunc: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._grid_to_data = grid_interpolator(self.data.z)

    def load(self) -> UVData:
        """The densities of `dataset`, down to `m_trunc`."""
        return load_uv(self.dataset, self.m_trunc)

    @property
    def needs(self) -> Needs:
        """The galaxies' light."""
        return Needs(sources=True)

    @property
    def uses(self) -> frozenset[str]:
        """The surveys of galaxies."""
        return frozenset({UV_GALAXIES})

    def model(self, prediction: Prediction) -> Array:
        """log10 rho_UV in erg/s/Hz/Mpc^3 at each row's redshift: (samples, rows)."""
        return prediction.sources.log10_rho_down_to(self.data.m_trunc) @ self._grid_to_data

    def uv_information(self, linearise: Linearise) -> UVInformation:
        """The rows, each with the mean of its two errors. A limit says nothing."""
        errors = (self.data.sigma_lo + self.data.sigma_hi) / 2
        return UVInformation(z=self.data.z, centre=self.data.centre, precision=np.diag(errors**-2))
