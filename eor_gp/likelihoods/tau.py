"""eor_tau: the CMB's optical depth."""

from dataclasses import dataclass

from eor_gp.base.arrays import Array
from eor_gp.datasets.measurements import Measurements
from eor_gp.datasets.tau import load_tau
from eor_gp.theory.pipeline import Prediction
from eor_gp.theory.spectra import Needs

from .measured import Measured

_LARGE_SCALE_POLARIZATION = (
    "eor_planck_mock",
    "fake_planck*",
    "*[Pp]lanck*lowl?EE*",
    "*[Pp]lanck*_lowl",
    "*lollipop*",
)


@dataclass(kw_only=True, eq=False)
class OpticalDepth(Measured[Measurements]):
    name = "eor_tau"
    column = "tau"
    conflicts = dict.fromkeys(
        _LARGE_SCALE_POLARIZATION, "both measure tau from the same sky, so it would count twice"
    )
    dataset: str = "paper_prior"

    def load(self) -> Measurements:
        return load_tau(self.dataset)

    @property
    def needs(self) -> Needs:
        return Needs(history=True)

    def model(self, prediction: Prediction) -> Array:
        return prediction.history.tau_reio[:, None]
