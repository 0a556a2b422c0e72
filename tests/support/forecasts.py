"""What the tests of the likelihoods share."""

import numpy as np

from eor_gp import Needs, Posterior, read_param
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.theory.bubbles import EvolvingBubbles
from eor_gp.theory.exact import ExactClass
from eor_gp.theory.pipeline import Theory

HELD_UV = {"log10_rho_pivot": 26.1, "uv_a": 0.18, "uv_b": 0.68, "uv_z1": 9.2, "gp_log10_length": 0.5}
PAPER_DATA = {"eor_uv": {}, "eor_qhii": {}, "eor_tau": {}}
BOX_COSMOLOGY = {"Omega_m": 0.308, "Omega_b": 0.0482, "h": 0.678, "sigma8": 0.829, "n_s": 0.961}
# Enough for either signal, so that the tests of both share their runs of CLASS.
SKA_NEEDS = Needs(history=True, k_max=1.0, z_max=12.0, observables=(EvolvingBubbles(z=(7.0,)),))


def constant_Q(Q):
    return Theory({"reio_table_z": [0, 20, 21], "reio_table_Q": [Q, Q, 0]}).predict()


def z7_posterior(name="z7", **options):
    return Posterior(read_param(name).with_options("eor_z7", **options))


def z7_vector(spectra):
    """eor_z7's default data vector, written out."""
    return np.hstack(
        [spectra.delta2_21[..., 3:9], spectra.delta2_cross[..., 3:9], spectra.delta2_matter[..., 3:9]]
    )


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
