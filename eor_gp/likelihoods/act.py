"""eor_act: ACT's TT, TE and EE."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from eor_gp.base.arrays import Array, Values
from eor_gp.base.parameters import Interest, Parameter

from .bands import PLANCK_CALIBRATION, BandLikelihood
from .base import Calibration
from .overlap import CMB_SMALL_SCALES

_EFFICIENCY = Calibration(1.0, lower=0.9, upper=1.1, step=0.003, label=r"P_{\rm ACT}", interest=Interest.LOW)


@dataclass(kw_only=True, eq=False)
class Act(BandLikelihood):
    """ACT DR6's 135 band powers up to l = 6325, with the foregrounds marginalized.

    ACT's maps are calibrated on Planck's, so they share A_planck and its one prior.

    Attributes:
        dataset: The one shipped set.
    """

    name = "eor_act"
    uses = frozenset({CMB_SMALL_SCALES})

    dataset: Literal["act_dr6"] = "act_dr6"

    @property
    def nuisance(self) -> Mapping[str, Parameter]:
        """The calibration, and the efficiency in polarization."""
        return {**PLANCK_CALIBRATION, "P_act": _EFFICIENCY}

    def calibration(self, spectrum: str, nuisance: Values) -> Array:
        """A_planck^2, times P_act for each E in `spectrum`: (samples,) or (1,)."""
        return super().calibration(spectrum, nuisance) * nuisance["P_act"] ** spectrum.count("e")
