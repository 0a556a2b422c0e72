"""Every shipped run that needs no CLASS, under each engine and over its whole prior."""

from dataclasses import replace

import numpy as np
import pytest

import eor_gp
from eor_gp import Parameter, Posterior, Run, read_param
from eor_gp.inference.param_file.reader import SHIPPED, read_options
from eor_gp.likelihoods.registry import find_likelihood, shipped_likelihoods
from eor_gp.likelihoods.tau import OpticalDepth

from support.hosts import MONTEPYTHON, cobaya_loglikes, montepython_loglikes, needs_montepython, random_points
from support.trials import over_the_prior, require_finite_where_possible

WITH_CLASS = {"eor_planck_mock", "eor_ska", "eor_lya", "eor_planck_highl"}
RUNS = [
    file.stem for file in sorted(SHIPPED.glob("*.param")) if not WITH_CLASS & {*read_param(file).likelihoods}
]


def assert_agrees(posterior, points, results):
    for name, expected in posterior.evaluate(points, posterior.run.derived).items():
        np.testing.assert_allclose(
            [result[name] for result in results], expected, rtol=0, atol=1e-6, err_msg=name
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_cobaya_agrees(name):
    posterior = Posterior(read_param(name))
    points, named = random_points(posterior, 10)
    assert_agrees(posterior, points, cobaya_loglikes(posterior.run, named))


@pytest.mark.slow
@needs_montepython
@pytest.mark.parametrize("name", RUNS)
def test_montepython_agrees(tmp_path, name):
    eor_gp.montepython_setup(MONTEPYTHON, tmp_path)
    posterior = Posterior(read_param(name))
    points, named = random_points(posterior, 10)
    assert_agrees(
        posterior, points, montepython_loglikes(tmp_path, f"input/{name}.param", tmp_path / "out", named)
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reconstruction", "saras", "gp_table1_b_saras", "z7"])
def test_ln_L_is_finite_wherever_the_theory_is_over_the_prior_and_at_its_corners(name):
    posterior = Posterior(read_param(name))
    points = over_the_prior(posterior)
    assert require_finite_where_possible(posterior, points) == len(points)

    some = points[:: len(points) // 12_000]
    allowed = some[np.isfinite(posterior(some))]
    assert len(allowed) > len(some) / 2
    derived = posterior.evaluate(allowed, posterior.run.derived)
    assert all(np.isfinite(column).all() for column in derived.values())
    if "tau_reio" in derived:
        assert derived["tau_reio"].min() > 0
        assert derived["tau_reio"].max() < 0.4


@pytest.mark.slow
def test_so_is_that_of_the_emissivity_in_place_of_the_ionizing_background():
    run = read_param("reconstruction")
    others = {name: options for name, options in run.likelihoods.items() if name != "eor_igm"}
    posterior = Posterior(replace(run, likelihoods=others).with_options("eor_emissivity"))
    points = over_the_prior(posterior)
    assert require_finite_where_possible(posterior, points) == len(points)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_that_check_fails_for_a_likelihood_that_is_not_finite_at_some_points(value):
    class Broken(OpticalDepth):
        def loglike(self, prediction, nuisance):
            return np.where(prediction.values["z_reio"] > 11.9, value, 0.0)

    midpoint = Parameter(7.0, lower=6.0, upper=12.0, step=0.5)
    posterior = Posterior(Run({"z_reio": midpoint}, likelihoods={"eor_tau": {}}))
    points = over_the_prior(posterior, count=10)
    assert require_finite_where_possible(posterior, points) == len(points)
    with pytest.raises(AssertionError, match=f"eor_tau is {value} at"):
        require_finite_where_possible(posterior.with_likelihood(Broken()), points)


@pytest.mark.parametrize("name", shipped_likelihoods())
def test_a_data_file_only_repeats_the_defaults(name):
    default = find_likelihood(name)()
    options = read_options(SHIPPED.parent / name / f"{name}.data", name)
    assert options == {option: getattr(default, option) for option in options}
