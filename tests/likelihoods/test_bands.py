"""The likelihoods of real cosmological data, on stored spectra."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import lognorm

from eor_gp import Theory

from support.cmb import chi2_of, likelihood_of, stored_cl

# -2 ln L at A_planck = 1 and 1.00061. Planck's are from Cobaya 3.6.2, but for low-l TT. That and ACT's
# come from the published equations and files, in double precision.
REFERENCE = [
    ("eor_planck_lowl_ee", {"dataset": "simall", "interpolate": False}, [396.0542, 396.0572]),
    ("eor_planck_lowl_ee", {"dataset": "sroll2", "interpolate": False}, [390.0393, 390.0644]),
    ("eor_planck_lowl_tt", {}, [24.2736, 24.1814]),
    ("eor_planck_highl", {}, [584.9340, 584.0754]),
    ("eor_planck_lensing", {"dataset": "pr4"}, [8.7949, 8.6704]),
    ("eor_planck_lensing", {"dataset": "pr3"}, [8.9114, 8.8701]),
    ("eor_planck_lensing", {"dataset": "pr4_marginalized"}, 8.4675),
    ("eor_planck_lensing", {"dataset": "pr3_marginalized"}, 9.0164),
    ("eor_act_lensing", {}, 13.8862),
]


@pytest.mark.parametrize(("name", "options", "expected"), REFERENCE)
def test_chi2_is_that_of_the_published_files(name, options, expected):
    chi2 = chi2_of(likelihood_of(name, **options), A_planck=[1.0, 1.00061])
    np.testing.assert_allclose(chi2, expected, rtol=0, atol=0.001)


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [("eor_act", 163.4461, 0.001), ("eor_bao", 31.166, 0.01), ("eor_sn", 26.298, 0.001)],
)
def test_chi2_without_a_change_of_calibration(name, expected, tolerance):
    assert chi2_of(likelihood_of(name)) == pytest.approx([expected], abs=tolerance)


def test_acts_efficiency_divides_te_once_and_ee_twice():
    act = likelihood_of("eor_act")
    gains = {"tt": 1.01**2, "te": 1.01**2 * 0.95, "ee": 1.01**2 * 0.95**2}
    seen = {name: gain * stored_cl()[name] for name, gain in gains.items()}
    assert chi2_of(act, seen, A_planck=1.01, P_act=0.95) == pytest.approx(chi2_of(act))


def test_the_calibration_leaves_the_lensing_potential_alone():
    lensing = likelihood_of("eor_planck_lensing")
    seen = {name: 1.05**2 * stored_cl()[name] for name in ("tt", "te", "ee")}
    assert chi2_of(lensing, seen, A_planck=1.05) == pytest.approx(chi2_of(lensing))


@pytest.mark.parametrize(("spectrum", "cut"), [("tt", 1000), ("te", 600), ("ee", 600)])
def test_the_cut_spectra_end_within_a_band_of_the_cut(spectrum, cut):
    planck = likelihood_of("eor_planck_highl", dataset="plik_lite_cut")
    ell = np.arange(stored_cl()[spectrum].shape[1])
    gains = np.where(ell > np.array([[cut], [cut - 9]]), 2.0, 1.0)
    above, below = chi2_of(planck, {spectrum: gains * stored_cl()[spectrum]}) - chi2_of(planck)
    assert above == pytest.approx(0, abs=1e-9)
    assert below > 1


def test_low_l_tt_is_a_normalised_density_whose_chi2_is_zero_at_its_peak():
    planck = likelihood_of("eor_planck_lowl_tt")
    density = lognorm([0.09246982, 0.06038338], scale=np.exp([6.71711627, 6.73386114]))
    peak = density.logpdf(np.arange(700.0, 1000.0, 0.01)[:, None]).max(axis=0).sum()
    assert planck.chi2_from(peak) == pytest.approx(0, abs=1e-5)


def test_supernovae_say_nothing_of_the_hubble_constant():
    supernovae = likelihood_of("eor_sn")
    prediction = Theory({}).predict()
    faster = replace(prediction.background, ln_hubble=prediction.background.ln_hubble + 0.3)
    expected = supernovae.loglike(prediction, {})
    assert supernovae.loglike(SimpleNamespace(background=faster), {}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("eor_planck_highl", 613),
        ("eor_planck_lowl_tt", 2),
        ("eor_planck_lowl_ee", None),
        ("eor_planck_lensing", 9),
        ("eor_act", 135),
        ("eor_act_lensing", 10),
        ("eor_bao", 13),
        ("eor_sn", 21),
    ],
)
def test_a_fit_is_judged_on_the_degrees_of_freedom_of_its_chi2(name, points):
    assert likelihood_of(name).source.points == points
