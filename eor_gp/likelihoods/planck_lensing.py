"""eor_planck_lensing: Planck's spectrum of the lensing potential."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from eor_gp.base.parameters import Parameter
from eor_gp.theory.cmb import BandPowers

from .bands import PLANCK_CALIBRATION, BandLikelihood
from .overlap import CMB_LENSING, CMB_SMALL_SCALES, PLANCK_SPECTRA


@dataclass(kw_only=True, eq=False)
class PlanckLensing(BandLikelihood):
    """Nine bands from L = 8 to 400, with the estimator's linear response to TT, TE and EE.

    Attributes:
        dataset: "pr4", or "pr3" of 2018. In "pr4_marginalized" and "pr3_marginalized" that response is
            integrated over Planck's measured spectra, for runs that fit none.
    """

    name = "eor_planck_lensing"

    dataset: Literal["pr4", "pr3", "pr4_marginalized", "pr3_marginalized"] = "pr4"

    @property
    def observable(self) -> BandPowers:
        """The theory's side of the data set."""
        return BandPowers(f"lensing_{self.dataset}")

    @property
    def nuisance(self) -> Mapping[str, Parameter]:
        """Planck's calibration, unless the spectra that it divides are marginalized."""
        return {} if self._is_marginalized else PLANCK_CALIBRATION

    @property
    def uses(self) -> frozenset[str]:
        """The lensing, and the spectra too if they are marginalized."""
        if self._is_marginalized:
            return frozenset({CMB_LENSING, PLANCK_SPECTRA, CMB_SMALL_SCALES})
        return frozenset({CMB_LENSING})

    @property
    def _is_marginalized(self) -> bool:
        return self.dataset.endswith("_marginalized")
