"""The likelihood of measured ionized fractions."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Values
from eor_gp.base.parts import Needs
from eor_gp.datasets.qhii import QData, load_qhii
from eor_gp.likelihoods.measured import Measured
from eor_gp.likelihoods.overlap import FOREST_FIT, published_results
from eor_gp.theory.prediction import Prediction

from .edges import REACH, Edges
from .offsets import SharedOffsets
from .ranges import RangeMeans

_BISECTIONS = 50


@dataclass(kw_only=True, eq=False)
class IonizedFraction(Measured[QData]):
    """Measurements of, and limits on, the ionized fraction of the volume.

    A row meets the model's mean over its range of redshift. Its error is logarithmic where it is squeezed against
    Q = 0 or 1, and an offset that it shares with other rows is integrated out. It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, an edit of one such as "qhii_modern+Davies2026", or the path of a table.
        plain: Whether to take every row as an independent split Gaussian in Q, at its one redshift.

    Example:
        >>> forest = {"z": [5.6], "x_HI": ["0.016+0.025-0.008"]}
        >>> ionized = np.array([[1.0]])
        >>> IonizedFraction(dataset=forest).pulls(ionized).round(1)
        array([[7.3]])
        >>> IonizedFraction(dataset=forest, plain=True).pulls(ionized).round(1)
        array([[2.]])
    """

    name = "eor_qhii"
    column = "Q_HII"

    dataset: str = "qhii_paper"
    plain: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self._prepare()

    def load(self) -> QData:
        """The ionized fractions of `dataset`."""
        return load_qhii(self.dataset)

    @property
    def needs(self) -> Needs:
        """The history, weighted by volume."""
        return Needs(history=True)

    @property
    def uses(self) -> frozenset[str]:
        """The fits behind its rows, which may have given a photoionization rate too."""
        return frozenset(published_results(self.data, FOREST_FIT))

    def model(self, prediction: Prediction) -> Array:
        """The ionized fraction of the volume, averaged over each row's range of redshift: (samples, rows)."""
        return self._ranges.means(prediction.volume_Q(self._ranges.z))

    def pulls(self, model: Array) -> Array:
        """How far the (samples, rows) `model` lies above each row, in sigma, given the other rows of its group."""
        return self._offsets.given_others(self._residuals(model))

    def whitened(self, model: Array) -> Array:
        """Independent terms whose squares add up to chi-square: (samples, rows + groups)."""
        return self._offsets.whitened(self._residuals(model))

    @property
    def pull_correlation(self) -> Array:
        """That of `pulls` over repeated measurements, which shared offsets bring about: (rows, rows)."""
        return self._offsets.correlation

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """Minus half of chi-square, with the shared offsets integrated out: (samples,)."""
        terms = self.whitened(self.model(prediction))
        return -0.5 * np.einsum("ni,ni->n", terms, terms)

    def scatter(self, count: int, rng: np.random.Generator) -> Array:
        """Draw (count, rows) of the model minus the measurement, shared offsets included, as if Q had no edges."""
        return super().scatter(count, rng) + self._offsets.draw(count, rng)

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        """Centre each row on the model. It keeps its errors, range and offset, and a limit stays one."""
        super().simulate(prediction, nuisance, rng)
        if rng and not self.plain:
            values = _values_beside_edges(self.data, self.model(prediction)[0])
            self.data = replace(self.data, value=values, centre=values)
        self._prepare()

    def table(self) -> dict[str, ArrayLike]:
        """The columns of a mock, with fractions that noise has pushed past 0 or 1 moved back to that edge."""
        fractions = {self.column: np.clip(self.data.value, 0, 1)}
        return {**super().table(), **fractions, **self.data.optional_columns()}

    def _prepare(self) -> None:
        """Work out all that depends on the rows alone."""
        data = self.data
        if self.plain:
            data = replace(data, z_min=data.z, z_max=data.z, modelling_offset=np.zeros(len(data)))
        self._ranges = RangeMeans.of(data.z_min, data.z, data.z_max)
        self._edges = Edges.of(data, reach=0.0 if self.plain else REACH)
        self._offsets = SharedOffsets.of(data)

    def _residuals(self, model: Array) -> Array:
        """The model minus each row, stretched beside the edges: (samples, rows)."""
        return self.require_data(self._edges).residuals(model)


def _values_beside_edges(mock: QData, truth: Array) -> Array:
    """The values at which the rows of a noisy `mock` give `truth` the pulls that were drawn: (rows,).

    The mock's own values do so with plain Gaussians. A row's bend depends on its value, hence the bisection.
    """
    drawn = truth - mock.centre
    margin = np.abs(drawn) + REACH
    low = truth - margin
    high = truth + margin
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        residuals = Edges.of(replace(mock, centre=middle)).residuals(truth[None])[0]
        is_too_low = residuals > drawn
        low = np.where(is_too_low, middle, low)
        high = np.where(is_too_low, high, middle)
    return (low + high) / 2
