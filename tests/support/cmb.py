"""Stored spectra of the CMB, and a solver that gives them in place of CLASS's."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from eor_gp import Theory
from eor_gp.likelihoods.registry import build_likelihood, find_likelihood
from eor_gp.theory import analytic
from eor_gp.theory.spectra import AngularSpectra, Spectra

# That of the stored spectra.
COSMOLOGY = {"H0": 67.32178, "omega_b": 0.02237737, "omega_cdm": 0.1201035}
NEUTRINO = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0308}
SOUND_HORIZON = 147.0672  # Mpc


def as_cl(name, power):
    """C_l from l = 0, of D_l from l = 2."""
    ell = np.arange(2.0, len(power) + 2)
    return np.append([0.0, 0.0], 2 * np.pi * power / (ell * (ell + 1)) ** (2 if name == "pp" else 1))


@cache
def stored_cl():
    """CAMB's spectra at Planck's best fit, each (1, 6326)."""
    with np.load(Path(__file__).parents[1] / "data/camb_spectra.npz") as file:
        return {name: as_cl(name, file[name])[None] for name in ("tt", "te", "ee", "bb", "pp")}


@dataclass
class GivenSpectra:
    """Gives as much of `cl` as is requested, and no more."""

    cl: dict
    is_exact = False

    def background(self, cosmology, request):
        return analytic.background(cosmology)

    def spectra(self, prediction):
        request = prediction.theory.request
        cl = {name: self.cl[name][:, : request.l_max + 1] for name in request.cl_names if name != "tp"}
        return Spectra(AngularSpectra(cl), {"rs_d": np.array([SOUND_HORIZON])})


def likelihood_of(name, **options):
    return build_likelihood(find_likelihood(name), options)


def chi2_of(likelihood, cl=None, **nuisance):
    """-2 ln L, with the stored spectra and calibrations of 1 unless others are given."""
    theory = Theory(
        COSMOLOGY | NEUTRINO, needs=likelihood.needs, solver=GivenSpectra(stored_cl() | (cl or {}))
    )
    values = {name: np.atleast_1d(nuisance.get(name, 1.0)) for name in likelihood.nuisance}
    return -2 * likelihood.loglike(theory.predict(), values)
