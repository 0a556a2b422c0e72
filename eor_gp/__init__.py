"""Gaussian-process reionization histories for CLASS, MontePython and Cobaya."""

import lazy_loader

# The public names are those of __init__.pyi. Each loads on first use, so that `eor-gp --help` waits for no
# numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
