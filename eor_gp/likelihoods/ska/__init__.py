"""eor_ska: the 21 cm power spectrum that SKA-Low would measure."""

from .likelihood import PowerSpectrum

__all__ = ["PowerSpectrum"]
