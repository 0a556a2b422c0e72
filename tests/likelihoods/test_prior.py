"""eor_prior."""

import numpy as np
import pytest

from eor_gp import Posterior
from eor_gp.inference.reconstruction import model_run


def test_the_prior_is_gaussian_ordered_and_takes_the_users_own():
    run = model_run("gp", {}, {}).with_options(
        "eor_prior", gaussian={"C_HII": [3, 2], "tau_reio": [0.05, 0.01]}
    )
    posterior = Posterior(run)
    point = dict(zip(posterior.names, posterior.box.start, strict=True)) | {"gp_u2": 3.0, "C_HII": 7.0}
    found = posterior.evaluate([[*point.values()], [*(point | {"uv_b": 0.1}).values()]], ("tau_reio",))
    assert found["eor_prior"][0] == pytest.approx(
        -0.5 * (9 + 4 + ((found["tau_reio"][0] - 0.05) / 0.01) ** 2)
    )
    assert found["eor_prior"][1] == -np.inf
