"""Gaussian-process regression on a campaign's noisy points, and its distillation into a network."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.gaussian_process.kernels import Kernel as Covariance
from sklearn.linear_model import GammaRegressor, RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

from eor_gp.base.arrays import Array
from eor_gp.base.progress import Report
from eor_gp.reionization.emulator.network import Network, last_hidden_layer

# Both at an effort of 1.
_LENGTH_SCALE_POINTS = 700
_INDUCING_POINTS = 1300

_NOISE_LEVELS = np.logspace(-10, 1, 34)  # among which cross-validation chooses
_PREDICTION_CHUNK = 500  # points
_STAGES = 30  # of falling learning rate
_MINIBATCH = 256


def error_law(terms: Array, residuals: Array) -> Array:
    """Fit ln of the residuals' rms as a linear function of `terms`, with slopes that all columns share.

    Args:
        terms: (points, terms).
        residuals: (points, columns).

    Returns:
        The slopes, over a last row of offsets: (terms + 1, columns).
    """
    squares = residuals**2 + 1e-24
    scaler = StandardScaler().fit(terms)
    slopes = np.zeros(terms.shape[1])
    variance_by_point = np.ones(len(terms))
    for _ in range(2):
        variance_by_column = (squares / variance_by_point[:, None]).mean(axis=0)
        pooled = (squares / variance_by_column).mean(axis=1)
        slopes = GammaRegressor(alpha=1e-2).fit(scaler.transform(terms), pooled).coef_ / scaler.scale_
        variance_by_point = np.exp(terms @ slopes)
    offsets = np.log((squares / variance_by_point[:, None]).mean(axis=0))
    law_of_variance = np.vstack([np.tile(slopes[:, None], len(offsets)), offsets])
    return law_of_variance / 2


@dataclass(frozen=True, eq=False)
class _Solution:
    """The mean of a sparse process, in standardized units.

    Attributes:
        covariance: The process's covariance function.
        inducing: The inducing points: (inducing, inputs).
        weights: Of the covariance with each of them: (inducing, outputs).
        slopes: Of the linear trend: (inputs + 1, outputs).
        residuals: At the fitted points: (points, outputs).
    """

    covariance: Covariance
    inducing: Array
    weights: Array
    slopes: Array
    residuals: Array

    def __call__(self, x: Array) -> Array:
        return self.covariance(x, self.inducing) @ self.weights + _trend_basis(x) @ self.slopes


@dataclass(frozen=True, eq=False)
class _Noise:
    """The noise of the fitted points.

    Attributes:
        relative: Each point's rms, over that of a typical one: (points,).
        shared: The share of the variance that the points of one task have in common.
    """

    relative: Array
    shared: float


class _Tasks:
    """Which points belong to one task, and so share a seed."""

    def __init__(self, task: NDArray[np.int64]) -> None:
        _, self._index = np.unique(task, return_inverse=True)
        self.sizes = np.bincount(self._index)[self._index, None]  # of each point's task: (points, 1)

    def means(self, values: Array) -> Array:
        """For each point, the mean of `values`, (points, columns), over its task."""
        sums = np.zeros((self._index.max() + 1, values.shape[1]))
        np.add.at(sums, self._index, values)
        return sums[self._index] / self.sizes


def fit_sparse_process(
    inputs: Array, targets: Array, noise_terms: Array, task: NDArray[np.int64], *, effort: float, seed: int
) -> Callable[[Array], Array]:
    """Fit a Gaussian process on inducing points, with a Matern 5/2 covariance and a linear trend.

    The outputs share their length scales, and each finds its own noise level.

    Args:
        inputs: (points, inputs).
        targets: (points, outputs).
        noise_terms: What ln of the points' noise is linear in: (points, terms).
        task: The points of one task share part of their noise: (points,).
        effort: Scales the number of inducing points, and the search for the length scales.
        seed: Of the choice of those points.

    Returns:
        The process's mean, as a function from (points, inputs) to (points, outputs).
    """
    input_scaler = StandardScaler().fit(inputs)
    target_scaler = StandardScaler().fit(targets)
    x = input_scaler.transform(inputs)
    y = target_scaler.transform(targets)
    tasks = _Tasks(task)
    shuffled = np.random.default_rng(seed).permutation(len(x))
    size_factor = min(effort, 2) ** 0.5
    inducing = x[shuffled[: int(_INDUCING_POINTS * size_factor)]]
    few = shuffled[: int(_LENGTH_SCALE_POINTS * size_factor)]

    # A first solution, with long length scales and even noise, shows what the noise is like.
    covariance = ConstantKernel(4.0, (1e-2, 1e5)) * Matern(np.full(x.shape[1], 6.0), (0.3, 1e3), nu=2.5)
    solution = _solve(covariance, inducing, x, y, _Noise(np.ones(len(x)), shared=0.0), tasks)
    noise = _estimate_noise(solution.residuals, noise_terms, tasks)

    typical_variance = np.mean((solution.residuals / noise.relative[:, None]) ** 2)
    variance = noise.relative[few] ** 2 * typical_variance
    covariance = _fit_length_scales(covariance, x[few], y[few], variance, evaluations=int(5 + 25 * effort))
    solution = _solve(covariance, inducing, x, y, noise, tasks)

    noise = _estimate_noise(solution.residuals, noise_terms, tasks)
    solution = _solve(covariance, inducing, x, y, noise, tasks)

    def mean(new_inputs: Array) -> Array:
        chunks = np.array_split(
            input_scaler.transform(new_inputs), math.ceil(len(new_inputs) / _PREDICTION_CHUNK)
        )
        return target_scaler.inverse_transform(np.concatenate([solution(chunk) for chunk in chunks]))

    return mean


def _trend_basis(x: Array) -> Array:
    """Inputs and a constant, scaled so that the ridge penalty gives the trend a wide prior."""
    return 3 * np.column_stack([x, np.ones(len(x))])


def _solve(
    covariance: Covariance, inducing: Array, x: Array, y: Array, noise: _Noise, tasks: _Tasks
) -> _Solution:
    """Generalized least squares: ridge regression on a whitened basis, with the points' noise whitened too."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariance(inducing))
    whitening = eigenvectors / np.sqrt(np.maximum(eigenvalues, 0) + 1e-13 * eigenvalues[-1])
    basis = np.hstack([covariance(x, inducing) @ whitening, _trend_basis(x)])

    # Taking this share of its task's mean from each point leaves their noise uncorrelated.
    own = 1 - noise.shared
    removed_share = 1 - np.sqrt(own / (own + tasks.sizes * noise.shared))
    system = np.hstack([basis, y]) / noise.relative[:, None]
    system -= removed_share * tasks.means(system)

    ridge = RidgeCV(_NOISE_LEVELS, fit_intercept=False, alpha_per_target=True, gcv_mode="svd")
    ridge.fit(system[:, : basis.shape[1]], system[:, basis.shape[1] :])
    coefficients = np.atleast_2d(ridge.coef_).T
    return _Solution(
        covariance=covariance,
        inducing=inducing,
        weights=whitening @ coefficients[: len(inducing)],
        slopes=coefficients[len(inducing) :],
        residuals=y - basis @ coefficients,
    )


