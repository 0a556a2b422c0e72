"""The likelihood of independent measurements with asymmetric errors, some of which may be limits."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.storage import write_text
from eor_gp.datasets.measurements import Measurements
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Mockable

Data = TypeVar("Data", bound=Measurements)


@dataclass(kw_only=True, eq=False)
class Measured(Mockable, Generic[Data]):
    """With `mock`, the redshifts and errors are those of the data set and the values are the model's."""

    dataset: str
    mock: bool = False
    drop: list[int] = field(default_factory=list)  # rows to leave out, counted from 0
    mock_options = (*Mockable.mock_options, "drop", "m_trunc")
    column: ClassVar[str]  # the title of the values in a table

    def __post_init__(self) -> None:
        data = self.load()
        self.require(set(self.drop) < set(range(len(data))), "drop", f"some of the rows 0 to {len(data) - 1}")
        self.data = data.without(self.drop)

    @abstractmethod
    def load(self) -> Data: ...

    @abstractmethod
    def model(self, prediction: Prediction) -> Array:
        """(samples, rows)."""

    @property
    def is_mock(self) -> bool:
        return self.mock

    @property
    def source(self) -> DataSource:
        name = f"mock of {self.data.name}" if self.mock else self.data.name
        return DataSource(name, len(self.data), tuple(dict.fromkeys(self.data.references)), self.data.notes)

    def pulls(self, model: Array) -> Array:
        """How far the model lies above each row, in its error on that side."""
        residuals = model - self.data.centre
        return residuals / np.where(residuals < 0, self.data.sigma_lo, self.data.sigma_hi)

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        pulls = self.pulls(self.model(prediction))
        return -0.5 * np.einsum("ni,ni->n", pulls, pulls)

    def scatter(self, count: int, rng: np.random.Generator) -> Array:
        """Draws of model minus measurement: (count, rows). A limit scatters by its one error on both sides."""
        nearer = np.minimum(self.data.sigma_lo, self.data.sigma_hi)
        below, above = (
            np.where(np.isinf(side), nearer, side) for side in (self.data.sigma_lo, self.data.sigma_hi)
        )
        sides = np.where(rng.random((count, len(below))) < below / (below + above), -below, above)
        return sides * np.abs(rng.standard_normal(sides.shape))

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        values = self.model(prediction)[0] - (self.scatter(1, rng)[0] if rng else 0.0)
        below, above = (
            np.where(np.isinf(side), np.nan, side) for side in (self.data.sigma_lo, self.data.sigma_hi)
        )
        kind = np.where(
            np.isnan(above), "lower_limit", np.where(np.isnan(below), "upper_limit", "measurement")
        )
        self.data = replace(self.data, value=values, centre=values, err_lo=below, err_hi=above, kind=kind)

    def table(self) -> dict[str, Array]:
        redshifts = {"z": self.data.z} if hasattr(self.data, "z") else {}
        return redshifts | {
            self.column: self.data.value,
            "err_lo": self.data.err_lo,
            "err_hi": self.data.err_hi,
        }

    def write(self, folder: Path) -> dict[str, str]:
        table, file = self.table(), f"{self.name}.csv"
        cells = [
            ["" if np.isnan(value) else f"{value:.10g}" for value in column] for column in table.values()
        ]
        rows = [[*table, "kind"], *zip(*cells, self.data.kind, strict=True)]
        write_text(
            folder / file, "# A mock, not a measurement.\n" + "".join(",".join(row) + "\n" for row in rows)
        )
        return {"dataset": file}
