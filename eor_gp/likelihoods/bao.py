"""eor_bao: baryon acoustic oscillations."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.cosmology import C_KM_S
from eor_gp.base.parts import Needs
from eor_gp.datasets.cosmology import load_distances
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Likelihood
from .correlated import gaussian_loglike, whitening_of
from .overlap import DESI_BAO

_SOUND_HORIZON = "rs_d"  # CLASS's, at the drag epoch, in Mpc


@dataclass(kw_only=True, eq=False)
class Bao(Likelihood):
    """Gaussian in D_M, D_H = c / H and D_V = (z D_M^2 D_H)^(1/3), each over the sound horizon.

    Attributes:
        dataset: The one shipped set, with the 13 distances of all DESI DR2's tracers.
    """

    name = "eor_bao"
    needs = Needs(derived=frozenset({_SOUND_HORIZON}))
    uses = frozenset({DESI_BAO})

    dataset: Literal["desi_dr2"] = "desi_dr2"

    def __post_init__(self) -> None:
        self.require_known_choices()
        self.data = load_distances(self.dataset)
        self._whitening = whitening_of(self.data.covariance)

    @property
    def source(self) -> DataSource:
        """The set's name and papers, and the number of distances."""
        return DataSource(self.dataset, len(self.data.z), self.data.references)

    def model(self, prediction: Prediction) -> Array:
        """Each row's distance over the sound horizon: (samples, rows)."""
        z = self.data.z
        across = prediction.background.transverse_distance(z)
        along = C_KM_S / prediction.background.hubble(z)
        distances = {"DM_over_rs": across, "DH_over_rs": along, "DV_over_rs": np.cbrt(z * across**2 * along)}
        measured = [distances[quantity][:, row] for row, quantity in enumerate(self.data.quantities)]
        return np.column_stack(measured) / prediction.derived(_SOUND_HORIZON)[:, None]

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """-chi^2 / 2: (samples,)."""
        return gaussian_loglike(self.model(prediction) - self.data.values, self._whitening)
