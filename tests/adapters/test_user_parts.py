"""A user's own model, observable and likelihood, under every engine."""

import numpy as np
import pytest
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.yaml import yaml_load_file

import eor_gp
from eor_gp import Class, CosmoComputationError, Posterior, Theory

from support.hosts import MONTEPYTHON, USER_RUN, install_user_modules, montepython_loglikes, needs_montepython

POINT = {"z_mid": 7.5, "w": 1.4, "boost": 1.2, "gain": 0.9}


@pytest.fixture
def param(tmp_path, monkeypatch):
    install_user_modules(tmp_path, monkeypatch)
    (tmp_path / "x.param").write_text(USER_RUN)
    return tmp_path / "x.param"


@pytest.fixture
def expected():
    """By hand, from the shipped tanh."""
    history = Theory({"z_reio": 7.5, "reionization_width": 0.7}).predict().history
    power = 1.2 * history.delta_z.item()
    pull = (0.9 * power - 1) / 0.5
    prior = -0.1 * 7.5 * 1.4 - 0.5
    return {"z_start": 8.9, "power": power, "pull": pull, "eor_patches": 3 - pull**2 / 2, "eor_prior": prior}


@pytest.fixture
def info(param):
    eor_gp.cobaya_input(param, param.with_suffix(".yaml"))
    return yaml_load_file(str(param.with_suffix(".yaml")))


def test_under_the_built_in_engine(param, expected):
    posterior = Posterior(eor_gp.read_param(param))
    found = posterior.evaluate(list(POINT.values()), posterior.run.derived)
    assert {name: found[name].item() for name in expected} == pytest.approx(expected)


def test_under_cobaya(info, expected):
    loglikes, derived = get_model(info, stop_at_error=True).loglikes(POINT, as_dict=True)
    assert {name: (loglikes | derived)[name] for name in expected} == pytest.approx(expected)


@pytest.mark.slow
@needs_montepython
def test_under_montepython(param, expected):
    setup = param.parent / "mp"
    eor_gp.montepython_setup(MONTEPYTHON, setup, ["eor_patches"])
    (found,) = montepython_loglikes(setup, param, setup / "out", [POINT])
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_under_class_an_option_may_change_and_an_impossible_point_is_rejected(param):
    cosmo = Class()
    cosmo.set(reio_model="eor_ramp", z_mid=20.0, w=1.4)
    with pytest.raises(CosmoComputationError):
        cosmo.compute()
    for stretch in (0.5, 0.25):
        cosmo.set(z_mid=7.5, reio_stretch=stretch)
        history = Theory({"z_reio": 7.5, "reionization_width": 1.4 * stretch}).predict().history
        found = cosmo.get_current_derived_parameters(["delta_z", "z_start"])
        assert found == pytest.approx({"delta_z": history.delta_z.item(), "z_start": 8.9})


def test_another_of_cobayas_likelihoods_may_share_a_parameter_and_require_a_derived_one(info):
    del info["params"]["z_start"]
    info["likelihood"]["other"] = {
        "external": lambda z_mid, _self: z_mid * _self.provider.get_param("z_start"),
        "requires": ["z_start"],
    }
    loglikes, _ = get_model(info, stop_at_error=True).loglikes(POINT, as_dict=True)
    assert loglikes["other"] == pytest.approx(7.5 * 8.9)


def test_an_observables_parameter_that_cobaya_would_withhold_is_refused_with_advice_that_works(
    info, expected
):
    info["likelihood"]["other"] = {"external": lambda boost: np.log(boost)}
    with pytest.raises(LoggedError, match="'boost' to a likelihood alone"):
        get_model(info)
    info["theory"]["eor_gp.adapters.cobaya.eor_class"]["input_params"] = ["z_mid", "w", "boost"]
    _, derived = get_model(info).loglikes(POINT, as_dict=True)
    assert derived["power"] == pytest.approx(expected["power"])
