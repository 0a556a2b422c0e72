"""The `halo` model's galaxies as the manual prints them, on a fine grid and with scipy's normal distribution."""

import numpy as np
from scipy.special import ndtr

from eor_gp import Theory
from eor_gp.reionization.haloes.dust import attenuation
from eor_gp.reionization.haloes.variance import LinearField
from eor_gp.reionization.ionization import Z_GRID
from eor_gp.theory.luminosity import LuminosityFunction, Survey

M = np.logspace(6, 15.5, 2000)
CONSTANTS = (0.3222, 0.707, 0.3)


class PlainHaloes:
    """One sample of a prediction whose cosmology is fixed. It takes only sigma(M, z) from the library."""

    def __init__(self, prediction, sample=0):
        self.p = {name: np.resize(x, len(prediction))[sample] for name, x in prediction.values.items()}
        self.background = prediction.background
        self.field = LinearField(prediction.cosmology, self.background)
        self.ln_sigma = self.field.ln_sigma_and_slope(M)[0][0]

    def number(self, z):
        A, a, p = CONSTANTS
        nu = np.sqrt(a) * 1.686 / np.exp(self.ln_sigma + self.field.ln_growth(z).item())
        f = A * np.sqrt(2 / np.pi) * (1 + nu ** (-2 * p)) * nu * np.exp(-(nu**2) / 2)
        haloes = 2.7755e11 * self.background.omega_m / M * f * -np.gradient(self.ln_sigma, np.log(M))
        return haloes * np.exp(-(10 ** self.p["log10_M_turn"]) / M)

    def sfr(self, z):
        p = self.p
        f_star = 10 ** p["log10_f_star"] * (M / 1e10) ** p["alpha_star"] * ((1 + z) / 8) ** p["gamma_star"]
        f_star *= np.exp(p["gamma_star_running"] * np.log(max(1, (1 + z) / 8)) ** 2 / 2)
        f_star /= 1 + (M / 10 ** p["log10_M_peak"]) ** (p["alpha_star"] + p["beta_star"])
        per_year = self.background.hubble(z).item() * 1.02269e-12
        baryons = self.background.omega_b / self.background.omega_m
        return np.minimum(1, f_star) * baryons * M * per_year / p["t_star"]

    def log10_emissivity(self, z):
        p = self.p
        f_esc = 10 ** p["log10_f_esc"] * (M / 1e10) ** p["alpha_esc"] * ((1 + z) / 8) ** p["beta_esc"]
        escaping = np.trapezoid(self.number(z) * np.minimum(1, f_esc) * self.sfr(z), np.log(M))
        return p["log10_xi_ion"] + np.log10(escaping / 1.15e-28)

    def phi(self, z, centres, width):
        p = self.p
        s = np.clip(p["sigma_UV"] + p["sigma_UV_slope"] * np.log10(M / 1e10), 0.15, 2)
        mu = 51.63 - 2.5 * np.log10(self.sfr(z) / 1.15e-28) + 0.2 * np.log(10) * s**2
        edges = np.add.outer([-width / 2, width / 2], centres)
        lo, hi = (edges - p["dust_UV"] * attenuation(z, edges))[..., None]
        return np.trapezoid(self.number(z) * (ndtr((hi - mu) / s) - ndtr((lo - mu) / s)), np.log(M)) / width

    def log10_rho(self, z, m_trunc):
        centres = np.arange(m_trunc - 0.025, -25, -0.05)
        return np.log10(0.05 * self.phi(z, centres, 0.05) @ 10 ** (0.4 * (51.595 - centres)))


def bins_at(z, magnitudes, width=0.5, **cosmology):
    count = len(magnitudes)
    return LuminosityFunction((Survey(z, **cosmology),) * count, tuple(magnitudes), (width,) * count)


def default_prediction(**settings):
    return Theory({"reio_model": "halo", **settings}).predict()


def quadrature_errors(prediction, sample):
    """The largest errors in dex: of the emissivity at z = 4 to 20, and of phi wherever it passes 1e-8."""
    plain = PlainHaloes(prediction, sample)
    columns = np.arange(64, 321, 19)
    expected = [plain.log10_emissivity(z) for z in Z_GRID[columns]]
    of_emissivity = np.abs(prediction.sources.log10_emissivity[sample, columns] - expected).max()

    magnitudes = np.arange(-23.0, -14.0)
    found = np.array([prediction.of(bins_at(z, magnitudes))[sample] for z in (5.0, 12.0)])
    expected = np.array([plain.phi(z, magnitudes, 0.5) for z in (5.0, 12.0)])
    seen = expected > 1e-8
    return of_emissivity, np.abs(np.log10(found[seen] / expected[seen])).max(initial=0)
