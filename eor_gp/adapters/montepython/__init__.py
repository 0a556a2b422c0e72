"""eor-gp inside an unmodified MontePython. The files that `adapters.overlay` writes import these three names."""

from .classes import Class, Likelihood
from .setup import install

__all__ = ["Class", "Likelihood", "install"]
