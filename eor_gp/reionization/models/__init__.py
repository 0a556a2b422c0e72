"""The models of reionization: their parameters, priors and histories."""

from .base import Batch, Galaxies, Model
from .registry import MODELS, default_model, find_model

__all__ = ["MODELS", "Batch", "Galaxies", "Model", "default_model", "find_model"]
