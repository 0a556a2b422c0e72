"""CLASS with tabulated reionization. The build adds CLASS's own wrapper and data to this folder."""

from .classy import Class, CosmoComputationError, CosmoError, CosmoSevereError
from .classy_auto import __version__

__all__ = ["Class", "CosmoComputationError", "CosmoError", "CosmoSevereError", "__version__"]
