"""The chi-square of every shipped data set at one fixed point.

Each is held to a stored value, which shows any change in the data, and to a plain formula, which shows any in
the likelihood. After a data set has been added or corrected, put its new value in shipped_chi2.json.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from eor_gp import Theory
from eor_gp.datasets.lya import lya_keys
from eor_gp.datasets.qhii import qhii_names
from eor_gp.datasets.tau import tau_keys
from eor_gp.datasets.uv.densities import uv_names
from eor_gp.likelihoods.lya import LymanAlpha
from eor_gp.likelihoods.qhii import IonizedFraction
from eor_gp.likelihoods.registry import find_likelihood

from support import plain_model
from support.forecasts import HELD_UV, chi2, predict

STORED = json.loads(Path(__file__).with_name("shipped_chi2.json").read_text())
GALAXIES = {"reio_model": "gp", "log10_fesc_xi": 25.2, **HELD_UV}
RAMP = {"reio_table_z": [0, 5, 10], "reio_table_Q": [1, 1, 0], "reio_weighting": "equal"}


def log10_rho(z):
    return np.array([plain_model.mean_curve(each, 26.1, 0.18, 0.68, 9.2) for each in z])


# For each likelihood: the point, and the model's values there for a set of data.
POINTS = {
    "eor_uv": (GALAXIES, lambda data: log10_rho(data.z)),
    "eor_emissivity": (GALAXIES, lambda data: log10_rho(data.z) + 25.2),
    "eor_tau": ({"tau_reio": 0.07}, lambda data: np.full(len(data), 0.07)),
}


def plain_chi2(data, model):
    """From the rows as published."""
    total = 0.0
    for row, predicted in enumerate(model):
        miss = predicted - data.value[row]
        error = data.err_lo[row] if miss < 0 else data.err_hi[row]
        if miss != 0 and data.kind[row] != ("upper_limit" if miss < 0 else "lower_limit"):
            total += (miss / error) ** 2
    return total


@pytest.mark.parametrize(
    ("name", "dataset"), [(name, dataset) for name in POINTS for dataset in STORED[name]]
)
def test_a_table_has_its_stored_chi2_which_is_that_of_the_plain_formula(name, dataset):
    point, model = POINTS[name]
    likelihood = find_likelihood(name)(dataset=dataset)
    found = chi2(likelihood, Theory(point, needs=likelihood.needs).predict())
    assert found == pytest.approx(STORED[name][dataset], rel=1e-6)
    assert found == pytest.approx(plain_chi2(likelihood.data, model(likelihood.data)), rel=1e-3)


def ramp_mean(low, high):
    return np.interp(np.linspace(low, high, 2001), [5, 10], [1, 0]).mean()


def fraction_residual(data, row):
    """The residual of RAMP from one ionized fraction, by the formulae of docs/likelihoods.md."""
    Q = (ramp_mean(data.z_min[row], data.z[row]) + ramp_mean(data.z[row], data.z_max[row])) / 2
    centre = data.centre[row]
    distance = min(centre, 1 - centre)
    if distance < 0.25:
        Q = min(Q, max(centre, 1 - 1e-4)) if centre > 0.5 else max(Q, min(centre, 1e-4))
    miss = Q - centre
    errors = (data.sigma_lo[row], data.sigma_hi[row])
    error, other = errors if miss < 0 else errors[::-1]
    faces_edge = (miss > 0) == (centre > 0.5)
    if not (faces_edge and distance < 0.25 and error < other < np.inf):
        return miss
    bend = min((1 - 4 * distance) * (1 / error - 1 / other), 1 / distance)
    return np.sign(miss) * error * np.log(1 - bend * abs(miss)) / np.log(1 - bend * error)


@pytest.mark.parametrize("dataset", STORED["eor_qhii"])
def test_ionized_fractions_have_their_stored_chi2_which_is_the_least_over_the_offset(dataset):
    likelihood = IonizedFraction(dataset=dataset)
    data = likelihood.data
    residuals = np.array([fraction_residual(data, row) for row in range(len(data))])

    def chi2_at(offset):  # the shipped sets have one group
        moved = residuals + offset * data.modelling_offset
        return offset**2 + np.sum((moved / np.where(moved < 0, data.sigma_lo, data.sigma_hi)) ** 2)

    found = chi2(likelihood, Theory(RAMP).predict())
    assert found == pytest.approx(STORED["eor_qhii"][dataset], rel=1e-6)
    assert found == pytest.approx(minimize_scalar(chi2_at).fun, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("dataset", STORED["eor_lya"])
def test_a_forest_constraint_has_its_stored_chi2_which_is_that_of_a_bivariate_gaussian(dataset):
    lya = LymanAlpha(dataset=dataset)
    data = lya.data
    prediction = predict(lya.needs)
    delta2, n = lya.model(prediction)[0]
    x = (delta2 - data.delta2) / data.delta2_err
    y = (n - data.n) / data.n_err
    assert chi2(lya, prediction) == pytest.approx(STORED["eor_lya"][dataset], rel=1e-2)  # CLASS's own noise
    assert chi2(lya, prediction) == pytest.approx((x**2 + y**2 - 2 * data.corr * x * y) / (1 - data.corr**2))


@pytest.mark.parametrize(
    ("name", "shipped"),
    [("eor_uv", uv_names), ("eor_qhii", qhii_names), ("eor_tau", tau_keys), ("eor_lya", lya_keys)],
)
def test_every_shipped_set_has_a_stored_chi2(name, shipped):
    assert set(shipped()) <= STORED[name].keys()
