"""Gaussian-process regression on a campaign's noisy points, and its distillation into a network."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel
from sklearn.linear_model import GammaRegressor, RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from eor_gp.base.arrays import Array
from eor_gp.base.progress import Report
from eor_gp.reionization.emulator.network import Network

KERNEL_POINTS = 700  # that the length scales are fitted to
INDUCING_POINTS = 1300
_STAGES = 30  # of falling learning rate
_NOISE_LEVELS = np.logspace(-10, 1, 34)


def error_law(terms: Array, residuals: Array) -> Array:
    """Slopes over a row of offsets, such that each column's ln rms is linear in `terms`, with shared slopes."""
    squares, scaler = residuals**2 + 1e-24, StandardScaler().fit(terms)
    slopes, relative = np.zeros(terms.shape[1]), np.ones(len(terms))
    for _ in range(2):
        pooled = (squares / (squares / relative[:, None]).mean(axis=0)).mean(axis=1)
        slopes = GammaRegressor(alpha=1e-2).fit(scaler.transform(terms), pooled).coef_ / scaler.scale_
        relative = np.exp(terms @ slopes)
    offsets = np.log((squares / relative[:, None]).mean(axis=0))
    return np.vstack([np.tile(slopes[:, None], len(offsets)), offsets]) / 2


def _minimum(
    steps: int, loss: Callable[..., tuple[float, Array]], start: Array, bounds: Array
) -> tuple[Array, float]:
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxfun": steps, "ftol": 1e-5})
    return found.x, found.fun


class SparseProcess:
    """A GP with a Matern 5/2 kernel and a linear trend, on inducing points, for several outputs.

    The outputs share their length scales, and each finds its own noise level. Points differ in noise,
    as a log-linear function of `terms`, and those of one `task` share part of it, as they share a seed.
    """

    def __init__(
        self, inputs: Array, targets: Array, terms: Array, task: NDArray[np.int64], effort: float, seed: int
    ) -> None:
        self._x, self._y = StandardScaler().fit(inputs), StandardScaler().fit(targets)
        x, y = self._x.transform(inputs), self._y.transform(targets)
        order, task = np.random.default_rng(seed).permutation(len(x)), np.unique(task, return_inverse=True)[1]
        self._inducing, size = (
            x[order[: int(INDUCING_POINTS * min(effort, 2) ** 0.5)]],
            np.bincount(task)[task, None],
        )
        kernel = ConstantKernel(4.0, (1e-2, 1e5)) * Matern(np.full(x.shape[1], 6.0), (0.3, 1e3), nu=2.5)

        def task_means(values: Array) -> Array:
            sums = np.zeros((task.max() + 1, values.shape[1]))
            np.add.at(sums, task, values)
            return sums[task] / size

        def solve(noise: Array, shared: float) -> Array:
            """Set the coefficients by generalized least squares, and return the residuals."""
            values, vectors = np.linalg.eigh(self._kernel(self._inducing))
            root = vectors / np.sqrt(np.maximum(values, 0) + 1e-13 * values[-1])
            basis = np.hstack([self._kernel(x, self._inducing) @ root, self._trend(x)])
            scaled = np.hstack([basis, y]) / noise[:, None]
            scaled -= (1 - np.sqrt((1 - shared) / (1 - shared + size * shared))) * task_means(scaled)
            fit = RidgeCV(_NOISE_LEVELS, fit_intercept=False, alpha_per_target=True, gcv_mode="svd")
            fit.fit(*np.split(scaled, [basis.shape[1]], axis=1))
            coefficients = np.atleast_2d(fit.coef_).T
            self._weights, self._slopes = root @ coefficients[: len(root)], coefficients[len(root) :]
            return y - basis @ coefficients

        self._kernel: Kernel = kernel
        residuals = solve(np.ones(len(x)), 0.0)
        for last in (False, True):
            noise = np.exp(terms @ error_law(terms, residuals)[:-1, 0])
            noise = np.maximum(noise / np.median(noise), 0.2)
            unit = residuals / noise[:, None]
            unit /= np.sqrt(np.mean(unit**2, axis=0)) + 1e-300
            shared = (np.mean(size * task_means(unit) ** 2) - 1) / max(size.mean() - 1, 1e-9)
            if not last:
                few = order[: int(KERNEL_POINTS * min(effort, 2) ** 0.5)]
                process = GaussianProcessRegressor(
                    kernel + WhiteKernel(1e-6, (1e-9, 1)),
                    alpha=noise[few] ** 2 * np.mean((residuals / noise[:, None]) ** 2),
                    optimizer=partial(_minimum, int(5 + 25 * effort)),
                )
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    self._kernel = process.fit(x[few], y[few]).kernel_.k1
            residuals = solve(noise, float(np.clip(shared, 0, 0.9)))

    @staticmethod
    def _trend(x: Array) -> Array:
        return 3 * np.column_stack([x, np.ones(len(x))])

    def __call__(self, inputs: Array) -> Array:
        parts = np.array_split(self._x.transform(inputs), -(-len(inputs) // 500))
        y = [self._kernel(x, self._inducing) @ self._weights + self._trend(x) @ self._slopes for x in parts]
        return self._y.inverse_transform(np.concatenate(y))


def distil(
    inputs: Array,
    targets: Array,
    importance: tuple[Array, Array],
    width: int,
    steps: int,
    seed: int,
    report: Report,
) -> Network:
    """A network of two hidden layers that follows noiseless `targets`.

    `importance` scales the errors of each row, and of each column.
    """
    rows, columns = importance
    scaler = StandardScaler().fit(inputs)
    x, y = scaler.transform(inputs), (targets - targets.mean(axis=0)) * columns
    x, y = x.astype(np.float32), np.squeeze(y / (y.std() + 1e-300)).astype(np.float32)
    fit = MLPRegressor(hidden_layer_sizes=(width, width), activation="tanh", alpha=0, beta_2=0.99)
    fit.set_params(batch_size=min(256, len(x)), warm_start=True, n_iter_no_change=steps)
    epochs = -(-steps * 256 // (len(x) * _STAGES))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for stage in range(_STAGES):
            rate = 1e-2 * (1 - stage / _STAGES) ** 2
            fit.set_params(learning_rate_init=rate, max_iter=epochs, random_state=(seed + stage) % 2**32)
            fit.fit(x, y, sample_weight=np.square(rows, dtype=np.float32))
            report((stage + 1) / _STAGES)
    first = fit.coefs_[0] / scaler.scale_[:, None]
    layers = (
        np.vstack([first, fit.intercepts_[0] - scaler.mean_ @ first]),
        np.vstack([fit.coefs_[1], fit.intercepts_[1]]).astype(float),
    )
    # The last layer is linear, so least squares gives it exactly.
    hidden = Network((*layers, np.empty(0))).hidden(inputs)
    basis = np.column_stack([hidden, np.ones(len(x))])
    last = np.linalg.lstsq(basis * rows[:, None], targets * rows[:, None], rcond=1e-6)[0]
    return Network((*layers, last))
