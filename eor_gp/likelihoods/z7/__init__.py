"""eor_z7: the 21 cm and matter spectra of a box at z = 7.

Start with `likelihood`. `layout` orders the data vector, and `covariance` gives its errors, with an
interferometer's from `noise`. For data in a file, `nearest` finds the model at which to compute them.
"""

from .likelihood import BoxSpectra

__all__ = ["BoxSpectra"]
