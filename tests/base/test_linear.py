import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad, solve_ivp
from scipy.special import hyp2f1, spherical_jn

from eor_gp.base.errors import InputError
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth, top_hat_rule

FIDUCIAL = LinearSpectrum(LinearCosmology())


@pytest.mark.slow
@given(st.floats(0, 50), st.floats(0.15, 1), st.floats(-2.5, -0.2))
def test_growth_is_the_hypergeometric_solution(z, Omega_m, w):
    def exact(a):
        return a * hyp2f1(-1 / (3 * w), (w - 1) / (2 * w), 1 - 5 / (6 * w), (1 - 1 / Omega_m) * a ** (-3 * w))

    assert growth(z, Omega_m, w)[0] == pytest.approx(exact(1 / (1 + z)) / exact(1), rel=2e-4)


@pytest.mark.slow
def test_growth_when_dark_energy_dilutes_like_matter():
    power = (math.sqrt(1 + 24 * 0.3) - 1) / 4
    assert growth(7.0, 0.3, 0.0) == pytest.approx((8**-power, 0.45 / (3 * power**2 + power / 2)))
    assert growth(3.0, 1.0, -1.0) == pytest.approx((1 / 4, 3 / 7))


@pytest.mark.slow
@pytest.mark.parametrize("w", [-1.0, -0.15])
def test_second_order_growth_solves_its_equation(w):
    def slopes(ln_a, state):
        d1, v1, d2, v2 = state
        matter = 1 / (1 + 3 * math.exp(-3 * w * ln_a))
        drag = 0.5 - 1.5 * w * (1 - matter)
        return v1, 1.5 * matter * d1 - drag * v1, v2, 1.5 * matter * (d2 - d1**2) - drag * v2

    d1, _, d2, _ = solve_ivp(slopes, (-20, -math.log(4)), [1, 1, 0, 0], rtol=1e-8).y[:, -1]
    assert growth(3.0, 0.25, w)[1] == pytest.approx(-d2 / d1**2, rel=2e-4)


@pytest.mark.slow
def test_variance_is_the_top_hat_integral():
    def integral(radius):
        def integrand(ln_k):
            k = math.exp(ln_k)
            return k**3 * FIDUCIAL.power(k) * (3 * spherical_jn(1, k * radius) / (k * radius)) ** 2

        return quad(integrand, -9, math.log(10.9041 / radius), limit=200)[0] / (2 * math.pi**2)

    assert integral(8.0) == pytest.approx(0.829**2, rel=1e-5)
    mass = 4 / 3 * math.pi * 2.7755e11 * 0.308 * 0.678**2 * (0.5 / 0.678) ** 3
    assert FIDUCIAL.variance(mass) == pytest.approx(integral(0.5), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("radius", [0.03, 1.0, 8.0])
def test_the_gauss_rule_agrees_with_the_fine_one(radius):
    fine, short = (w @ (x**3 * FIDUCIAL.power(x / radius)) for x, w in (top_hat_rule(), top_hat_rule(18)))
    assert short == pytest.approx(fine, rel=3e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"h": 67.8}, "h must lie"),
        ({"Omega_b": 0.0224}, "looks like Omega_b h"),
        ({"n_s": "1"}, "one number"),
        ({"w0": math.nan}, "w0"),
        ({"Omega_b": 0.2, "Omega_m": 0.1}, "less than"),
    ],
)
def test_impossible_cosmologies_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        LinearCosmology(**change)
