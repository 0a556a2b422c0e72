"""The background without CLASS, for the cosmologies that Friedmann's equation covers in a line."""

import numpy as np

from eor_gp.base.cosmology import Background, analytic_background
from eor_gp.base.parts import Cosmology

from .names import hubble_parameter, physical_density

_DENSITIES = {"h", "H0", "omega_b", "Omega_b", "omega_cdm", "Omega_cdm"}
_EXTENSIONS = {"Omega_k", "w0_fld", "wa_fld", "N_ur", "YHe"}
_NEUTRINOS = {"N_ncdm", "m_ncdm", "deg_ncdm"}
_NOT_OF_BACKGROUND = {"A_s", "ln_A_s_1e10", "sigma8", "S8", "n_s", "alpha_s", "k_pivot", "output"}
_UNDERSTOOD = _DENSITIES | _EXTENSIONS | _NEUTRINOS | _NOT_OF_BACKGROUND | {"Omega_Lambda"}
_W_RADIATION = 1 / 3


def is_analytic(cosmology: Cosmology) -> bool:
    """Whether `background` means by each argument what CLASS would, and no output is asked of CLASS."""
    if not cosmology.keys() <= _UNDERSTOOD:
        return False
    if any(isinstance(value, str) and value.strip() for value in cosmology.values()):
        return False
    # Dark energy must be wholly a fluid or wholly a constant, and fill what the other species leave.
    if cosmology.keys() & {"w0_fld", "wa_fld"}:
        one_dark_energy = np.array_equal(cosmology.get("Omega_Lambda", 1), 0)
    else:
        one_dark_energy = "Omega_Lambda" not in cosmology
    massive_species = 1 if "m_ncdm" in cosmology else 0
    return one_dark_energy and np.array_equal(cosmology.get("N_ncdm", 0), massive_species)


def background(cosmology: Cosmology) -> Background:
    """The expansion history of each sample. It ignores any argument that `is_analytic` would object to.

    It is NaN where CLASS would fail: for a negative mass, or dark energy that dominates at early times.
    """
    extensions = {name: np.atleast_1d(cosmology[name]) for name in cosmology.keys() & _EXTENSIONS}
    if "m_ncdm" in cosmology:
        extensions["m_ncdm"] = cosmology["m_ncdm"]
        extensions["deg_ncdm"] = cosmology.get("deg_ncdm", 1.0)
    h = np.atleast_1d(hubble_parameter(cosmology))
    if extensions:
        early_w = extensions.get("w0_fld", -1.0) + extensions.get("wa_fld", 0.0)
        h = np.where((early_w < _W_RADIATION) & (extensions.get("m_ncdm", 0.0) >= 0), h, np.nan)
    return analytic_background(
        h=h,
        omega_b=np.atleast_1d(physical_density(cosmology, "b")),
        omega_cdm=np.atleast_1d(physical_density(cosmology, "cdm")),
        **extensions,
    )
