"""The warning that every file and figure of an unconverged fit carries."""

from eor_gp.inference.fit import Fit

NOT_CONVERGED = "NOT CONVERGED: do not use these numbers."


def warning(*fits: Fit) -> str:
    """One line that says so, and why, if any of the fits has not converged. Otherwise no text."""
    unconverged = [fit for fit in fits if not fit.converged]
    if not unconverged:
        return ""
    first_reasons = [fit.diagnosis[0].message for fit in unconverged if fit.diagnosis]
    return " ".join([NOT_CONVERGED, *first_reasons[:1]])
