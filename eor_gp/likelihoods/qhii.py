"""eor_qhii: the ionized fraction of the volume."""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.qhii import QData, load_qhii
from eor_gp.theory.prediction import Prediction

from .measured import Measured
from .overlap import FOREST_FIT, published_results


@dataclass(kw_only=True, eq=False)
class IonizedFraction(Measured[QData]):
    """Measurements of, and limits on, the ionized fraction of the volume.

    It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, an edit of one such as "qhii_modern+Davies2026", or the path of a table.
    """

    name = "eor_qhii"
    column = "Q_HII"

    dataset: str = "qhii_paper"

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
        """The ionized fraction of the volume at each row's redshift: (samples, rows)."""
        return prediction.volume_Q(self.data.z)

    def table(self) -> dict[str, Array]:
        """The columns of a mock, with fractions that noise has pushed past 0 or 1 moved back to that edge."""
        return super().table() | {self.column: np.clip(self.data.value, 0, 1)}
