"""The photon-conserving simulation, its campaigns and the emulator's training.

`Simulation` runs source models on one density field. Its steps can also be taken one by one: a `Realization`
in a `Box` gives a `Density` at any redshift, `ionize` makes a map of it, and `Density.measure` the spectra.
"""

from eor_gp.reionization.emulator.spectra import BinnedSpectra

from .box.cubes import ionize
from .box.density import Density
from .box.geometry import Box
from .box.realization import Realization
from .settings import InitialConditions, OwnDensity, SourceGrid, SourceModel
from .simulation import IonizedBox, ModelResult, Simulation

__all__ = [
    "BinnedSpectra",
    "Box",
    "Density",
    "InitialConditions",
    "IonizedBox",
    "ModelResult",
    "OwnDensity",
    "Realization",
    "Simulation",
    "SourceGrid",
    "SourceModel",
    "ionize",
]
