"""What the tests of the forecasts share."""

import numpy as np

from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.theory.exact import ExactClass
from eor_gp.theory.pipeline import Theory


def predict(needs, **values):
    """From exact CLASS, each run of which is made once for all the tests."""
    theory = Theory({**FIDUCIAL, **values}, (), needs, ExactClass(cached=True))
    return theory.predict()


def nuisance(likelihood, **values):
    return {name: np.array([values.get(name, known.default)]) for name, known in likelihood.nuisance.items()}


def chi2(likelihood, prediction, **values):
    return -2 * likelihood.loglike(prediction, nuisance(likelihood, **values)).item()


def mocked(likelihood, prediction, seed=None):
    return likelihood.mocked(
        prediction, nuisance(likelihood), None if seed is None else np.random.default_rng(seed)
    )
