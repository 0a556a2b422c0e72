"""UV luminosity functions: their density down to a limiting magnitude, and fits to binned counts."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, evenly_spaced

M_BRIGHT = -25.0  # where the integrals start
AB_ZERO = 51.595  # L = 10^(-0.4 (M - AB_ZERO)) erg/s/Hz
FORMS = ("schechter", "dpl")
# Flat priors of a fit to bins: M_star, alpha and, for a double power law, beta.
SHAPE_PRIORS = np.array([(-23.0, -18.0), (-3.0, -0.5), (-7.0, -3.0)])

_MAG = 0.4 * np.log(10)
_ONE_SIGMA = (0.158655, 0.5, 0.841345)
_TRIALS = 3000  # points in a round of importance sampling
_DRAWS = 4000  # of a posterior
_MAX_ROUNDS = 60
_MIN_EFFECTIVE_POINTS = 100  # below which the likelihood is tempered
_AMPLITUDE_RANGE = 2.0  # dex on each side of the bins' mean level
_TAILS = 5  # degrees of freedom of the Student proposal


@dataclass(frozen=True, eq=False)
class LuminosityFunction:
    """A Schechter function, or a double power law if `beta` is given.

    Schechter: phi = 0.4 ln(10) phi_star x^(alpha+1) exp(-x), with x = 10^(-0.4 (M - M_star)).
    Double power law: phi = phi_star / (x^-(alpha+1) + x^-(beta+1)).

    The parameters are numbers, or arrays of one shape for a batch of functions.

    Attributes:
        log10_phi_star: log10 of the amplitude, per comoving Mpc^3.
        m_star: The absolute AB magnitude of the knee.
        alpha: The slope at the faint end.
        beta: The slope at the bright end, or None.

    Example:
        >>> round(float(LuminosityFunction(-3.30103, -20.94, -1.87).log10_density(-17)), 2)
        26.1
    """

    log10_phi_star: ArrayLike
    m_star: ArrayLike
    alpha: ArrayLike
    beta: ArrayLike | None = None

    def ln_phi(self, magnitudes: Array) -> Array:
        """ln of the number per magnitude and comoving Mpc^3, with `magnitudes` along a new last axis."""
        amplitude = np.asarray(self.log10_phi_star)[..., None]
        m_star = np.asarray(self.m_star)[..., None]
        alpha = np.asarray(self.alpha)[..., None]
        ln_x = _MAG * (m_star - magnitudes)
        if self.beta is None:
            shape = np.log(_MAG) + (alpha + 1) * ln_x - np.exp(ln_x)
        else:
            shape = (alpha + 1) * ln_x - np.log1p(np.exp((alpha - np.asarray(self.beta)[..., None]) * ln_x))
        return np.log(10) * amplitude + shape

    def log10_density(self, m_trunc: float) -> Array:
        """log10 of rho_UV, in erg/s/Hz/Mpc^3, from galaxies brighter than `m_trunc`."""
        nodes, weights = _quadrature()
        half = (m_trunc - M_BRIGHT) / 2
        magnitudes = M_BRIGHT + half * (nodes + 1)
        light = np.exp(self.ln_phi(magnitudes) - _MAG * (magnitudes - AB_ZERO))
        return np.log10(half * np.einsum("...i,i", light, weights))


@cache
def _quadrature() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(48)


def interval(draws: Array) -> tuple[float, float, float]:
    """The median, and its distances to the ends of the central 68%."""
    low, median, high = np.quantile(draws, _ONE_SIGMA)
    return float(median), float(median - low), float(high - median)


def split_normal_draws(values: Array, err_lo: Array, err_hi: Array) -> Array:
    """Independent, repeatable draws of each value, of shape (values, draws), half on each side of it."""
    from statistics import NormalDist

    quantiles = [NormalDist().inv_cdf((index + 0.5) / _DRAWS) for index in range(_DRAWS)]
    normal = np.random.default_rng(0).permuted(np.tile(quantiles, (len(values), 1)), axis=1)
    return values[:, None] + normal * np.where(normal < 0, err_lo[:, None], err_hi[:, None])


def conversion_error(draws: LuminosityFunction, m_from: float, m_to: float) -> float:
    """The error in dex to add in quadrature to a density that is carried from one truncation to another.

    A steeper faint end raises both the density and the correction. So this is the growth of the density's
    variance among `draws`, which holds that covariance, and at least the scatter of the correction itself.
    """

    def variance(values: Array) -> float:
        _, below, above = interval(values)
        return ((below + above) / 2) ** 2

    before = draws.log10_density(m_from)
    after = draws.log10_density(m_to)
    return float(np.sqrt(max(variance(after) - variance(before), variance(after - before))))


@dataclass(frozen=True, eq=False)
class BinnedFit:
    """The fit of a function to bins.

    Attributes:
        draws: Equally weighted draws from the posterior.
        chi2: The least chi-square that was found.
        parameters: How many parameters were fitted.
    """

    draws: LuminosityFunction
    chi2: float
    parameters: int


def fit_bins(
    magnitudes: Array, centre: Array, sigma_lo: Array, sigma_hi: Array, form: str = "schechter"
) -> BinnedFit:
    """Fit independent bins of phi with two-sided Gaussian errors.

    The posterior is drawn by importance sampling, from a Student distribution that is moved onto it through
    tempered steps. The seed is fixed, so equal bins give equal results.

    Args:
        magnitudes: The centres of the bins, of shape (bins,) like the other arrays.
        centre: The number in each, per magnitude and comoving Mpc^3.
        sigma_lo: Its lower error, infinite for an upper limit.
        sigma_hi: Its upper error.
        form: "schechter" or "dpl".

    Raises:
        ArithmeticError: If the sampling does not settle on the posterior.
    """
    detected = np.isfinite(sigma_lo) & (centre > 0)
    signal = (centre / np.maximum(sigma_lo, sigma_hi))[detected] ** 2
    # The amplitude is log10 phi at the best-measured magnitude, where it hardly depends on the shape.
    pivot = np.average(magnitudes[detected], weights=signal, keepdims=True)
    level = np.average(np.log10(centre[detected]), weights=signal)
    shape_priors = SHAPE_PRIORS if form == "dpl" else SHAPE_PRIORS[:-1]
    low, high = np.vstack([(level - _AMPLITUDE_RANGE, level + _AMPLITUDE_RANGE), shape_priors]).T

    def model(points: Array) -> LuminosityFunction:
        shape = points.T[1:]
        offset = LuminosityFunction(0.0, *shape).ln_phi(pivot)[:, 0] / np.log(10)
        return LuminosityFunction(points[:, 0] - offset, *shape)

    def chi2(points: Array) -> Array:
        excess = np.exp(np.minimum(model(points).ln_phi(magnitudes), 50.0)) - centre
        return np.sum((excess / np.where(excess < 0, sigma_lo, sigma_hi)) ** 2, axis=1)

    rng = np.random.default_rng(0)
    points: Array = rng.uniform(low, high, (_TRIALS, len(low)))
    ln_proposal: Array = np.zeros(_TRIALS)
    settled = 0  # rounds in a row that needed no tempering. The second draws the final points
    for _ in range(_MAX_ROUNDS):
        weights, tempered = _tempered_weights(-chi2(points) / 2, ln_proposal)
        settled = 0 if tempered else settled + 1
        points, ln_proposal = _propose(rng, points, weights, _TRIALS if settled < 2 else 5 * _DRAWS)
        inside = np.all((points > low) & (points < high), axis=1)
        points, ln_proposal = points[inside], ln_proposal[inside]
        if settled == 2:
            break
    else:
        raise ArithmeticError("the fit does not settle")
    misfit = chi2(points)
    chosen = evenly_spaced(_normalised(-misfit / 2 - ln_proposal), _DRAWS)
    return BinnedFit(draws=model(points[chosen]), chi2=float(misfit.min()), parameters=len(low))


def _normalised(ln_weights: Array) -> Array:
    weights = np.exp(ln_weights - ln_weights.max())
    return weights / weights.sum()


def _tempered_weights(ln_like: Array, ln_proposal: Array) -> tuple[Array, bool]:
    """Importance weights, and whether the likelihood had to be flattened to leave enough effective points."""
    for power in 0.5 ** np.arange(100):
        weights = _normalised(power * ln_like - ln_proposal)
        if np.sum(weights**2) < 1 / _MIN_EFFECTIVE_POINTS:
            break
    return weights, bool(power < 1)


def _propose(rng: np.random.Generator, points: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """New points with the weighted mean and spread of the old, and their unnormalised ln density."""
    size = points.shape[1]
    steps = rng.standard_normal((count, size)) / np.sqrt(rng.chisquare(_TAILS, (count, 1)) / _TAILS)
    scale = np.linalg.cholesky(np.cov(points.T, aweights=weights))
    ln_density = -(_TAILS + size) / 2 * np.log1p(np.sum(steps**2, axis=1) / _TAILS)
    return weights @ points + steps @ scale.T, ln_density
