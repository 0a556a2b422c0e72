"""The background without CLASS, for the cosmologies that Friedmann's equation covers in a line."""

import numpy as np

from eor_gp.base.cosmology import N_EFF, Background, analytic_background

from .names import hubble_parameter, physical_density
from .spectra import Cosmology

_DENSITIES = {"h", "H0", "omega_b", "Omega_b", "omega_cdm", "Omega_cdm"}
_OPTIONAL = {"Omega_k", "w0_fld", "wa_fld", "N_ur", "YHe"}
_NEUTRINOS = {"N_ncdm", "m_ncdm", "deg_ncdm"}
_INERT = {"A_s", "ln_A_s_1e10", "sigma8", "S8", "n_s", "alpha_s", "k_pivot", "output", "Omega_Lambda"}


def is_analytic(cosmology: Cosmology) -> bool:
    """Whether `background` means by each argument what CLASS would, and no output is asked of CLASS."""
    fluid = bool(cosmology.keys() & {"w0_fld", "wa_fld"})
    species = cosmology.get("N_ncdm", 0)
    return (
        cosmology.keys() <= _DENSITIES | _OPTIONAL | _NEUTRINOS | _INERT
        and not any(isinstance(value, str) and value.strip() for value in cosmology.values())
        and (
            np.array_equal(cosmology.get("Omega_Lambda", 1), 0) if fluid else "Omega_Lambda" not in cosmology
        )
        and np.array_equal(species, int("m_ncdm" in cosmology))
    )


def background(cosmology: Cosmology) -> Background:
    extras = {name: np.atleast_1d(cosmology[name]) for name in cosmology.keys() & _OPTIONAL}
    if "m_ncdm" in cosmology:
        extras |= {"m_ncdm": cosmology["m_ncdm"], "deg_ncdm": cosmology.get("deg_ncdm", 1.0)}
        extras.setdefault("N_ur", np.array([N_EFF]))
    return analytic_background(
        h=np.atleast_1d(hubble_parameter(cosmology)),
        omega_b=np.atleast_1d(physical_density(cosmology, "b")),
        omega_cdm=np.atleast_1d(physical_density(cosmology, "cdm")),
        **extras,
    )
