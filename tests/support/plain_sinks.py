"""The sinks' equations as the manual prints them, solved by scipy with none of the library's algebra."""

import numpy as np
from scipy.integrate import LSODA, OdeSolution
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from eor_gp import Theory
from eor_gp.reionization.ionization import Z_GRID

MPC = 3.085677581282e24  # cm
Z = np.linspace(0, 30, 3001)


def from_prior(model, count, seed):
    """A prediction for draws from a model's default priors, the weighting's included."""
    rng = np.random.default_rng(seed)
    declared = Theory({"reio_model": model}).declared.parameters
    draws = {
        name: rng.normal(p.default, p.sd, count) if p.sd else rng.uniform(p.lower, p.upper, count)
        for name, p in declared.items()
        if p.step
    }
    return Theory({"reio_model": model}, [*draws]).predict(np.column_stack([*draws.values()]))


class PlainSinks:
    """One sample of a prediction."""

    def __init__(self, prediction, sample):
        self.values = {name: np.resize(x, len(prediction))[sample] for name, x in prediction.values.items()}
        self.log10_ndot = CubicSpline(Z_GRID, prediction.sources.log10_emissivity[sample])
        self.curve = prediction.volume_curve[min(sample, len(prediction.volume_curve) - 1)]
        self.background = prediction.background
        self.hubble = CubicSpline(Z_GRID, self.background.hubble(Z_GRID)[0] * 1e5 / MPC)

    def radiation(self, z, Q):
        """The share of photons that reach islands, the comoving mean free path, and Q_V Gamma."""
        p = self.values
        Q_V = np.clip(np.interp(Q, np.linspace(0, 1, len(self.curve)), self.curve), 1e-30, 1 - 1e-15)
        to_islands = 10 ** p["log10_R_0"] * Q_V**0.85 / (1 - Q_V)
        sigma = 6.3e-18 * p["alpha_ion"] / (p["alpha_ion"] + 2.75)
        rate_per_path = (1 + z) ** 2 * sigma * 10 ** float(self.log10_ndot(z)) / MPC**2 / Q_V
        at_pivot_rate = 10 ** p["log10_lambda_0"] * ((1 + z) / 6) ** -p["lambda_slope"]

        def mismatch(ln_path):
            path = np.exp(ln_path)
            return path / to_islands + path / (at_pivot_rate * (rate_per_path * path / 5e-13) ** (2 / 3)) - 1

        path = np.exp(brentq(mismatch, -400, np.log(to_islands) + 1e-9, xtol=1e-11))
        return path / to_islands, path, Q_V * rate_per_path * path

    def solve(self):
        """Q on Z, and the tau that hydrogen and singly ionized helium give."""
        n_H, f_He = self.background.n_H[0], self.background.f_He[0]

        def growth(elapsed, Q):
            z = 30 - elapsed
            photons_per_atom = 10 ** float(self.log10_ndot(z)) / (n_H * (1 + f_He) * MPC**3)
            return self.radiation(z, Q[0])[0] * photons_per_atom / ((1 + z) * self.hubble(z))

        solver = LSODA(growth, 0.0, [0.0], 30.0, rtol=1e-7, atol=1e-9, max_step=0.25)
        times, pieces = [0.0], []
        while solver.status == "running" and solver.y[0] < 1 - 1e-7:
            solver.step()
            if solver.t > times[-1]:
                times.append(solver.t)
                pieces.append(solver.dense_output())
        assert solver.status != "failed"

        def Q(z):
            return np.minimum(OdeSolution(times, pieces)(np.minimum(30 - z, times[-1]))[0], 1.0)

        gain = 1 + f_He - self.background.residual_electrons(Z)[0]
        opacity = 2.99792458e10 * 6.6524616e-25 * n_H * (1 + Z) ** 2 / self.hubble(Z)
        fine = np.union1d(Z, 30 - np.linspace(0, times[-1], 4001))
        return Q(Z), np.trapezoid(Q(fine) * np.interp(fine, Z, gain * opacity), fine)


def errors(prediction):
    """(samples, 2): the largest error in Q, and the error in tau."""
    Q, tau = map(
        np.array, zip(*(PlainSinks(prediction, i).solve() for i in range(len(prediction))), strict=True)
    )
    history = prediction.history
    neutral = history.through([0, 30], [[0, 0]], history.background).tau_reio
    return np.abs([np.abs(history.Q(Z) - Q).max(axis=1), history.tau_reio - neutral - tau]).T
