"""The likelihood of independent measurements with asymmetric errors, some of which may be limits."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Values
from eor_gp.base.storage import write_text
from eor_gp.datasets.measurements import Measurements, Series
from eor_gp.datasets.tables.stored import quoted_label
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Mockable

Data = TypeVar("Data", bound=Measurements)

MOCK_HEADING = "# A mock, not a measurement.\n"


@dataclass(kw_only=True, eq=False)
class Measured(Mockable, Generic[Data]):
    """A Gaussian in each row of a table, with its own width on each side. A limit is free on one side.

    A subclass gives `name`, `column`, `load` and `model`, and declares its `needs`.

    Attributes:
        dataset: The name of a shipped set, or the path of a table.
        mock: Whether to fit a mock, with the data set's redshifts and errors and the model's values.
        drop: The rows to leave out, counted from 0.
        column: The title of the values in a mock's table. It is no option.
        data: The rows that are fitted. It is no option.
    """

    dataset: str
    mock: bool = False
    drop: list[int] = field(default_factory=list)

    column: ClassVar[str]
    mock_options = (*Mockable.mock_options, "drop")

    def __post_init__(self) -> None:
        data = self.load()
        leaves_a_row = set(self.drop) < set(range(len(data)))
        self.require(leaves_a_row, "drop", f"some of the rows 0 to {len(data) - 1}")
        self.data = data.without(self.drop)

    @abstractmethod
    def load(self) -> Data:
        """Read every row of `dataset`."""

    @abstractmethod
    def model(self, prediction: Prediction) -> Array:
        """The predicted value of each row of `data`, in its unit: (samples, rows)."""

    @property
    def is_mock(self) -> bool:
        """The option `mock`."""
        return self.mock

    @property
    def source(self) -> DataSource:
        """The data set's name, size, papers and notes."""
        return DataSource(
            name=f"mock of {self.data.name}" if self.mock else self.data.name,
            points=len(self.data),
            references=tuple(dict.fromkeys(self.data.references)),
            remarks=self.data.notes,
        )

    def pulls(self, model: Array) -> Array:
        """How far the model lies above each row, in units of the row's error on that side.

        Args:
            model: (samples, rows), as from `model`.

        Returns:
            (samples, rows). It is zero on the free side of a limit. Its square is what chi-square loses
            if the row is left out.
        """
        data = self.require_data(self.data)
        residuals = model - data.centre
        return residuals / np.where(residuals < 0, data.sigma_lo, data.sigma_hi)

    def whitened(self, model: Array) -> Array:
        """Independent terms whose squares add up to chi-square: (samples, terms). By default, the `pulls`."""
        return self.pulls(model)

    @property
    def pull_correlation(self) -> Array:
        """That of `pulls` over repeated measurements: (rows, rows). Independent rows have none."""
        return np.eye(len(self.data))

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """Minus half the sum of the squared `pulls`: (samples,)."""
        pulls = self.pulls(self.model(prediction))
        return -0.5 * np.einsum("ni,ni->n", pulls, pulls)

    def scatter(self, count: int, rng: np.random.Generator) -> Array:
        """Draw the model minus the measurement, from each row's two-sided Gaussian.

        A limit scatters by its one error on both sides.

        Args:
            count: The number of draws.
            rng: Makes them.

        Returns:
            (count, rows), in the unit of the data.
        """
        data = self.data
        smaller = np.minimum(data.sigma_lo, data.sigma_hi)
        below = np.where(np.isinf(data.sigma_lo), smaller, data.sigma_lo)
        above = np.where(np.isinf(data.sigma_hi), smaller, data.sigma_hi)
        falls_below = rng.random((count, len(self.data))) < below / (below + above)
        signed_widths = np.where(falls_below, -below, above)
        return signed_widths * np.abs(rng.standard_normal(signed_widths.shape))

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        """Centre each row on the model. It keeps the widths of its Gaussian, and a limit stays one."""
        data = self.data
        values = self.model(prediction)[0]
        if rng:
            values = values - self.scatter(1, rng)[0]
        free_below = np.isinf(data.sigma_lo)
        free_above = np.isinf(data.sigma_hi)
        self.data = replace(
            data,
            value=values,
            centre=values,
            err_lo=np.where(free_below, np.nan, data.sigma_lo),
            err_hi=np.where(free_above, np.nan, data.sigma_hi),
            kind=np.select([free_above, free_below], ["lower_limit", "upper_limit"], default="measurement"),
        )

    def table(self) -> dict[str, ArrayLike]:
        """The columns that `write` saves, by title: each (rows,), with NaN for an empty cell."""
        data = self.require_data(self.data)
        redshifts = {"z": data.z} if isinstance(data, Series) else {}
        return {**redshifts, self.column: data.value, "err_lo": data.err_lo, "err_hi": data.err_hi}

    def write(self, folder: Path) -> dict[str, str]:
        """Write `table` and each row's kind as CSV in `folder`, and return the `dataset` that names it."""
        table = {**self.table(), "kind": self.data.kind}
        cells = [map(_cell, np.asarray(column).tolist()) for column in table.values()]
        lines = [",".join(table), *map(",".join, zip(*cells, strict=True))]
        file = f"{self.name}.csv"
        write_text(folder / file, MOCK_HEADING + "\n".join(lines) + "\n")
        return {"dataset": file}


def _cell(value: float | str) -> str:
    if isinstance(value, str):
        return quoted_label(value)
    return "" if np.isnan(value) else f"{value:.10g}"
