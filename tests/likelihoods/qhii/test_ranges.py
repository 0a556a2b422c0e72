import numpy as np
import pytest
from scipy.integrate import quad

from eor_gp import Theory
from eor_gp.likelihoods.qhii import IonizedFraction
from eor_gp.likelihoods.qhii.ranges import RangeMeans


def mean_Q(prediction, low, high):
    return quad(lambda z: prediction.volume_Q(z).item(), low, high, epsabs=1e-5)[0] / (high - low)


@pytest.mark.parametrize("point", [{"z_reio": 7.2}, {"reio_model": "gp"}, {"reio_model": "sinks"}])
def test_a_range_meets_the_mean_of_the_model(point):
    prediction = Theory(point).predict()
    likelihood = IonizedFraction(dataset={"z": ["6.5-7.5", "7.1", "5.5 to 9"], "Q": ["0.5+-0.1"] * 3})
    expected = [mean_Q(prediction, 6.5, 7.5), prediction.volume_Q(7.1).item(), mean_Q(prediction, 5.5, 9)]
    np.testing.assert_allclose(likelihood.model(prediction)[0], expected, atol=3e-3)


def test_half_of_the_weight_lies_on_each_side_of_the_redshift():
    rule = RangeMeans.of(z_min=np.array([5.0]), z=np.array([6.0]), z_max=np.array([10.0]))
    assert rule.means(rule.z[None]).item() == pytest.approx((5.5 + 8) / 2)


def test_the_plain_likelihood_takes_the_centre():
    prediction = Theory({"z_reio": 7.2}).predict()
    likelihood = IonizedFraction(dataset={"z": ["5-9"], "Q": ["0.5+-0.1"]}, plain=True)
    assert likelihood.model(prediction) == prediction.volume_Q(7.0)
