"""eor_planck_highl: Planck's TT, TE and EE from l = 30."""

from dataclasses import dataclass
from typing import Literal

from eor_gp.base.arrays import Mask
from eor_gp.theory.cmb import BandPowers

from .bands import BandLikelihood
from .overlap import CMB_SMALL_SCALES, PLANCK_SPECTRA

_L_MAX_BESIDE_ACT = {"tt": 1000, "te": 600, "ee": 600}  # Louis et al. (2025)


@dataclass(kw_only=True, eq=False)
class PlanckHighL(BandLikelihood):
    """Planck 2018's plik_lite: 613 band powers, with the foregrounds marginalized.

    Attributes:
        dataset: "plik_lite", or "plik_lite_cut" for the bands that may be fitted beside ACT's.
    """

    name = "eor_planck_highl"
    observable = BandPowers("plik_lite")

    dataset: Literal["plik_lite", "plik_lite_cut"] = "plik_lite"

    @property
    def uses(self) -> frozenset[str]:
        """Planck's spectra, and unless they are cut, the scales that ACT sees too."""
        if self.dataset == "plik_lite_cut":
            return frozenset({PLANCK_SPECTRA})
        return frozenset({PLANCK_SPECTRA, CMB_SMALL_SCALES})

    def fitted_bands(self) -> Mask:
        """All, or those that end at or below the cut: (bands,)."""
        fitted = super().fitted_bands()
        if self.dataset == "plik_lite_cut":
            for spectrum, window in self.data.windows.items():
                fitted[window.bands] = window.last_ell <= _L_MAX_BESIDE_ACT[spectrum]
        return fitted
