"""eor_lya: the amplitude and slope of the linear matter power that the Lyman-alpha forest measures."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.parts import Needs
from eor_gp.base.storage import write_text
from eor_gp.datasets.lya import load_lya
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Mockable
from .ska.instrument import reference_background

# As the surveys define them, both come from a parabola fitted to ln P from k_star / 2 to 2 k_star.
_OFFSETS = np.log(2) * (2 * (np.arange(32) + 0.5) / 32 - 1)
_TO_PARABOLA = np.linalg.pinv(np.vander(_OFFSETS, 3, increasing=True)).T
_MARGIN = 1.5  # by which another cosmology may stretch a wavenumber
_COLUMNS = ("z_star", "k_star", "delta2", "delta2_err", "n", "n_err", "corr")


@dataclass(kw_only=True, eq=False)
class LymanAlpha(Mockable):
    """With `mock`, the errors are those of the data set and the values are the model's."""

    name = "eor_lya"
    dataset: str = "desi_dr1"
    mock: bool = False

    def __post_init__(self) -> None:
        self.data = data = load_lya(self.dataset)
        errors = np.array([data.delta2_err, data.n_err])
        self._factor = np.linalg.cholesky(np.outer(errors, errors) * [[1, data.corr], [data.corr, 1]])
        self._whiten = np.linalg.inv(self._factor).T

    @property
    def needs(self) -> Needs:
        z = self.data.z_star
        pivot = self.data.k_star * reference_background().hubble(z).item() / (1 + z)
        return Needs(k_max=round(2 * _MARGIN * pivot, 2), z_max=z)

    @property
    def is_mock(self) -> bool:
        return self.mock

    @property
    def source(self) -> DataSource:
        return DataSource(
            f"mock of {self.data.name}" if self.mock else self.data.name, 2, self.data.references
        )

    def model(self, prediction: Prediction) -> Array:
        """(samples, 2): k^3 P / (2 pi^2) and d ln P / d ln k at the pivot."""
        z, matter = self.data.z_star, prediction.spectra.power
        assert matter is not None
        pivot = self.data.k_star * prediction.background.hubble(z) / (1 + z)
        parabola = matter.ln_power(np.log(pivot)[..., None] + _OFFSETS, z)[:, 0] @ _TO_PARABOLA
        return np.column_stack([pivot[:, 0] ** 3 * np.exp(parabola[:, 0]) / (2 * np.pi**2), parabola[:, 1]])

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        pulls = (self.model(prediction) - [self.data.delta2, self.data.n]) @ self._whiten
        return -0.5 * np.einsum("ni,ni->n", pulls, pulls)

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        delta2, n = self.model(prediction)[0] + (self._factor @ rng.standard_normal(2) if rng else 0.0)
        self.data = replace(self.data, delta2=float(delta2), n=float(n))

    def write(self, folder: Path) -> dict[str, str]:
        file, row = f"{self.name}.csv", (f"{getattr(self.data, column):.10g}" for column in _COLUMNS)
        write_text(folder / file, f"# A mock, not a measurement.\n{','.join(_COLUMNS)}\n{','.join(row)}\n")
        return {"dataset": file}
