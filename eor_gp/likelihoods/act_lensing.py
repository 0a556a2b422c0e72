"""eor_act_lensing: ACT's spectrum of the lensing convergence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.parameters import Parameter

from .bands import BandLikelihood
from .overlap import CMB_LENSING


@dataclass(kw_only=True, eq=False)
class ActLensing(BandLikelihood):
    """ACT DR6's ten bands from L = 40 to 763, with the estimator's linear response to the CMB's spectra.

    Attributes:
        dataset: The one shipped set. Its covariance includes Hartlap's factor.
    """

    name = "eor_act_lensing"
    uses = frozenset({CMB_LENSING})

    dataset: Literal["act_dr6_lensing"] = "act_dr6_lensing"

    @property
    def nuisance(self) -> Mapping[str, Parameter]:
        """None."""
        return {}

    def calibration(self, spectrum: str, nuisance: Values) -> Array:
        """1, for every spectrum: (1,)."""
        return np.ones(1)
