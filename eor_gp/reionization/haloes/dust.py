"""How much dust dims a galaxy in the UV, judged by the mean colour of those that look as bright."""

import numpy as np

from eor_gp.base.arrays import Array

# Bouwens et al. (2014): the UV slope beta at M_UV = -19.5, and its change for each magnitude.
_REDSHIFTS = (2.5, 3.8, 5.0, 5.9, 7.0, 8.0)
_BETA_AT_PIVOT = (-1.70, -1.85, -1.91, -2.00, -2.05, -2.13)
_BETA_PER_MAGNITUDE = (-0.20, -0.11, -0.14, -0.20, -0.20, -0.15)
_PIVOT = -19.5
_BETA_SCATTER = 0.34
_BLUEST = -2.33  # faint galaxies approach it: Trenti, Perna & Jimenez (2015)
# Meurer, Heckman & Calzetti (1999): the attenuation is linear in beta.
_AT_ZERO_BETA = 4.43
_PER_BETA = 1.99


def attenuation(z: Array, magnitude: Array) -> Array:
    """The mean attenuation in magnitudes. Outside z = 2.5 to 8, it is that of the nearer end.

    Args:
        z: The redshifts.
        magnitude: The absolute magnitudes as observed. They broadcast with `z`.

    Example:
        >>> attenuation(np.array(5.9), np.array([-22.0, -17.0])).round(2)
        array([1.66, 0.15])
    """
    at_pivot = np.interp(z, _REDSHIFTS, _BETA_AT_PIVOT)
    change = np.interp(z, _REDSHIFTS, _BETA_PER_MAGNITUDE) * (magnitude - _PIVOT)
    reddening = at_pivot - _BLUEST
    beta = np.where(magnitude < _PIVOT, at_pivot + change, _BLUEST + reddening * np.exp(change / reddening))
    from_scatter = 0.2 * np.log(10) * (_PER_BETA * _BETA_SCATTER) ** 2
    return np.maximum(_AT_ZERO_BETA + _PER_BETA * beta + from_scatter, 0.0)
