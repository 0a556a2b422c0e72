"""sigma(M, z) of the `halo` model against CLASS, and the fit of its correction.

python benchmarks/halo_variance.py          the error over random cosmologies, which the fit has not seen
python benchmarks/halo_variance.py --fit    the constants of eor_gp/reionization/haloes/variance.py
"""

import sys
from unittest.mock import patch

import numpy as np
from classy import Class
from numpy.polynomial import chebyshev

from eor_gp import Theory
from eor_gp.base.linear import lagrangian_radius
from eor_gp.reionization.haloes import variance

MASSES = 10 ** np.arange(7.5, 15.1, 0.25)
REDSHIFTS = (5.0, 8.0, 15.0)
GALAXIES = (MASSES >= 1e8) & (MASSES <= 1e13)
THREE_NEUTRINOS = {"N_ncdm": 1, "deg_ncdm": 3, "N_ur": 0.00441}
ONE_NEUTRINO = {"N_ncdm": 1, "N_ur": 2.0308}
FITTED = (
    {},
    {"omega_b": 0.0205},
    {"omega_b": 0.0245},
    {"omega_cdm": 0.108},
    {"omega_cdm": 0.133},
    {"N_ur": 2.5},
    {"N_ur": 3.6},
    {**ONE_NEUTRINO, "m_ncdm": 0.15},
    {**ONE_NEUTRINO, "m_ncdm": 0.45},
    {**THREE_NEUTRINOS, "m_ncdm": 0.15},
)
RANGES = {
    "h": (0.6, 0.76),
    "omega_b": (0.020, 0.025),
    "omega_cdm": (0.10, 0.14),
    "n_s": (0.92, 1.0),
    "alpha_s": (-0.02, 0.02),
}
EXTENSIONS = (
    {**ONE_NEUTRINO, "m_ncdm": 0.06},
    {**ONE_NEUTRINO, "m_ncdm": 0.5},
    {**THREE_NEUTRINOS, "m_ncdm": 0.02},
    {**THREE_NEUTRINOS, "m_ncdm": 0.1},
    {**THREE_NEUTRINOS, "m_ncdm": 0.33},
    {"N_ur": 4.0},
    {"Omega_k": 0.03},
    {"Omega_Lambda": 0, "w0_fld": -0.75, "wa_fld": -0.8},
    {},
    {},
)


def linear_field(settings):
    prediction = Theory(settings).predict()
    return variance.LinearField(prediction.cosmology, prediction.background)


def ln_sigma(field):
    """(REDSHIFTS, MASSES)."""
    return field.ln_sigma_and_slope(MASSES)[0] + field.ln_growth(REDSHIFTS).T


def from_class(field):
    """ln sigma of cold matter and baryons, as `ln_sigma`; and sigma8."""
    engine = Class()
    engine.set({**field.cosmology, "output": "mPk", "P_k_max_1/Mpc": 200, "z_max_pk": max(REDSHIFTS)})
    engine.compute()
    sigma = engine.sigma_cb if "m_ncdm" in field.cosmology else engine.sigma
    radii = lagrangian_radius(MASSES, field.omega_cb[0], 1.0)
    return np.log([[sigma(radius, z) for radius in radii] for z in REDSHIFTS]), engine.sigma8()


def fit():
    exact = [from_class(linear_field(settings)) for settings in FITTED]
    shape = variance.CORRECTION.shape
    design = []
    misses = []
    with patch.object(variance, "CORRECTION", np.zeros(shape)):
        for settings, (ln_exact, _) in zip(FITTED, exact, strict=True):
            field = linear_field(settings)
            position = variance.series_position(lagrangian_radius(MASSES, field.omega_cb[0], 1.0))
            design.append(np.kron(field.departures, chebyshev.chebvander(position, shape[1] - 1)))
            misses.append((ln_exact - ln_sigma(field)).mean(axis=0))
    print(f"Without the correction, the error reaches {np.abs(misses).max():.1%}.")
    correction = np.linalg.lstsq(np.vstack(design), np.concatenate(misses))[0].reshape(shape)
    print("CORRECTION =", correction.round(5).tolist())

    with patch.multiple(variance, CORRECTION=correction, SIGMA8_CORRECTION=np.zeros(2)):
        departures = []
        shortfalls = []
        for settings, (_, sigma8) in zip(FITTED, exact, strict=True):
            field = linear_field(settings)
            departures.append(field.neutrino_departures[0])
            shortfalls.append(
                np.mean(ln_sigma(field) - ln_sigma(linear_field({**settings, "sigma8": sigma8})))
            )
    print("SIGMA8_CORRECTION =", np.linalg.lstsq(np.array(departures), shortfalls)[0].round(3).tolist())


def measure():
    rng = np.random.default_rng(1)
    print("The largest error in sigma, for 1e8 to 1e13 Msun at z = 5 to 15, given A_s and given sigma8:")
    for extension in EXTENSIONS:
        settings = {name: round(rng.uniform(*ends), 4) for name, ends in RANGES.items()} | extension
        field = linear_field(settings)
        ln_exact, sigma8 = from_class(field)
        for each in (field, linear_field({**settings, "sigma8": sigma8})):
            print(f"{np.abs(ln_sigma(each) - ln_exact)[:, GALAXIES].max():7.2%}", end="")
        print("  ", settings, flush=True)


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else measure()
