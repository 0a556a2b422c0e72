"""A user's forecast, written after likelihoods/saras.py as release 242572b's manual directs."""

from dataclasses import dataclass

import numpy as np

from eor_gp import Needs
from eor_gp.likelihoods.base import Forecast

REDSHIFTS = [7.0, 8.0]


@dataclass(kw_only=True, eq=False)
class MySurvey(Forecast):
    name = "eor_my_survey"
    error: float = 0.05

    def __post_init__(self):
        self.require(self.error > 0, "error", "positive")
        self.Q = np.loadtxt(self.data_file) if self.data_file else np.zeros(len(REDSHIFTS))

    @property
    def needs(self):
        return Needs(history=True)

    def loglike(self, prediction, nuisance):
        pulls = (prediction.history.Q(REDSHIFTS) - self.Q) / self.error
        return -0.5 * np.sum(pulls**2, axis=1)

    def simulate(self, prediction, nuisance, rng):
        noise = self.error * rng.standard_normal(len(REDSHIFTS)) if rng else 0.0
        self.Q = prediction.history.Q(REDSHIFTS)[0] + noise

    def write(self, folder):
        file = f"{self.name}.txt"
        np.savetxt(folder / file, self.Q)
        return {"data_file": file}
