"""The `halo` model's galaxies under the conventions of 21cmFAST and Zeus21, against what those codes gave."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from eor_gp import Theory
from eor_gp.reionization.haloes.dust import attenuation
from eor_gp.reionization.haloes.galaxies import Population
from eor_gp.reionization.haloes.variance import LinearField

PEERS = json.loads(Path(__file__).with_name("halo_peers.json").read_text())
PARK = {
    "reio_model": "halo",
    "reio_mass_function": "jenkins",
    "h": 0.6766,
    "Omega_m": 0.30964144,
    "Omega_b": 0.04897468,
    "n_s": 0.9665,
    "sigma8": 0.8102,
    "log10_f_star": -1.3,
    "alpha_star": 0.5,
    "gamma_star": 0.0,
    "gamma_star_running": 0.0,
    "log10_M_peak": 30.0,
    "dust_UV": 0.0,
}
ZEUS = {
    "reio_model": "halo",
    "h": 0.6781,
    "omega_b": 0.0223828,
    "omega_cdm": 0.1201075,
    "A_s": 2.100549e-9,
    "n_s": 0.9660499,
    # Its SFR is 0.79 M H (1 + z) times this f_star.
    "log10_f_star": np.log10(2 * 0.1 * (1e10 / 3e11) ** 0.5),
    "alpha_star": 0.5,
    "beta_star": 0.5,
    "log10_M_peak": np.log10(3e11),
    "gamma_star": 1.0,
    "gamma_star_running": 0.0,
    "t_star": 1 / (0.79 * 8),
    "sigma_UV": 0.5,
    "sigma_UV_slope": 0.0,
    "dust_UV": 0.0,
}
ZEUS_STEP = np.log(1e14 / 1e5) / 34  # in ln M
ZEUS_TRAPEZOIDS = np.sinh(ZEUS_STEP) / ZEUS_STEP


@dataclass(frozen=True, eq=False)
class FieldOf21cmFAST(LinearField):
    """With 21cmFAST's own sigma(M) and growth, which come from fitting formulae."""

    def ln_sigma_and_slope(self, masses):
        table = PEERS["21cmfast_sigma"]
        spline = CubicSpline(np.log(table["M"]), np.log(table["sigma"]))
        return spline(np.log(masses))[None], spline(np.log(masses), 1)[None]

    def ln_growth(self, z):
        growth = {each["z"]: each["growth"] for each in PEERS["21cmfast"]}
        return np.log([[growth[each] for each in z]])


def phi(population, z, magnitudes, width):
    edges = np.add.outer([-width / 2, width / 2], magnitudes)
    bright, faint = population.brighter_than(np.full(edges.size, z), edges.reshape(1, -1)).reshape(
        edges.shape
    )
    return (faint - bright) / width


def misses_of_21cmfast(own_sigma=False):
    """log10 of our phi over 21cmFAST's, which has no scatter and no bins, at every point."""
    misses = []
    for peer in PEERS["21cmfast"]:
        prediction = Theory({**PARK, "log10_M_turn": np.log10(peer["M_turn"])}).predict()
        haloes = replace(prediction.sources.population.haloes, masses=10 ** np.arange(7, 14, 0.005))
        if not own_sigma:
            haloes = replace(haloes, linear=FieldOf21cmFAST(prediction.cosmology, prediction.background))
        population = Population.of(prediction.values, haloes)
        sharp = replace(population, scatter=np.full_like(population.scatter, 0.02))
        misses.append(np.log10(phi(sharp, peer["z"], peer["M_UV"], width=0.01)) - peer["log10_phi"])
    return np.concatenate(misses)


def misses_of_zeus21(dust):
    """log10 of our phi over Zeus21's at every point, with our own sigma(M).

    Zeus21's cooling mass dims galaxies and removes none. Its scatter keeps the mean magnitude, and its
    dust acts before the scatter, at the magnitude without dust. It sums over 35 masses by the trapezoid
    rule in M, not ln M, which adds 6% to every count.
    """
    prediction = Theory(ZEUS).predict()
    population = prediction.sources.population
    masses = population.haloes.masses
    misses = []
    for peer in PEERS["zeus21"]:
        z = peer["z"]
        ln_f_star = population.ln_f_star - 3.3e7 * (21 / (1 + z)) ** 1.5 / masses
        if dust:
            per_year = prediction.background.hubble(z) * 1.02271e-12
            baryons = ZEUS["omega_b"] / prediction.background.omega_m
            sfr = 0.79 * masses * per_year * (1 + z) * baryons * np.exp(ln_f_star)
            ln_f_star = ln_f_star - 0.4 * np.log(10) * attenuation(z, 51.63 - 2.5 * np.log10(sfr / 1.15e-28))
        to_mean = (0.4 * np.log(10) * 0.5) ** 2 / 2
        theirs = replace(
            population, ln_f_star=ln_f_star + to_mean, duty_cycle=np.full((1, len(masses)), ZEUS_TRAPEZOIDS)
        )
        misses.append(np.log10(phi(theirs, z, peer["M_UV"], width=0.5) / peer["phi_dust" if dust else "phi"]))
    return np.concatenate(misses)
