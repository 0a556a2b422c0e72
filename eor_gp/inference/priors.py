"""A run's prior as a normalised distribution that can be drawn from."""

import numpy as np
from scipy.special import logsumexp, ndtr
from scipy.stats import truncnorm

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.likelihoods.prior import Prior

from .posterior import BATCH, Posterior

_DRAWS = 100_000  # normalise a cut that keeps 90% to 0.001


class RunPrior:
    """Independent flat and Gaussian priors inside the bounds, times the rest of eor_prior.

    The rest is whatever ties parameters together: uv_b >= uv_a, and Gaussians on derived parameters.
    """

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self._prior = posterior, posterior.likelihoods.get(Prior.name)
        known = self._prior.gaussians if isinstance(self._prior, Prior) else {}
        self.gaussians = {name: known[name] for name in posterior.names if name in known}
        self._normal = np.array([name in known for name in posterior.names], dtype=bool)
        self._mean, self._sd = np.array([*self.gaussians.values()]).reshape(-1, 2).T
        box = posterior.box
        self._lower, self._upper = box.lower[~self._normal], box.upper[~self._normal]
        self._edges = [(bound[self._normal] - self._mean) / self._sd for bound in (box.lower, box.upper)]
        for p in posterior.run.varied:
            if p.name not in known and not np.isfinite(p.upper - p.lower):
                raise InputError(
                    f"{p.name!r} has a flat prior without two bounds, which cannot be normalised. "
                    "Give it a min and a max.",
                    name=p.name,
                )

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """From the independent priors. `ln_rest` weights the draws."""
        points = np.empty((count, len(self._normal)))
        points[:, ~self._normal] = rng.uniform(self._lower, self._upper, (count, len(self._lower)))
        pulls = rng.standard_normal((count, len(self._mean)))
        for column in np.flatnonzero(np.isfinite(self._edges).any(axis=0)):
            pulls[:, column] = truncnorm.rvs(*np.array(self._edges)[:, column], size=count, random_state=rng)
        points[:, self._normal] = self._mean + self._sd * pulls
        return points

    def ln_rest(self, points: Array) -> Array:
        if self._prior is None:
            return np.zeros(len(points))
        batches = np.array_split(points, -(-len(points) // (4 * BATCH)))
        with np.errstate(all="ignore"):
            whole = [
                np.broadcast_to(self._prior.loglike(*self.posterior.predict(batch)), len(batch))
                for batch in batches
            ]
        independent = -0.5 * np.sum(((points[:, self._normal] - self._mean) / self._sd) ** 2, axis=1)
        return np.nan_to_num(np.concatenate(whole) - independent, nan=-np.inf, neginf=-np.inf)

    def ln_volume(self, rng: np.random.Generator) -> float:
        """The log of the integral of eor_prior within the bounds."""
        mass = np.sqrt(2 * np.pi) * self._sd * (ndtr(self._edges[1]) - ndtr(self._edges[0]))
        rest = logsumexp(self.ln_rest(self.draw(_DRAWS, rng))) - np.log(_DRAWS)
        return float(np.log(self._upper - self._lower).sum() + np.log(mass).sum() + rest)
