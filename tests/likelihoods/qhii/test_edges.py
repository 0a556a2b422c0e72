import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eor_gp.likelihoods.qhii import IonizedFraction

EVERY_Q = np.linspace(0, 1, 1001)


def pulls(cell, at, title="Q", **options):
    likelihood = IonizedFraction(dataset={"z": [7], title: [cell]}, **options)
    return likelihood.pulls(np.array(at, dtype=float)[:, None])[:, 0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(0.003, 0.997), st.floats(0.05, 0.95), st.floats(0.05, 0.95))
def test_any_row_has_pulls_that_rise_through_its_published_interval(Q, share_below, share_above):
    below = share_below * Q
    above = share_above * (1 - Q)
    cell = f"{Q!r}+{above!r}-{below!r}"
    np.testing.assert_allclose(pulls(cell, [Q - below, Q, Q + above]), [-1, 0, 1], atol=1e-9)
    assert np.all(np.diff(pulls(cell, EVERY_Q)) >= 0)


def test_an_interval_of_95_percent_ends_at_its_own_level():
    assert pulls("0.98+0.015-0.05 (95%)", [0.93, 0.995]) == pytest.approx([-1.96, 1.96], abs=1e-3)


def test_a_very_lopsided_row_is_a_gaussian_in_the_logarithm_down_to_the_residual_gas():
    neutral = np.array([0.004, 0.001, 1e-4])
    expected = np.log(0.016 / neutral) / np.log(2)
    found = pulls("0.016+0.025-0.008", [*(1 - neutral), 1], "x_HI")
    np.testing.assert_allclose(found, [*expected, expected[-1]])


def test_both_edges_are_treated_alike():
    of_neutral = pulls("0.07+0.07-0.04", 1 - EVERY_Q, "x_HI")
    np.testing.assert_allclose(pulls("0.07+0.07-0.04", EVERY_Q), -of_neutral, atol=1e-9)


@pytest.mark.parametrize(
    "cell", ["0.41+0.15-0.11", "0.7+0.05-0.3", "0.05+-0.03", "0.9+0.08-0.03", ">0.9-0.05"]
)
def test_a_row_that_no_edge_squeezes_is_a_plain_split_gaussian(cell):
    inside = EVERY_Q[1:-1]
    np.testing.assert_array_equal(pulls(cell, inside), pulls(cell, inside, plain=True))


@pytest.mark.parametrize(("cell", "pull"), [("0.1+0.3-0.1", -1), ("0.1+0.3-0.2", -0.47), ("0+0.2-0", 0)])
def test_an_interval_that_reaches_the_edge_does_not_exclude_it(cell, pull):
    assert pulls(cell, [0]) == pytest.approx([pull], abs=0.01)


def test_a_measurement_of_residual_gas_only_limits_the_model():
    found = pulls("3e-5+-1e-6", [1, 1 - 1e-5, 1 - 3.2e-5], "x_HI")
    assert found == pytest.approx([0, 0, -2], abs=1e-6)


def test_the_bend_brings_a_published_95_percent_interval_nearer_to_its_level():
    """Bolan et al. (2022) give x_HI = 0.83 +0.08 -0.11, and +0.11 -0.21 at 95%."""
    ends = [1 - 0.94, 1 - 0.62]
    bent = pulls("0.83+0.08-0.11", ends, "x_HI")
    plain = pulls("0.83+0.08-0.11", ends, "x_HI", plain=True)
    assert -1.96 < bent[0] < plain[0]
    assert bent[1] == pytest.approx(1.96, abs=0.1)
