"""The warning that every file and figure of an unconverged fit carries."""

from eor_gp.inference.fit import Fit

NOT_CONVERGED = "NOT CONVERGED: do not use these numbers."


def warning(*fits: Fit) -> str:
    """One line that says so if any of the fits has not converged, and otherwise no text."""
    return "" if all(fit.converged for fit in fits) else NOT_CONVERGED
