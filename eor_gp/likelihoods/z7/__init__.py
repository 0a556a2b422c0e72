"""eor_z7: the 21 cm and matter spectra of a box at z = 7."""

from .likelihood import BoxSpectra

__all__ = ["BoxSpectra"]
