"""The solver with physical sinks, against scipy and against its limits."""

import numpy as np
import pytest

from eor_gp import InputError, Needs, Theory
from eor_gp.theory.radiation import Radiation

from support.plain_sinks import PlainSinks, errors, from_prior

pytestmark = pytest.mark.slow
Z = (4.5, 5.5, 6.0, 8.0, 12.0)


def predict(**values):
    return Theory({"reio_model": "sinks", **values}).predict()


def test_Q_and_tau_are_those_of_a_tight_solution_over_the_prior():
    Q_error, tau_error = errors(from_prior("sinks", 25, seed=3)).max(axis=0)
    assert Q_error < 1e-3
    assert tau_error < 2e-5


def test_the_rate_and_the_path_solve_the_coupled_equations():
    prediction = from_prior("sinks", 10, seed=4)
    radiation = prediction.of(Radiation(Z))
    for sample, Q in enumerate(prediction.history.Q(Z)):
        plain = PlainSinks(prediction, sample)
        for j in np.flatnonzero(Q > 0):
            to_islands, path, rate = plain.radiation(Z[j], Q[j])
            assert radiation.absorbed[sample, j] == pytest.approx(1 - to_islands, abs=1e-5)
            assert radiation.mean_free_path[sample, j] == pytest.approx(path / (1 + Z[j]), rel=1e-4)
            assert radiation.photoionization_rate[sample, j] == pytest.approx(rate, rel=1e-4, abs=0)


def test_without_absorbers_every_photon_ionizes_as_in_the_papers_equation():
    free = predict(log10_lambda_0=9.0, lambda_slope=0.0, fesc_xi_slope=0.0, log10_fesc_xi=25.0)
    # The paper's equation counts no photons for helium.
    efficiency = 25.0 - np.log10(1 + free.background.f_He.item())
    paper = Theory({"reio_model": "gp", "C_HII": 0.0, "log10_fesc_xi": efficiency}).predict()
    z = np.linspace(5, 14, 50)
    np.testing.assert_allclose(free.history.Q(z), paper.history.Q(z), atol=2e-4)


def test_every_draw_of_the_prior_is_possible_and_never_recombines():
    prediction = from_prior("sinks", 3000, seed=5)
    assert prediction.possible().all()
    assert np.diff(prediction.history.Q(np.linspace(0, 30, 301))).max() < 1e-4


def test_a_sample_does_not_depend_on_its_batch_and_an_impossible_one_spoils_no_other():
    theory = Theory({"reio_model": "sinks"}, ["log10_fesc_xi", "log10_Mmin"])
    batch = theory.predict([[24.9, 9.0], [27.0, 9.0], [24.9, 11.0]]).history
    alone = theory.predict([24.9, 9.0]).history
    assert batch.finite().tolist() == [True, True, False]
    for name in ("tau_reio", "z_reio", "z_end"):
        assert getattr(batch, name)[0] == pytest.approx(getattr(alone, name)[0], rel=1e-12)
        assert np.isnan(getattr(batch, name)[2])


def test_tau_is_smooth_in_the_parameters_although_the_steps_follow_them():
    efficiencies = np.linspace(24.8, 25.0, 401)
    tau = Theory({"reio_model": "sinks"}, ["log10_fesc_xi"]).predict(efficiencies[:, None]).history.tau_reio
    assert np.abs(np.diff(tau, 2)).max() < 0.02 * np.diff(tau).min()


@pytest.mark.parametrize("efficiency", [24.0, 25.0, 27.0])
def test_class_finds_the_same_tau(efficiency):
    prediction = predict(log10_fesc_xi=efficiency)
    exact = prediction.classy(["thermodynamics"]).tau_reio()
    assert prediction.history.tau_reio.item() == pytest.approx(exact, abs=1e-4)


def test_a_model_without_sinks_is_refused_before_any_sampling():
    with pytest.raises(InputError, match="set reio_model to 'sinks'"):
        Theory({"reio_model": "gp"}, needs=Needs(observables=(Radiation(Z),)))


def test_a_parameter_of_the_sinks_does_not_reach_class_in_another_model():
    with pytest.raises(InputError, match="gp model does not take 'log10_R_0'"):
        Theory({"log10_fesc_xi": 25.0, "log10_R_0": 1.0})
