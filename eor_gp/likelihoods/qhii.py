"""eor_qhii: the ionized fraction of the volume."""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.parts import Needs
from eor_gp.datasets.qhii import QData, load_qhii
from eor_gp.theory.prediction import Prediction

from .measured import Measured


@dataclass(kw_only=True, eq=False)
class IonizedFraction(Measured[QData]):
    name = "eor_qhii"
    column = "Q_HII"
    dataset: str = "qhii_paper"

    def load(self) -> QData:
        return load_qhii(self.dataset)

    @property
    def needs(self) -> Needs:
        return Needs(history=True)

    def model(self, prediction: Prediction) -> Array:
        return prediction.volume_Q(self.data.z)

    def table(self) -> dict[str, Array]:
        """Noise can push a mock past 0 or 1, where no published fraction lies."""
        return super().table() | {self.column: np.clip(self.data.value, 0, 1)}