def _estimate_noise(residuals: Array, noise_terms: Array, tasks: _Tasks) -> _Noise:
    slopes = error_law(noise_terms, residuals)[:-1, 0]
    rms = np.exp(noise_terms @ slopes)
    relative = np.maximum(rms / np.median(rms), 0.2)
    standardized = residuals / relative[:, None]
    standardized /= np.sqrt(np.mean(standardized**2, axis=0)) + 1e-300
    # The mean of n unit deviates that share a part c of their variance has the variance (1 + (n - 1) c) / n.
    excess = np.mean(tasks.sizes * tasks.means(standardized) ** 2) - 1
    shared = excess / max(tasks.sizes.mean() - 1, 1e-9)
    return _Noise(relative, float(np.clip(shared, 0, 0.9)))


def _fit_length_scales(
    start: Covariance, x: Array, y: Array, variance: Array, evaluations: int
) -> Covariance:
    """The covariance of largest marginal likelihood that a limited search finds, for points of known `variance`."""

    def optimizer(
        loss: Callable[..., tuple[float, Array]], first: Array, bounds: Array
    ) -> tuple[Array, float]:
        best = minimize(loss, first, jac=True, bounds=bounds, options={"maxfun": evaluations, "ftol": 1e-5})
        return best.x, best.fun

    process = GaussianProcessRegressor(
        start + WhiteKernel(1e-6, (1e-9, 1)), alpha=variance, optimizer=optimizer
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        process.fit(x, y)
    return process.kernel_.k1  # without the white noise


def distil(
    inputs: Array,
    targets: Array,
    *,
    point_weights: Array | None = None,
    output_weights: Array | None = None,
    width: int,
    steps: int,
    seed: int,
    report: Report,
) -> Network:
    """Fit a network of two hidden layers to noiseless values.

    Args:
        inputs: (points, inputs).
        targets: (points, outputs).
        point_weights: A factor for the errors at each point: (points,).
        output_weights: A factor for the errors of each output: (outputs,).
        width: Of each hidden layer.
        steps: About how many steps the optimizer takes.
        seed: Of the first weights and the minibatches.
        report: Is told the share of the work that is done.
    """
    if point_weights is None:
        point_weights = np.ones(len(inputs))
    scaler = StandardScaler().fit(inputs)
    x = scaler.transform(inputs).astype(np.float32)
    centred = targets - targets.mean(axis=0)
    if output_weights is not None:
        centred *= output_weights
    y = np.squeeze(centred / (centred.std() + 1e-300)).astype(np.float32)

    perceptron = MLPRegressor(
        hidden_layer_sizes=(width, width),
        activation="tanh",
        alpha=0,
        beta_2=0.99,
        batch_size=min(_MINIBATCH, len(x)),
        warm_start=True,
        n_iter_no_change=steps,
        max_iter=math.ceil(steps * _MINIBATCH / (len(x) * _STAGES)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for stage in range(_STAGES):
            learning_rate = 1e-2 * (1 - stage / _STAGES) ** 2
            perceptron.set_params(learning_rate_init=learning_rate, random_state=(seed + stage) % 2**32)
            perceptron.fit(x, y, sample_weight=np.square(point_weights, dtype=np.float32))
            report((stage + 1) / _STAGES)

    # The first layer takes over the scaling of the inputs.
    first_weights = perceptron.coefs_[0] / scaler.scale_[:, None]
    first = np.vstack([first_weights, perceptron.intercepts_[0] - scaler.mean_ @ first_weights])
    second = np.vstack([perceptron.coefs_[1], perceptron.intercepts_[1]]).astype(float)
    # The last layer is linear, so least squares gives it exactly.
    basis = np.column_stack([last_hidden_layer([first, second], inputs), np.ones(len(x))])
    weights = point_weights[:, None]
    last, *_ = np.linalg.lstsq(basis * weights, targets * weights, rcond=1e-6)
    return Network((first, second, last))
