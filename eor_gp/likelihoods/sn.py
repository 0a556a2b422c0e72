"""eor_sn: the distances of type Ia supernovae."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.datasets.cosmology import load_distances
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Likelihood
from .correlated import gaussian_loglike, whitening_of
from .overlap import SUPERNOVAE


@dataclass(kw_only=True, eq=False)
class Supernovae(Likelihood):
    """Gaussian in distance moduli. Their common offset is marginalized, so they say nothing of H0.

    Attributes:
        dataset: The one shipped set, Union3 compressed to 22 redshifts.

    Example:
        >>> from eor_gp import Theory
        >>> prediction = Theory({}, varied=["Omega_m"]).predict([[0.25], [0.36], [0.45]])
        >>> Supernovae().loglike(prediction, {}).argmax().item()
        1
    """

    name = "eor_sn"
    uses = frozenset({SUPERNOVAE})

    dataset: Literal["union3"] = "union3"

    def __post_init__(self) -> None:
        self.require_known_choices()
        self.data = load_distances(self.dataset)
        whitening = whitening_of(self.data.covariance)
        offset = whitening.sum(axis=0)  # what one magnitude in every row adds to the pulls
        # Projecting that direction out of the pulls leaves the chi-square at the best offset.
        self._whitening = whitening - np.outer(whitening @ offset, offset) / (offset @ offset)

    @property
    def source(self) -> DataSource:
        """The set's name and papers, and the number of moduli less one for the offset."""
        return DataSource(self.dataset, len(self.data.z) - 1, self.data.references)

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """-chi^2 / 2 at the best offset: (samples,)."""
        z = self.data.z
        luminosity_distance = (1 + z) * prediction.background.transverse_distance(z)  # Mpc
        moduli = 5 * np.log10(luminosity_distance) + 25
        return gaussian_loglike(moduli - self.data.values, self._whitening)
