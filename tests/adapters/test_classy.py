"""eor_gp.Class."""

import classy
import classy_reio
import numpy as np
import pytest

from eor_gp import Class, CosmoComputationError, CosmoSevereError, Theory

NODES = {"log10_fesc_xi": 25.1, "C_HII": 5, "log10_rho_1": 26.5, "log10_rho_3": 25.6}
LOW_L = {"output": "tCl,pCl", "l_max_scalars": 60}
COSMOLOGY = {"omega_b": 0.0224, "omega_cdm": 0.12, "h": 0.68, "A_s": 2.1e-9, "n_s": 0.965}


def computed(parameters, kind=Class):
    cosmo = kind()
    cosmo.set(parameters)
    cosmo.compute()
    return cosmo


def test_the_history_is_recomputed_at_each_step_without_class(monkeypatch):
    monkeypatch.setattr(classy_reio.Class, "compute", None)
    cosmo = computed(NODES)
    for photons, h in [(25.0, 0.6), (25.2, 0.6), (25.2, 0.7), (25.0, 0.75)]:
        cosmo.set(log10_fesc_xi=photons, h=h)
        cosmo.compute()
        expected = Theory(NODES | {"log10_fesc_xi": photons, "h": h}).predict()
        derived = cosmo.get_current_derived_parameters(
            ["tau_reio", "z_reio", "delta_z", "z_end", "Q_HI", "H0"]
        )
        assert derived == pytest.approx({name: expected.derived(name)[0] for name in derived}, rel=1e-12)


@pytest.mark.parametrize(
    "step", [{"z_reio": 8.3}, {"tau_reio": 0.07}, {"z_reio": 6.5, "reionization_width": 1.5}]
)
def test_tanh_gives_the_spectra_of_stock_class(step):
    ours, stock = (computed(COSMOLOGY | LOW_L | step, kind) for kind in (Class, classy.Class))
    np.testing.assert_allclose(
        ours.raw_cl(30)["ee"], stock.raw_cl(30)["ee"], rtol=1e-3 if "z_reio" in step else 5e-3
    )
    assert ours.tau_reio() == pytest.approx(stock.tau_reio(), abs=1e-4)
    assert ours.z_reio() == pytest.approx(stock.z_reio(), abs=0.01)


@pytest.mark.parametrize("photons", [23.5, 24.6, 25.1, 27.5])
def test_class_finds_the_tau_and_midpoint_that_we_do(photons):
    cosmo = computed(NODES | {"log10_fesc_xi": photons})
    assert cosmo.th.tau_reio == pytest.approx(cosmo.tau_reio(), abs=2e-5)
    assert cosmo.th.z_reio == pytest.approx(cosmo.z_reio(), abs=2e-3)
    z = np.linspace(0.1, 12, 30)
    np.testing.assert_allclose(cosmo.ionization_fraction(z), cosmo.prediction.history.xe(z)[0], atol=5e-3)


def test_shooting_for_theta_s_gives_the_history_the_h_that_it_found():
    cosmo = computed(NODES | {"100*theta_s": 1.036})
    assert cosmo.theta_s_100() == pytest.approx(1.036, abs=2e-5)
    assert cosmo.h() < 0.67
    assert cosmo.tau_reio() == pytest.approx(computed(NODES | {"h": cosmo.h()}).tau_reio(), abs=1e-6)


def test_helium_is_added_to_Q_but_not_to_xe():
    z, step = np.array([0, 7.0, 9.0, 30]), np.array([1.0, 1, 0, 0])
    table = {"reio_parametrization": "reio_table", "reio_table_z": z}
    assert computed(table | {"reio_table_xe": step}).ionization_fraction(1.0) == pytest.approx(1.0)
    cosmo = computed(table | {"reio_table_Q": step})
    assert cosmo.ionization_fraction(1.0) == pytest.approx(1.1637, abs=2e-4)
    assert cosmo.Q_HII(8.0) == pytest.approx(0.5)
    z[2] = 11.0  # the caller's own array, changed in place
    cosmo.set(reio_table_z=z)
    assert cosmo.z_reio() == pytest.approx(9.0)


def test_a_file_that_was_rewritten_is_read_again(tmp_path):
    cosmo = Class()
    for midpoint in (7, 9):
        (tmp_path / "q.txt").write_text(f"z Q\n0 1\n{midpoint - 1} 1\n{midpoint + 1} 0\n")
        cosmo.set(reio_table_file=str(tmp_path / "q.txt"))
        assert cosmo.z_reio() == pytest.approx(midpoint)


def test_the_parametrizations_of_class_itself_pass_through():
    table = {"reio_inter_num": 4, "reio_inter_z": "0,5,9,11", "reio_inter_xe": "-2,-1,-1,0"}
    assert computed({"reio_parametrization": "reio_inter", **table}).z_reio() == pytest.approx(10, abs=0.01)


@pytest.mark.parametrize("impossible", [{"C_HII": -1.0}, {"omega_cdm": -0.1}, {"omega_b": 0.2, "T_cmb": 2.7}])
def test_an_impossible_point_is_rejected_and_the_next_is_computed(impossible):
    cosmo = computed(NODES | COSMOLOGY)
    tau = cosmo.tau_reio()
    cosmo.set(impossible)
    with pytest.raises(CosmoComputationError):
        cosmo.compute()
    cosmo.set(NODES | COSMOLOGY)
    assert cosmo.tau_reio() == pytest.approx(tau, abs=2e-5)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"C_H2": 3.0}, "Did you mean 'C_HII'"),
        ({"tau_reio": 0.06}, "it is derived"),
        ({"reio_model": "node"}, "Did you mean 'nodes'"),
        ({"reio_model": "tanh"}, "does not take"),
        ({"C_HII": "five"}, "must be a number"),
        ({"reionization_exponent": 2.0}, "does not take"),
    ],
)
def test_wrong_input_stops_the_run(wrong, words):
    with pytest.raises(CosmoSevereError, match=words):
        computed(NODES | wrong)
