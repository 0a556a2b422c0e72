"""Sampling on the surrogate for CLASS: its training, and the check against exact CLASS."""
