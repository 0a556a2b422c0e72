from dataclasses import replace

import numpy as np
import pytest

import eor_gp
from eor_gp import Posterior
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.base.parallel import SERIAL
from eor_gp.inference.sampling.conditioning import Conditioned
from eor_gp.inference.surrogate.training import stepped_surrogate


@pytest.fixture(scope="module")
def posterior():
    """joint.param at a fixed cosmology, without the CMB and the forest."""
    run, dropped = eor_gp.read_param("joint"), {*FIDUCIAL, "H0", "ln10^{10}A_s"}
    parameters = {name: p for name, p in run.parameters.items() if name not in dropped and not p.is_derived}
    likelihoods = {name: run.likelihoods[name] for name in ("eor_ska", "eor_uv", "eor_prior")}
    posterior = Posterior(replace(run, parameters=parameters, likelihoods=likelihoods))
    posterior = posterior.with_solver(stepped_surrogate(posterior, posterior.box.start, SERIAL))
    return posterior


def test_coefficients_become_nearly_unit_normal_where_the_uv_data_alone_leave_a_funnel(
    posterior, monkeypatch
):
    scatter, with_ska = [], Conditioned(posterior)
    monkeypatch.setattr(type(posterior.likelihoods["eor_ska"]), "uv_information", lambda *_: None)
    for target in (Conditioned(posterior), with_ska):
        variables = np.tile(posterior.box.start, (100, 1))
        variables[:, posterior.names.index("gp_log10_amplitude")] = -1.0
        variables[:, target.linear] = normal = np.random.default_rng(0).standard_normal(
            (100, target.linear.sum())
        )
        scatter.append(np.std(target(variables) + 0.5 * np.sum(normal**2, axis=1)))
    assert scatter[0] > 20 and scatter[1] < 2


def test_jacobian_is_that_of_the_map(posterior):
    target = Conditioned(posterior)
    centre = posterior.box.draw(1, np.random.default_rng(1))
    points, jacobian = target.points(np.vstack([centre, centre + 1e-6 * np.eye(centre.size)]))
    assert np.linalg.slogdet((points[1:] - points[0]) / 1e-6)[1] == pytest.approx(jacobian[0], abs=1e-4)
