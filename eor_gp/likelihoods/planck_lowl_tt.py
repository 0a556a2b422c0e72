"""eor_planck_lowl_tt: Planck's temperature from l = 2 to 29."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.theory.prediction import Prediction

from .bands import BandLikelihood
from .overlap import CMB_LARGE_SCALES


@dataclass(kw_only=True, eq=False)
class PlanckLowLTT(BandLikelihood):
    """Two log-normal bands of D_l, which Prince & Dunkley (2022) fitted to Planck's Commander.

    A log-normal density of D is a Gaussian in ln D around its mode. The data are the modes, and the
    covariance is that of ln D.

    Attributes:
        dataset: The one shipped set.
    """

    name = "eor_planck_lowl_tt"
    uses = frozenset({CMB_LARGE_SCALES})

    dataset: Literal["commander_lognormal"] = "commander_lognormal"

    @property
    def ln_normalisation(self) -> float:
        """ln of the density at the modes, per muK^2 of each band."""
        variances = np.diag(self.data.covariance)
        return -float(np.sum(np.log(self.data.values * np.sqrt(2 * np.pi * variances)) + variances / 2))

    def residuals(self, prediction: Prediction, nuisance: Values) -> Array:
        """ln of the model over the modes: (samples, 2)."""
        return np.log(self.model(prediction, nuisance) / self.data.values)
