"""The photon-conserving simulation, its campaigns and the emulator's training."""

from .box.cubes import ionize
from .simulation import Box, Density, Realization

__all__ = ["Box", "Density", "Realization", "ionize"]
