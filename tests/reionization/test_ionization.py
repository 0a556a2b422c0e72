import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp import Theory
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator

from support import plain_model
from support.solver_accuracy import Z, errors, from_prior


@pytest.mark.parametrize("model", ["gp", "nodes", "evolving"])
def test_matches_a_tight_solution_across_the_prior(model):
    Q, tau = errors(from_prior(model, 20, seed=1)).max(axis=0)
    assert Q < 1e-3 and tau < 2e-5


def test_without_recombinations_Q_counts_photons():
    flat = {"uv_a": 0, "uv_b": 0, "log10_rho_pivot": 25.0, "log10_fesc_xi": 24.5, "C_HII": 0}
    z = np.linspace(30, 6, 20001)
    age = -np.trapezoid(1 / ((1 + z) * plain_model.hubble(z)), z)
    photons_per_atom = 10**49.5 * age / (plain_model.N_H * plain_model.MPC**3)
    assert Theory(flat).predict().history.Q(6.0)[0, 0] == pytest.approx(photons_per_atom, rel=1e-4)


def test_Q_falls_again_when_the_sources_fade():
    history = (
        Theory({"log10_rho_1": 24, "log10_rho_2": 25, "log10_rho_3": 26.5, "log10_rho_4": 26.5})
        .predict()
        .history
    )
    assert history.Q(9.0) == 1
    assert history.Q(4.0) < history.Q(5.0) < 0.9


@given(st.floats(23.5, 27.4), st.floats(1, 9))
def test_more_photons_or_less_clumping_never_lower_Q(photons, clumping):
    points = [[photons, clumping + 1], [photons, clumping], [photons + 0.1, clumping]]
    history = Theory({}, ["log10_fesc_xi", "C_HII"]).predict(points).history
    Q = history.Q(Z)
    assert Q.min() >= 0 and Q.max() <= 1
    assert np.diff(Q, axis=0).min() > -1e-4
    assert np.diff(history.tau_reio).min() > 0


def test_derived_redshifts_are_where_Q_has_those_values():
    history = Theory({"reio_model": "gp"}).predict().history
    Q = history.Q(Z)[0]
    at = {level: np.interp(-level, -Q, Z) for level in (0.1, 0.5, 0.9, 0.99)}
    assert history.z_reio[0] == pytest.approx(at[0.5], abs=1e-3)
    assert history.delta_z[0] == pytest.approx(at[0.1] - at[0.9], abs=1e-3)
    assert history.z_end[0] == pytest.approx(at[0.99], abs=0.02)


def test_a_sample_does_not_depend_on_its_batch():
    together = from_prior("evolving", 7, seed=2)
    alone = together.theory.predict(together.points[3])
    assert alone.history.tau_reio[0] == pytest.approx(together.history.tau_reio[3], rel=1e-13)


def test_an_impossible_sample_is_nan_and_spares_the_others():
    prediction = Theory({}, ["C_HII", "gp_log10_length"]).predict(
        [[5, 0.5], [-1, 0.5], [5, -1], [np.nan, 0.5]]
    )
    assert prediction.possible().tolist() == [True, False, False, False]
    for name in ("tau_reio", "z_reio", "Q_HI"):
        assert np.isnan(prediction.derived(name)).tolist() == [False, True, True, True]


def test_interpolation_from_the_grid_is_exact_for_cubics():
    z = np.array([0, 0.01, 7.3, 29.99, 30])
    np.testing.assert_allclose((Z_GRID**3 - Z_GRID) @ grid_interpolator(z), z**3 - z, atol=1e-9)
