"""Distances across the line of sight, which curvature changes."""

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import C_KM_S, Z_MAX, Background

from .spectra import Cosmology

_Z_LAST_SCATTERING = 1090.0


def transverse(chi: Array, background: Background, cosmology: Cosmology) -> Array:
    """The comoving angular-diameter distance, for (samples, z) distances `chi` along the line of sight."""
    if "Omega_k" not in cosmology:
        return chi
    curvature = -np.asarray(cosmology["Omega_k"], dtype=float) * (100 * background.h / C_KM_S) ** 2
    return chi * np.sinc(np.sqrt(curvature[:, None] + 0j) * chi / np.pi).real


def to_last_scattering(background: Background, cosmology: Cosmology) -> Array:
    """Roughly the transverse distance of the CMB: matter alone is counted above Z_MAX."""
    horizon = 2 * C_KM_S * (1 + Z_MAX) / background.hubble(Z_MAX)
    chi = background.comoving_distance(Z_MAX) + horizon * (
        1 - np.sqrt((1 + Z_MAX) / (1 + _Z_LAST_SCATTERING))
    )
    return transverse(chi, background, cosmology)[:, 0]
