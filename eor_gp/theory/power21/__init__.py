"""The 21 cm power spectrum in redshift space, as observables that any likelihood can ask for."""

from .linear import LinearPower
from .modes import Modes
from .patchy import PatchyPower
from .spectrum import Power21, Spectrum21

__all__ = ["LinearPower", "Modes", "PatchyPower", "Power21", "Spectrum21"]
