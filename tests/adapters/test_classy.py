"""eor_gp.Class."""

import classy
import classy_reio
import numpy as np
import pytest

from eor_gp import Class, CosmoComputationError, CosmoSevereError, Theory
from eor_gp.theory.choice import OWN_NAMES

NODES = {"log10_fesc_xi": 25.1, "C_HII": 5, "log10_rho_1": 26.5, "log10_rho_3": 25.6}
LOW_L = {"output": "pCl", "l_max_scalars": 40, "k_step_super": 0.008}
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", [{"z_reio": 8.3}, {"tau_reio": 0.07}, {"z_reio": 6.5, "reionization_width": 1.5}]
)
def test_tanh_gives_the_spectra_of_stock_class(step):
    ours = computed(COSMOLOGY | LOW_L | step | {"reio_model": "tanh"})
    stock = computed(COSMOLOGY | LOW_L | step, classy.Class)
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


def test_Q_HII_is_the_fraction_of_the_volume_and_Q_mass_that_of_the_mass():
    cosmo = computed({"reio_model": "gp"})
    assert cosmo.Q_HII(7.0) == pytest.approx(0.552, abs=1e-3)
    assert cosmo.Q_mass(7.0) == pytest.approx(0.639, abs=1e-3)
    assert cosmo.Q_HII([[6.0, 7.0]]).shape == (1, 2)
    cosmo.set(reio_weighting="equal")
    assert cosmo.Q_HII(7.0) == cosmo.Q_mass(7.0)


@pytest.mark.parametrize(
    "given",
    [
        {"tau_reio": 0.07, "h": 0.6},
        {"reio_parametrization": "reio_many_tanh", "many_tanh_num": 2, "many_tanh_z": "3.5,9", "many_tanh_xe": "-2,-1",
         "many_tanh_width": 0.5},
        {"z_reio": 9.0, "helium_fullreio_redshift": 8.0, "reionization_exponent": 1.0},
    ],
)  # fmt: skip
def test_plain_class_has_a_history_too(given):
    cosmo = computed(given)
    assert cosmo.Q_mass(cosmo.z_reio) == pytest.approx(0.5, abs=1e-3)
    found = cosmo.get_current_derived_parameters(["delta_z", "age"])
    assert found["delta_z"] == pytest.approx(np.log(9) / 2, abs=0.01)  # of any tanh of width 0.5
    assert found["age"] == computed(given, classy.Class).age


def test_no_name_of_ours_is_one_that_stock_class_reads():
    with pytest.raises(classy.CosmoSevereError) as refusal:
        computed(dict.fromkeys(OWN_NAMES, 1) | {"output": "tCl,mPk"}, classy.Class)
    assert set(refusal.value.message.split(": ")[1].strip().split(", ")) == OWN_NAMES


def test_the_numbers_are_properties_that_can_also_be_called():
    cosmo = computed(NODES | {"h": 0.7})
    for name in ("h", "tau_reio", "z_reio", "T_cmb", "rs_drag", "Omega_m"):
        assert 2 * getattr(cosmo, name) == 2 * getattr(cosmo, name)()
    assert cosmo.h == 0.7
    assert set(dir(cosmo)) >= {name for name in dir(classy.Class) if not name.startswith("_")}


def test_the_bookkeeping_is_stock_classys():
    def steps(cosmo):
        cosmo.set_baseline("p18")
        yield [cosmo.set(n_s=0.96), cosmo.set(n_s=0.96), dict(cosmo.pars), cosmo.state]
        cosmo.empty()
        cosmo.set_default()
        yield dict(cosmo.pars)
        del cosmo.pars["output"]
        cosmo.compute("background")
        yield cosmo.h, cosmo.age

    assert list(steps(Class())) == list(steps(classy.Class()))
    assert Class(default=True).pars == {"output": "tCl mPk"}


@pytest.mark.parametrize("model", [{}, {"reio_model": "tanh"}, NODES])
@pytest.mark.parametrize(
    "species", [{"N_ncdm": 1, "m_ncdm": 3.0, "T_ncdm": 0.4}, {"Omega_idm": 0.05, "m_idm": 1e11}]
)
def test_omega_m_counts_all_matter(model, species):
    cosmo = computed({"Omega_m": 0.31} | species | model)
    assert cosmo.get_derived_parameter("Omega_m") == pytest.approx(0.31, abs=1e-4)


@pytest.mark.parametrize("model", [{}, {"reio_model": "tanh"}])
@pytest.mark.parametrize(
    "given",
    [
        {"z_reio": 7.6, "DM_decay_fraction": 1, "DM_decay_Gamma": 1e-26},
        {"tau_reio": 0.054, "DM_decay_fraction": 1, "DM_decay_Gamma": 1e-26},
        {"tau_reio": 0.054, "helium_fullreio_redshift": 5.0, "reionization_exponent": 2.0},
    ],
)
def test_a_tanh_with_more_electrons_is_stock_classys(model, given):
    ours = computed(COSMOLOGY | given | model)
    stock = computed(COSMOLOGY | given, classy.Class)
    assert (ours.tau_reio, ours.z_reio) == pytest.approx((stock.tau_reio, stock.z_reio), rel=1e-12)


@pytest.mark.parametrize("model", [{}, {"reio_model": "tanh"}])
def test_a_tau_below_what_injected_energy_alone_gives_is_rejected(model):
    with pytest.raises(CosmoComputationError, match="cannot reach the low value"):
        computed({"tau_reio": 0.054, "DM_decay_fraction": 1, "DM_decay_Gamma": 1e-25} | model)


@pytest.mark.parametrize(
    "given", [{"DM_decay_fraction": 1, "DM_decay_Gamma": 1e-25}, {"helium_fullreio_redshift": 5.5}]
)
def test_a_models_tau_has_the_electrons_that_class_adds(given):
    cosmo = computed(NODES | given)
    thermal = cosmo.get_thermodynamics()
    assert cosmo.tau_reio > computed(NODES).tau_reio + 1e-3
    assert cosmo.tau_reio == pytest.approx(
        -np.log(np.interp(cosmo.th.reio_z_tau, thermal["z"], thermal["exp(-kappa)"]))
    )
    assert cosmo.prediction.history.tau_reio == cosmo.tau_reio
    assert cosmo.Q_mass(7.0) == pytest.approx(computed(NODES).Q_mass(7.0), abs=1e-3)


@pytest.mark.parametrize("model", [{}, NODES])
def test_a_negative_mass_is_not_taken(model):
    with pytest.raises(classy_reio.CosmoError):
        computed({"N_ncdm": 1, "m_ncdm": -0.1} | model)
