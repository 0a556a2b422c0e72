"""The single measurements of a run, and how far the model lies from each."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import ndtr, ndtri

from eor_gp.base.arrays import Array
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.posterior import BATCH, Posterior
from eor_gp.likelihoods.measured import Measured

_SMALLEST_TAIL = 1e-300  # keeps a significance finite


@dataclass(frozen=True)
class Row:
    """One measurement of a run.

    Attributes:
        likelihood: The name of the likelihood that fits it.
        index: Its place among the rows that this likelihood fits.
        label: As in "Mason+2018 Q_HII(7)".
    """

    likelihood: str
    index: int
    label: str


@dataclass(frozen=True, eq=False)
class Residuals:
    """The pulls of all real measurements. Mocks are left out, since without noise they fit perfectly.

    Attributes:
        rows: The measurements.
        pulls: (samples, rows): how far the model lies above each, in its errors. A limit that is obeyed
            has exactly 0.
        correlation: That of the pulls over repeated measurements: (rows, rows).
    """

    rows: list[Row]
    pulls: Array
    correlation: Array

    @classmethod
    @batch_arithmetic()
    def at(cls, posterior: Posterior, points: Array) -> Self:
        """The residuals at (samples, varied) `points`."""
        likelihoods = measured_likelihoods(posterior)
        rows = [row for likelihood in likelihoods for row in _rows(likelihood)]
        pulls = np.empty((len(points), len(rows)))
        if not rows:
            return cls(rows, pulls, np.eye(0))
        owners = np.array([row.likelihood for row in rows])
        for first in range(0, len(points), BATCH):
            batch = slice(first, first + BATCH)
            prediction, _ = posterior.predict(points[batch])
            for likelihood in likelihoods:
                pulls[batch, owners == likelihood.name] = likelihood.pulls(likelihood.model(prediction))
        return cls(rows, pulls, block_diag(*(likelihood.pull_correlation for likelihood in likelihoods)))

    def of(self, likelihood: str) -> Array:
        """The pulls of one likelihood's rows: (samples, its rows)."""
        return self.pulls[:, [row.likelihood == likelihood for row in self.rows]]


def measured_likelihoods(posterior: Posterior) -> list[Measured[Any]]:
    """The likelihoods that fit real data row by row."""
    likelihoods = posterior.data_likelihoods.values()
    return [each for each in likelihoods if isinstance(each, Measured) and not each.is_mock]


def significance(pulls: Array, weights: Array | None = None) -> Array:
    """The chance that a repeated measurement lies beyond the real one, as a number of sigma.

    Averaging the tails of the samples allows for the spread of the prediction.

    Args:
        pulls: (samples,) or (samples, rows).
        weights: Of the samples. By default they are equal.

    Returns:
        One value for each row. It is positive where the pulls are.
    """
    shares = np.full(len(pulls), 1 / len(pulls)) if weights is None else weights / weights.sum()
    below = shares @ ndtr(pulls)
    above = shares @ ndtr(-pulls)
    tail = np.clip(np.minimum(below, above), _SMALLEST_TAIL, 0.5)
    return np.sign(below - above) * -ndtri(tail)


def _rows(likelihood: Measured[Any]) -> list[Row]:
    """Rows that paper and redshift do not tell apart are numbered."""
    data = likelihood.data
    quantities = getattr(data, "quantity", [likelihood.column] * len(data))
    labels = [f"{paper} {quantity}" for paper, quantity in zip(data.papers, quantities, strict=True)]
    if hasattr(data, "z"):
        labels = [f"{label}({z:g})" for label, z in zip(labels, data.z, strict=True)]
    counts = Counter(labels)
    return [
        Row(likelihood.name, index, label if counts[label] == 1 else f"{label} #{index + 1}")
        for index, label in enumerate(labels)
    ]
