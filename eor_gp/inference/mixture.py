"""An emcee move guided by a Gaussian mixture that was fitted to earlier samples."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from emcee import State
from emcee.moves import Move

from eor_gp.base.arrays import Array, Mask

JUMPS = 0.4  # the share of proposals drawn afresh from the mixture
_BROAD_WEIGHT, _BROAD_SCALE = 0.05, 1.25


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Array  # (components,)
    means: Array  # (components, dimensions)
    factors: Array  # Cholesky factors of the covariances

    @classmethod
    def fit(cls, samples: Array, effective: float, seed: int) -> Self:
        """As many components as `effective` independent samples can pin down, and a broad one for the tails."""
        dimensions, mean = samples.shape[1], samples.mean(axis=0)
        covariance = np.atleast_2d(np.cov(samples.T))
        factor = np.linalg.cholesky(covariance + np.diag(1e-10 * np.diag(covariance) + 1e-300))
        count = int(np.clip(effective / (8 * dimensions + 40), 1, 12))
        weights, means, covariances = np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None]
        if count > 1:
            whitened = np.linalg.solve(factor, (samples - mean).T).T
            weights, means, covariances = _components(whitened, count, effective, seed)
        return cls(
            np.append((1 - _BROAD_WEIGHT) * weights, _BROAD_WEIGHT),
            np.vstack([mean + means @ factor.T, mean]),
            np.vstack([factor @ np.linalg.cholesky(covariances), _BROAD_SCALE * factor[None]]),
        )

    @cached_property
    def _whitening(self) -> tuple[Array, Array]:
        norms = np.log(self.weights) - np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)
        return np.linalg.inv(self.factors).transpose(0, 2, 1).copy(), norms[:, None]

    def whiten(self, points: Array) -> tuple[Array, Array]:
        """Each point in each component's standard coordinates, and the log of its weighted density there."""
        inverses, norms = self._whitening
        standard = (points - self.means[:, None]) @ inverses
        return standard, norms - 0.5 * np.einsum("kni,kni->kn", standard, standard)


def _components(whitened: Array, count: int, effective: float, seed: int) -> tuple[Array, Array, Array]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    # Start from slices along the directions in which the samples are most skewed, not from noise in the others.
    skew = np.einsum("ni,nj,nk->ijk", *[whitened[:: max(1, len(whitened) // 8000)]] * 3, optimize=True)
    strengths, directions = np.linalg.eigh(np.einsum("ijk,ljk->il", skew, skew))
    features = whitened @ directions[:, -6:] * np.sqrt(strengths[-6:] / strengths[-1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = GaussianMixture(count, max_iter=8, random_state=seed).fit_predict(features)
        start = np.array([whitened[labels == label].mean(axis=0) for label in np.unique(labels)])
        fitted = GaussianMixture(
            len(start), max_iter=12, reg_covar=1e-4, means_init=start, init_params="random", random_state=seed
        ).fit(whitened)
    # Variances that differ from 1 by no more than sampling noise (Marchenko and Pastur's law) are set to 1.
    variances, axes = np.linalg.eigh(fitted.covariances_)
    noise = np.sqrt(whitened.shape[1] / (effective * fitted.weights_[:, None] + 1))
    variances[(variances > np.maximum(1 - noise, 0) ** 2) & (variances < (1 + noise) ** 2)] = 1.0
    return fitted.weights_, fitted.means_, (axes * variances[:, None]) @ axes.transpose(0, 2, 1)


class MixtureMove(Move):
    """A preconditioned Crank-Nicolson step (Cotter et al. 2013) in one component, or a fresh draw.

    Both leave the mixture invariant, so a proposal is accepted by the ratio of posterior to mixture.
    Directions in which the posterior is Gaussian then cost nothing, however many there are.
    """

    def __init__(self, mixture: Mixture, step: float, rng: np.random.Generator) -> None:
        self.mixture, self.step, self.rng = mixture, step, rng
        self.tried = self.taken = 0  # local steps

    def propose(self, model: Any, state: State) -> tuple[State, Mask]:
        mixture, rng, count = self.mixture, self.rng, len(state.coords)
        standard, densities = mixture.whiten(state.coords)
        jump = rng.random(count) < JUMPS
        odds = np.where(jump, np.log(mixture.weights)[:, None], densities)
        component = np.argmax(odds + rng.gumbel(size=odds.shape), axis=0)
        step = np.where(jump, 1.0, np.minimum(1.0, self.step * rng.lognormal(0.0, 0.7, count)))[:, None]

        walkers = np.arange(count)
        moved = np.sqrt(1 - step**2) * standard[component, walkers] + step * rng.standard_normal(
            state.coords.shape
        )
        proposed = mixture.means[component] + (moved @ mixture.factors.transpose(0, 2, 1))[component, walkers]
        log_prob = model.log_prob_fn(proposed)
        balance = np.logaddexp.reduce(densities) - np.logaddexp.reduce(mixture.whiten(proposed)[1])
        accepted = -rng.standard_exponential(count) < log_prob - state.log_prob + balance
        self.tried, self.taken = self.tried + np.sum(~jump), self.taken + np.sum(accepted & ~jump)
        return self.update(state, State(proposed, log_prob=log_prob), accepted), accepted

    def tuned_step(self) -> float:
        """A step length nearer to the one at which a third of local steps are accepted."""
        return float(min(1.5, self.step * np.clip(3 * self.taken / max(self.tried, 1), 0.25, 2.0)))
