"""The posterior of tau in closed form.

It is a sum of Gaussians in y = arcsinh((tau - centre) / scale). One term is Johnson's S_U distribution, which
has a skew and tails of any weight down to a Gaussian's. More are added if the chain calls for them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from eor_gp.base.arrays import Array
from eor_gp.inference.fit import quantiles
from eor_gp.inference.sampling.mixture import fit_gaussians

from .tau import Statistics, TauSamples

_MAX_TERMS = 6
_QUANTILES = 4000
_CLOSE = 0.015  # in cumulative probability: about the noise of a chain


def _stretch(tau: Array) -> tuple[float, float]:
    """The centre and scale that make y most nearly Gaussian, by maximum likelihood."""
    standard = (tau - tau.mean()) / tau.std()

    def cost(trial: Array) -> float:
        x = (standard - trial[0]) / np.exp(trial[1])
        return np.log(np.arcsinh(x).std()) + 0.5 * np.log1p(x**2).mean() + trial[1]

    shift, ln_scale = minimize(cost, [0.0, 0.5], method="Nelder-Mead", bounds=[(-10, 10), (-2, 3)]).x
    return round(float(tau.mean() + shift * tau.std()), 8), float(f"{np.exp(ln_scale) * tau.std():.4g}")


def _gaussians(y: Array, count: int) -> tuple[Array, Array, Array]:
    shares, means, variances = fit_gaussians(
        y[:, None] / y.std(), count, tol=1e-5, max_iter=300, random_state=0
    )
    return shares, y.std() * means[:, 0], y.std() * np.sqrt(variances[:, 0, 0])


@dataclass(frozen=True, eq=False)
class TauLikelihood:
    centre: float
    scale: float
    ln_heights: Array
    means: Array
    sds: Array
    mismatch: float  # the largest difference from the chain's cumulative probability
    statistics: Statistics
    span: tuple[float, float]

    @classmethod
    def fit(cls, samples: TauSamples) -> Self:
        levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        centre, scale = _stretch(tau := quantiles(samples.values, samples.weights, levels))
        y = np.arcsinh((tau - centre) / scale)
        for count in range(1, _MAX_TERMS + 1):
            shares, means, sds = _gaussians(y, count)
            pulls = (y[:, None] - means) / sds
            if (mismatch := float(np.abs(ndtr(pulls) @ shares - levels).max())) < _CLOSE:
                break
        peak = np.max(np.exp(-0.5 * pulls**2) @ (shares / sds) / np.cosh(y))
        low, high = quantiles(samples.values, samples.weights, [0.001, 0.999])
        return cls(
            centre, scale, np.log(shares / sds / peak), means, sds, mismatch, samples.statistics, (low, high)
        )

    def expression(self) -> str:
        """ln L as Python text, in the variable tau and with numpy as np. It is 0 at its peak."""
        x = f"(tau {-self.centre:+}) / {self.scale}"
        terms = [
            f"{ln_height:.4f} - 0.5 * ((np.arcsinh({x}) {-mean:+.7g}) / {sd:.5g})**2"
            for ln_height, mean, sd in zip(self.ln_heights, self.means, self.sds, strict=True)
        ]
        total = terms[0] if len(terms) == 1 else f"np.logaddexp.reduce([{', '.join(terms)}])"
        return f"float({total} - 0.5 * np.log1p(({x})**2))"
