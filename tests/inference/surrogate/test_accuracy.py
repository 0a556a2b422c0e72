import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.inference.surrogate.accuracy import accuracy_of


def test_a_known_scatter_and_its_lognormal_efficiency():
    ln_weights = np.append(np.random.default_rng(0).normal(-1, 0.3, 20_000), np.nan)
    found = accuracy_of(ln_weights).summary()
    expected = {"delta_chi2_sd": 0.6, "delta_chi2_mean": 2, "efficiency": np.exp(-0.09), "class_failures": 1}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("delta_chi2", "passed"), [(0.9, True), (-1.1, False), (1.1, False)])
def test_one_bad_sample_among_the_least_sure_fails_the_check(delta_chi2, passed):
    found = accuracy_of(np.array([0.01, -0.01, 0.0, -delta_chi2 / 2]), least_sure=1)
    assert found.delta_chi2_sd == pytest.approx(0.02)
    assert found.passed is passed


def test_a_check_at_which_class_failed_throughout_is_refused():
    with pytest.raises(InputError, match="only 1 of 3"):
        accuracy_of(np.array([0.0, np.nan, -np.inf]))
