"""The posterior of tau in closed form: a sum of a few Gaussians, which follows its skew and its tails."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from eor_gp.base.arrays import Array

from .fit import quantiles
from .tau import TauSamples

_MAX_TERMS = 6
_QUANTILES = 4000


@dataclass(frozen=True)
class TauLikelihood:
    terms: tuple[tuple[float, float, float], ...]  # share, mean and standard deviation
    mismatch: float  # the largest difference from the chain's cumulative probability

    @classmethod
    def fit(cls, samples: TauSamples) -> Self:
        """Terms are added while they fit more than the chain's noise, by the Bayesian information criterion."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        tau = quantiles(samples.values, samples.weights, levels)
        centre, width = tau.mean(), tau.std()
        standard, scores, fits = (tau[:, None] - centre) / width, [-np.inf], []
        for count in range(1, _MAX_TERMS + 1):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                found = GaussianMixture(count, tol=2e-6, max_iter=400, reg_covar=1e-3, random_state=0).fit(
                    standard
                )
            scores.append(2 * samples.ess * found.score(standard) - 3 * count * np.log(samples.ess))
            if scores[-1] < scores[-2]:
                break
            fits.append(found)
        best = fits[-1]
        share, mean, sd = (
            best.weights_,
            centre + width * best.means_[:, 0],
            width * np.sqrt(best.covariances_[:, 0, 0]),
        )
        mismatch = np.abs(ndtr((tau[:, None] - mean) / sd) @ share - levels).max()
        return cls(tuple(zip(share.tolist(), mean.tolist(), sd.tolist(), strict=True)), float(mismatch))

    def expression(self, name: str) -> str:
        """ln L as Python text, in the variable `name` and numpy as np. It is close to 0 at its peak."""
        share, mean, sd = np.array(self.terms).T
        grid = np.linspace(mean.min(), mean.max(), 200)[:, None]
        peak: Array = np.max(np.exp(-0.5 * ((grid - mean) / sd) ** 2) @ (share / sd))
        parts = (
            f"{np.log(height / peak):.4f} - 0.5 * (({name} - {middle:.7f}) / {spread:.5g})**2"
            for height, middle, spread in zip(share / sd, mean, sd, strict=True)
        )
        return f"float(np.logaddexp.reduce([{', '.join(parts)}]))"
