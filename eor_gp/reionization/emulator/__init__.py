"""The emulator of the simulation's 21 cm and matter spectra."""

from .emulator import Emulated, Emulator, load_emulator
from .spectra import BinnedSpectra

__all__ = ["BinnedSpectra", "Emulated", "Emulator", "load_emulator"]
