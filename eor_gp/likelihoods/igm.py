"""eor_igm: the photoionization rate and the mean free path of the intergalactic gas."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.base.storage import write_text
from eor_gp.datasets.canonical import csv_text
from eor_gp.datasets.igm import RATE, IGMData, load_igm
from eor_gp.datasets.tables.stored import Record
from eor_gp.theory.prediction import Prediction
from eor_gp.theory.radiation import Radiation

from .measured import MOCK_HEADING, Measured
from .overlap import BACKGROUND, FOREST_FIT, published_results


@dataclass(kw_only=True, eq=False)
class IonizingBackground(Measured[IGMData]):
    """Measurements of Gamma_HI and of the mean free path, each a Gaussian in its logarithm.

    It needs a model with physical sinks. It also has the options of `Measured`.

    Attributes:
        dataset: A shipped set, or the path of a table.
    """

    name = "eor_igm"
    column = "value"

    dataset: str = "igm_modern"

    def __post_init__(self) -> None:
        super().__post_init__()
        for result, rows in Counter(published_results(self.data, FOREST_FIT)).items():
            if rows > 1:
                raise InputError(
                    f"{self.data.name} has {rows} rows from {result}, which would count twice. Keep one."
                )
        self._radiation = Radiation(tuple(self.data.z.tolist()))

    def load(self) -> IGMData:
        """The rates and paths of `dataset`."""
        return load_igm(self.dataset)

    @property
    def needs(self) -> Needs:
        """The ionizing background at the rows' redshifts."""
        return Needs(history=True, observables=(self._radiation,))

    @property
    def uses(self) -> frozenset[str]:
        """The fits behind its rows. A paper's x_HI and emissivity at the same redshift come from them too."""
        return frozenset(published_results(self.data, FOREST_FIT) + published_results(self.data, BACKGROUND))

    def model(self, prediction: Prediction) -> Array:
        """log10 of each row's rate in 1/s, or of its path in proper Mpc: (samples, rows)."""
        radiation = prediction.of(self._radiation)
        is_rate = self.data.quantity == RATE
        return np.log10(np.where(is_rate, radiation.photoionization_rate, radiation.mean_free_path))

    def write(self, folder: Path) -> dict[str, str]:
        """Write the rows as CSV in `folder`, and return the `dataset` that names it."""
        file = f"{self.name}.csv"
        write_text(
            folder / file, csv_text(self.data.as_columns(), Record("", ()), about=MOCK_HEADING.strip("# \n"))
        )
        return {"dataset": file}
