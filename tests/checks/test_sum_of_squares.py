import numpy as np
import pytest

from eor_gp import Posterior
from eor_gp.checks.sum_of_squares import is_sum_of_squares, minimize_squares
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.reconstruction import model_run

from support.finished import tanh_run


def allowed_draws(posterior):
    points = RunPrior(posterior).draw(50, np.random.default_rng(0))
    return points[np.isfinite(posterior(points))]


def test_measurements_and_gaussian_priors_are_squares_but_a_prior_on_a_derived_value_is_not_counted():
    run = tanh_run("qhii_modern").with_options("eor_prior", gaussian={"z_reio": [7.0, 1.0]})
    points = allowed_draws(Posterior(run))
    assert is_sum_of_squares(Posterior(run), points)
    assert not is_sum_of_squares(
        Posterior(run.with_options("eor_prior", gaussian={"tau_reio": [0.05, 0.01]})), points
    )


def test_a_minimum_beyond_a_bound_or_a_joint_prior_ends_on_it():
    posterior = Posterior(model_run("gp", {"eor_uv": {}}, {}))
    columns = [posterior.names.index(name) for name in ("uv_a", "uv_b", "uv_z1", "C_HII")]

    def terms(points):
        a, b, z1, clumping = points[:, columns].T
        return np.column_stack([(a - 0.16) / 0.01, (b - 0.14) / 0.01, z1 - 13, clumping - 30 * b])

    found = minimize_squares(terms, posterior, allowed_draws(posterior), posterior.box.start)
    a, b, z1, clumping = found[columns]
    assert a <= b
    assert [a, b, z1] == pytest.approx([0.15, 0.15, 12], abs=0.02)
    assert clumping == pytest.approx(30 * b, abs=0.02)
