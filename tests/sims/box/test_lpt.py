import numpy as np
import pytest

from eor_gp.sims.box import lpt

from support.boxes import SPECTRUM, mode_lengths

pytestmark = pytest.mark.slow  # they compile kernels


@pytest.mark.parametrize("n", [16, 15])
def test_two_oblique_waves_move_as_second_order_theory_says(n):
    q = 2 * np.pi / n * np.indices((n, n, n))
    a, b = np.array([1, 2, -1]), np.array([2, -1, 3])
    workspace, modes = lpt.new_workspace(n)
    modes[:] = np.fft.rfftn(sum(np.cos(np.tensordot(k, q, 1)) for k in (a, b)), norm="forward")
    lpt.displace(workspace, 1)

    def infall(k):  # the displacement whose divergence is -cos(k q)
        return -k[:, None, None, None] / (k @ k) * np.sin(np.tensordot(k, q, 1))

    sine2 = 1 - (a @ b) ** 2 / ((a @ a) * (b @ b))
    np.testing.assert_allclose(workspace[:3, ..., :n], infall(a) + infall(b), atol=1e-6)
    np.testing.assert_allclose(workspace[3:, ..., :n], sine2 / 2 * (infall(a + b) + infall(a - b)), atol=1e-6)


@pytest.mark.parametrize("n", [24, 25])
@pytest.mark.parametrize("fixed", [False, True])
def test_the_initial_field_is_real_and_has_the_linear_power(n, fixed):
    _, modes = lpt.new_workspace(n)
    lpt.draw_modes(modes, SPECTRUM, 100.0, 3, fixed=fixed, threads=1)
    field = np.fft.irfftn(modes, (n, n, n), (0, 1, 2), norm="forward")
    np.testing.assert_allclose(np.fft.rfftn(field, norm="forward"), modes, atol=1e-6)
    k = mode_lengths(n)[..., : n // 2 + 1]
    kept = (k > 0) & (k < n / 2)
    ratio = 100.0**3 * np.abs(modes[kept]) ** 2 / SPECTRUM.power(2 * np.pi / 100 * k[kept])
    assert (ratio.mean(), ratio.std()) == pytest.approx((1, 0 if fixed else 1), abs=1e-5 if fixed else 0.06)
