"""An emcee move guided by a Gaussian mixture that was fitted to earlier samples."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from emcee import State
from emcee.moves import Move

from eor_gp.base.arrays import Array, Mask

JUMPS = 0.5  # the share of proposals drawn afresh from the mixture
_MAX_COMPONENTS = 16
_TWIN_WEIGHT = 0.15
_BROAD_WEIGHT, _BROAD_VARIANCE = 0.05, 2.5


@dataclass(frozen=True, eq=False)
class Mixture:
    """Points are `centre + factor @ w`. The first few w follow the components; the rest are unit normal."""

    centre: Array
    factor: Array
    weights: Array  # (components,)
    means: Array  # (components, few)
    roots: Array  # Cholesky factors of the components' covariances

    @classmethod
    def fit(
        cls, samples: Array, linear: Mask, effective: float = 0, seed: int = 0, outskirts: Array | None = None
    ) -> Self:
        """As many components as `effective` independent samples can pin down, and a broad one for the tails.

        The `linear` parameters are taken as Gaussian once the others are given. The components cover
        the `outskirts` too, which are samples of a wider distribution.
        """
        order, few, centre = (
            np.argsort(linear, kind="stable"),
            max(int(np.sum(~linear)), 1),
            samples.mean(axis=0),
        )
        covariance = np.atleast_2d(np.cov(samples[:, order].T))
        factor = np.linalg.cholesky(covariance + np.diag(1e-10 * np.diag(covariance) + 1e-300))[
            np.argsort(order)
        ]
        parts: tuple[Array, Array, Array] = np.ones(1), np.zeros((1, few)), np.eye(few)[None]
        if (count := min(int(effective / (10 * few + 30)), _MAX_COMPONENTS)) > 1:
            covered = samples if outskirts is None else np.vstack([samples, outskirts])
            whitened = np.linalg.solve(factor, (covered - centre).T).T[:, :few]
            parts = _components(whitened, count, seed)
        weights, means, covariances = parts
        return cls(
            centre,
            factor,
            np.append((1 - _BROAD_WEIGHT) * weights, _BROAD_WEIGHT),
            np.vstack([means, np.zeros(few)]),
            np.linalg.cholesky(np.vstack([covariances, _BROAD_VARIANCE * np.eye(few)[None]])),
        )

    @cached_property
    def _inverses(self) -> tuple[Array, Array, Array]:
        norms = np.log(self.weights) - np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        return np.linalg.inv(self.factor).T, np.linalg.inv(self.roots), norms[:, None]

    def whiten(self, points: Array) -> Array:
        return (points - self.centre) @ self._inverses[0]

    def densities(self, w: Array) -> tuple[Array, Array]:
        """For each component, the points' standard coordinates (few, points) and the log of its weighted density."""
        _, inverses, norms = self._inverses
        few = self.means.shape[1]
        standard = inverses @ (w[:, :few].T - self.means[:, :, None])
        squares = np.einsum("kin,kin->kn", standard, standard) + np.einsum("ni,ni->n", w[:, few:], w[:, few:])
        return standard, norms - 0.5 * squares


def fit_gaussians(samples: Array, count: int, **settings: Any) -> tuple[Array, Array, Array]:
    """The weights, means and covariances of `count` Gaussians. `settings` are scikit-learn's."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and simple runs do without
    from sklearn.mixture import GaussianMixture

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = GaussianMixture(count, reg_covar=1e-4, **settings).fit(samples)
    return fitted.weights_, fitted.means_, fitted.covariances_


def _components(whitened: Array, count: int, seed: int) -> tuple[Array, Array, Array]:
    weights, means, covariances = fit_gaussians(whitened, count, max_iter=25, tol=5e-4, random_state=seed)
    # Each component has a wider twin, which reaches past the samples.
    wider = (1 + 5 / np.sqrt(whitened.shape[1])) * covariances
    return (
        np.append((1 - _TWIN_WEIGHT) * weights, _TWIN_WEIGHT * weights),
        np.tile(means, (2, 1)),
        np.vstack([covariances, wider]),
    )


def _log_total(logs: Array) -> Array:
    top = logs.max(axis=0)
    return top + np.log(np.exp(logs - top).sum(axis=0))


class Tally(NamedTuple):
    tried: int = 0  # local steps
    taken: int = 0
    impossible: int = 0  # proposals at which the log density is NaN

    def tuned(self, step: float) -> float:
        """A step length nearer to the one at which 40% of local steps are accepted."""
        return float(min(1.0, step * np.clip(2.5 * self.taken / max(self.tried, 1), 0.25, 2.0)))


class MixtureMove(Move):
    """A preconditioned Crank-Nicolson step (Cotter et al. 2013) in one component, or a fresh draw.

    Both leave the mixture invariant, so a proposal is accepted by the ratio of posterior to mixture.
    Directions in which the posterior is Gaussian then cost nothing, however many there are.
    """

    def __init__(self, mixture: Mixture, step: float, rng: np.random.Generator) -> None:
        self.mixture, self.step, self.rng = mixture, step, rng
        self.tally = Tally()

    def propose(self, model: Any, state: State) -> tuple[State, Mask]:
        mixture, rng, count, few = self.mixture, self.rng, len(state.coords), self.mixture.means.shape[1]
        w = mixture.whiten(state.coords)
        standard, densities = mixture.densities(w)
        before, jump = _log_total(densities), rng.random(count) < JUMPS
        shares = np.where(jump, mixture.weights[:, None], np.exp(densities - before))
        component = np.sum(np.cumsum(shares[:-1], axis=0) < rng.random(count), axis=0)
        step = np.where(jump, 1.0, np.minimum(1.0, self.step * rng.lognormal(0.0, 0.7, count)))[:, None]

        w[:, :few] = standard[component, :, np.arange(count)]
        w = np.sqrt(1 - step**2) * w + step * rng.standard_normal(w.shape)
        w[:, :few] = mixture.means[component] + np.einsum("nij,nj->ni", mixture.roots[component], w[:, :few])
        proposed = mixture.centre + w @ mixture.factor.T
        log_prob, after = model.log_prob_fn(proposed), _log_total(mixture.densities(w)[1])
        accepted = -rng.standard_exponential(count) < (log_prob - after) - (state.log_prob - before)
        counts = map(np.count_nonzero, (~jump, accepted & ~jump, np.isnan(log_prob)))
        self.tally = Tally(*(old + int(new) for old, new in zip(self.tally, counts, strict=True)))
        return self.update(state, State(proposed, log_prob=log_prob), accepted), accepted
