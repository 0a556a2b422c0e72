"""A user's table of measurements, written after likelihoods/tau.py as release 242572b's manual directs."""

from dataclasses import dataclass

from eor_gp import Needs
from eor_gp.likelihoods.measured import Measured
from eor_gp.likelihoods.measurements import Measurements, load_tau


@dataclass(kw_only=True, eq=False)
class MyDepth(Measured[Measurements]):
    name = "eor_my_depth"
    column = "tau"
    dataset: str = "paper_prior"

    def load(self):
        return load_tau(self.dataset)

    @property
    def needs(self):
        return Needs(history=True)

    def model(self, prediction):
        return prediction.history.tau_reio[:, None]
