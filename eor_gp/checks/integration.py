"""The Bayesian evidence, by nautilus, and again by bridge sampling from the chain.

Nested sampling from the prior would spend nearly all its time on the dozens of GP coefficients. So nautilus
is given a Gaussian mixture fitted to the chain as its prior, and posterior over mixture as its likelihood,
which leaves the integral as it is. It explores only the parameters in which the mixture is not one Gaussian.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.inference.fit import Fit
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.sampling.conditioning import Conditioned
from eor_gp.inference.sampling.mixture import Mixture

_SAMPLES = 8000  # of the chain for the mixture, as many again for the bridge
_BATCH = 4000
_EFFECTIVE = 3000  # samples at which nautilus stops
_MAX_CALLS = 300_000


@dataclass(frozen=True)
class Evidence:
    """The mean over the prior of exp(-chi^2 / 2), so only runs on the same data can be compared."""

    ln_z: float  # by nautilus
    error: float
    bridge: float  # ln Z by bridge sampling
    bridge_error: float

    @property
    def consistent(self) -> bool:
        return abs(self.ln_z - self.bridge) < max(0.1, 3 * float(np.hypot(self.error, self.bridge_error)))

    def over(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.ln_z - other.ln_z,
            float(np.hypot(self.error, other.error)),
            self.bridge - other.bridge,
            float(np.hypot(self.bridge_error, other.bridge_error)),
        )


@dataclass(frozen=True, eq=False)
class _Reference:
    """A normalised mixture in the sampler's free coordinates, set against the posterior."""

    target: Conditioned
    mixture: Mixture
    rng: np.random.Generator

    @property
    def dimensions(self) -> int:
        return 1 + self.mixture.means.shape[1]

    def from_cube(self, unit: Array) -> Array:
        """The first coordinate picks a component, and the others a point in it.

        The Gaussian directions are drawn at random, which keeps an importance sum unbiased.
        """
        mixture, normal = self.mixture, ndtri(np.clip(unit[:, 1:], 1e-16, 1 - 1e-16))
        component = np.searchsorted(np.cumsum(mixture.weights)[:-1], unit[:, 0])
        few = mixture.means[component] + np.einsum("nij,nj->ni", mixture.roots[component], normal)
        rest = self.rng.standard_normal((len(unit), len(mixture.centre) - few.shape[1]))
        return mixture.centre + np.hstack([few, rest]) @ mixture.factor.T

    def ln_ratio(self, free: Array) -> Array:
        """Posterior over mixture, with the constants that the sampler has no need of."""
        box, mixture = self.target.box, self.mixture
        (variables, ln_jacobian), widths = box.physical(free), box.upper - box.lower
        constants = np.log(np.where(np.isfinite(widths), widths, np.sqrt(2 * np.pi))).sum()
        constants += np.linalg.slogdet(mixture.factor)[1]
        ln_mixture = np.logaddexp.reduce(mixture.densities(mixture.whiten(free))[1])
        return self.target(variables) + ln_jacobian + constants - ln_mixture


def _nested(reference: _Reference, seed: int) -> tuple[float, float]:
    from nautilus import Sampler

    settings = {"n_live": 1000, "n_batch": _BATCH, "n_networks": 0, "vectorized": True, "seed": seed}
    sampler = Sampler(reference.from_cube, reference.ln_ratio, reference.dimensions, **settings)
    # The ratio is nearly flat, so there is little to explore. Only later draws count, as they are unbiased.
    sampler.run(f_live=0.5, n_eff=_EFFECTIVE, n_like_max=_MAX_CALLS, discard_exploration=True)
    return float(sampler.log_z), float(sampler.n_eff**-0.5)


def _bridged(reference: _Reference, chain: Array, effective: float) -> tuple[float, float]:
    """Meng & Wong's (1996) estimate. Unlike nautilus's, it allows for tails that the mixture lacks."""
    cubes = reference.rng.random((5, _BATCH, reference.dimensions))
    drawn = np.concatenate([reference.ln_ratio(reference.from_cube(cube)) for cube in cubes])
    sampled = np.concatenate([reference.ln_ratio(part) for part in np.array_split(chain, 4)])
    ln_z = brentq(
        lambda ln_z: expit(drawn - ln_z).mean() - expit(ln_z - sampled).mean(),
        sampled.min() - 50,
        sampled.max() + 50,
    )
    sides = ((expit(drawn - ln_z), len(drawn)), (expit(ln_z - sampled), effective))
    return ln_z, float(np.sqrt(sum(terms.var() / terms.mean() ** 2 / count for terms, count in sides)))


def evidence(fit: Fit, seed: int = 0) -> Evidence:
    rng, target = np.random.default_rng(seed), Conditioned(fit.posterior)
    with threadpool_limits(1), np.errstate(all="ignore"):
        with fit.posterior.run.located():
            ln_volume = RunPrior(fit.posterior).ln_volume(rng)
        parts = np.array_split(fit.draws(2 * _SAMPLES), 32)
        first, second = np.array_split(target.box.free(np.vstack([*map(target.variables, parts)])), 2)
        effective = min(fit.ess / 2, len(second))
        reference = _Reference(target, Mixture.fit(first, target.linear, effective, seed), rng)
        (nested, error), (bridge, bridge_error) = (
            _nested(reference, seed),
            _bridged(reference, second, effective),
        )
    return Evidence(nested - ln_volume, error, bridge - ln_volume, bridge_error)
