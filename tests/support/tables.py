"""Views of loaded measurements that tests compare."""

import numpy as np


def gaussians(data):
    """Each row's centre, and its widths below and above."""
    return np.transpose([data.centre, data.sigma_lo, data.sigma_hi])


def papers(data):
    return {reference.split()[0] for reference in data.references}
