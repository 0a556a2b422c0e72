"""The solver's errors in Q(z) and tau against a tight solve_ivp solution, at draws from a prior."""

import numpy as np
from scipy.interpolate import CubicSpline

from eor_gp import Theory
from eor_gp.reionization.ionization import Z_GRID
from eor_gp.reionization.models import MODELS

from support import plain_model

Z = np.linspace(0, 30, 1201)


def from_prior(model, count, seed):
    rng, chosen = np.random.default_rng(seed), MODELS[model]
    known = {name: p for name, p in chosen.parameters.items() if name not in chosen.held}
    draws = [
        rng.normal(size=count) if p.whitened else rng.uniform(p.lower, p.upper, count) for p in known.values()
    ]
    return Theory({"reio_model": model}, [*known]).predict(np.column_stack(draws))


def errors(prediction):
    """(samples, 2): the largest error in Q, and the error in tau."""
    sources = prediction.sources
    curves = np.broadcast_arrays(sources.log10_emissivity, sources.clumping)
    exact = [
        plain_model.tight_history(CubicSpline(Z_GRID, photons), CubicSpline(Z_GRID, C), absorbed, Z)
        for photons, C, absorbed in zip(*curves, np.resize(sources.absorbed, len(prediction)), strict=True)
    ]
    Q, tau = map(np.array, zip(*exact, strict=True))
    return np.abs([np.abs(prediction.history.Q(Z) - Q).max(axis=1), prediction.history.tau_reio - tau]).T
