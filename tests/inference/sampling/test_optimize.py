import numpy as np

from eor_gp.inference.sampling.optimize import maximize

from support.known_targets import box


def test_the_best_fit_is_found_inside_and_on_a_bound():
    limits = box([0.5, 2], 0.3, [0, 1], [1, 10])
    samples = limits.draw(500, np.random.default_rng(0))
    best = maximize(lambda x: -50 * (x[:, 0] - 0.3) ** 2 - x[:, 1], limits, samples, samples[0])
    np.testing.assert_allclose(best, [0.3, 1], atol=2e-3)
