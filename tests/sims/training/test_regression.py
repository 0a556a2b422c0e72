import numpy as np

from eor_gp.sims.training.regression import error_law, fit_sparse_process


def test_the_error_law_recovers_a_known_one():
    random = np.random.default_rng(1)
    terms = random.normal(size=(3000, 2))
    residuals = random.normal(size=(3000, 3)) * np.exp(terms @ [0.5, -0.2])[:, None] * [1, 0.1, 0.01]
    expected = [[0.5] * 3, [-0.2] * 3, np.log([1, 0.1, 0.01])]
    np.testing.assert_allclose(error_law(terms, residuals), expected, atol=0.04)


def test_a_process_averages_the_noise_of_a_known_function():
    def truth(x):
        return np.column_stack([np.sin(2 * x[:, 0]) + x[:, 1], x[:, 0] * x[:, 1]])

    random = np.random.default_rng(1)
    inputs, fresh = random.uniform(-1, 1, (2, 300, 2))
    noisy = truth(inputs) + random.normal(0, 0.1, (300, 2))
    process = fit_sparse_process(inputs, noisy, inputs[:, :1], np.arange(300) // 3, effort=0.01, seed=1)
    assert np.std(process(fresh) - truth(fresh)) < 0.1 / 3
