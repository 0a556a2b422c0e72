import numpy as np
import pytest

from eor_gp.checks.prior import check_prior

from support.finished import integrated, tanh_run


@pytest.mark.slow
def test_flat_prior_gives_back_the_likelihood():
    """Flat in z_reio, the density of tau falls as its cube root, which drags a broad posterior down."""
    found = check_prior(integrated(tanh_run(None, "0.12+-0.03", reionization_width=0.5)))
    slope = np.polyfit(np.log(found.prior.tau), np.log(found.prior.density), 1)[0]
    assert slope == pytest.approx(-1 / 3, abs=0.03)
    shift = found.flat.statistics["mean"] - found.posterior.statistics["mean"]
    assert shift == pytest.approx(0.03**2 / (3 * 0.12), rel=0.2)
