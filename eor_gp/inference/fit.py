"""The built-in engine, from a posterior to its samples and summary."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, evenly_spaced
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.base.parameters import Interest
from eor_gp.inference.sampling.settings import DEFAULT_SAMPLING, Sampling

from .posterior import Posterior
from .sampling.conditioning import Conditioned
from .sampling.convergence import autocorrelation_times
from .sampling.optimize import maximize
from .sampling.sampler import sample
from .surrogate.training import needs_surrogate, walker_groups
from .validation import require_varied

QUANTILES = {"median": 0.5, "lo68": 0.15865, "hi68": 0.84135, "lo95": 0.025, "hi95": 0.975}


def quantiles(values: Array, weights: Array, levels: ArrayLike) -> Array:
    """Along the first axis of `values`."""
    return np.quantile(values, np.asarray(levels), axis=0, weights=weights, method="inverted_cdf")


def statistics(values: Array, weights: Array) -> dict[str, float]:
    mean = np.average(values, weights=weights)
    spread = {"mean": mean, "sd": np.sqrt(np.average((values - mean) ** 2, weights=weights))}
    limits = dict(zip(QUANTILES, quantiles(values, weights, list(QUANTILES.values())), strict=True))
    return {name: float(value) for name, value in (spread | limits).items()}


@dataclass(frozen=True, eq=False)
class Fit:
    """Weighted samples of a posterior, walker after walker."""

    posterior: Posterior
    samples: Mapping[str, Array]  # varied, then derived
    weights: Array
    loglikes: Mapping[str, Array]  # of each likelihood
    best: Array  # the varied parameters at the highest posterior density
    converged: bool
    ess: float  # the smallest over parameters
    notes: Mapping[str, Any] = field(default_factory=dict)  # further entries of the summary

    @property
    def points(self) -> Array:
        return np.column_stack([self.samples[name] for name in self.posterior.names])

    @property
    def main_parameters(self) -> list[str]:
        return [name for name in self.samples if self.posterior.interest(name) > Interest.NONE]

    def draws(self, count: int) -> Array:
        """Points of equal weight, spread evenly through the chain."""
        return self.points[evenly_spaced(self.weights, min(count, len(self.weights)))]

    def summary(self) -> dict[str, Any]:
        posterior, data = self.posterior, self.posterior.data_likelihoods
        at_best = {
            name: value[0] for name, value in posterior.evaluate(self.best, posterior.run.derived).items()
        }
        return {
            "converged": self.converged,
            "ess": self.ess,
            "chi2": {name: data[name].chi2_from(at_best[name]) for name in data},
            "chi2_mean": {
                name: np.average(data[name].chi2_from(self.loglikes[name]), weights=self.weights)
                for name in data
            },
            "parameters": {name: statistics(values, self.weights) for name, values in self.samples.items()},
            "best_fit": dict(zip(posterior.names, self.best, strict=True))
            | {name: at_best[name] for name in posterior.run.derived},
            "fixed": {**posterior.theory.fixed},
            "model": posterior.theory.model.name if posterior.theory.model else None,
            "likelihoods": posterior.run.likelihoods,
            "data": {name: asdict(posterior.likelihoods[name].source) for name in data},
            "mocks": posterior.mocks,
            "main_parameters": self.main_parameters,
            "remarks": [
                *(remark for name in data for remark in posterior.likelihoods[name].source.remarks),
                *(f"{name} fits a mock; summary.json has its parameter values." for name in posterior.mocks),
            ],
            **self.notes,
        }


def _described(target: Conditioned, chain: Array) -> Fit:
    """A chain in the sampler's variables as a Fit, so far with its best sample as the best fit."""
    posterior, (steps, walkers, _) = target.posterior, chain.shape
    points = np.vstack([target.points(walker)[0] for walker in chain.swapaxes(0, 1)])
    results = posterior.evaluate(points, posterior.run.derived)
    loglikes = {name: results.pop(name) for name in posterior.likelihoods}
    samples = dict(zip(posterior.names, points.T, strict=True)) | results
    times = autocorrelation_times(
        np.column_stack([*samples.values()]).reshape(walkers, steps, -1).swapaxes(0, 1)
    )
    best = points[np.argmax(np.sum([*loglikes.values()], axis=0))]
    return Fit(
        posterior, samples, np.ones(len(points)), loglikes, best, False, float(len(points) / times.max())
    )


def fit(
    posterior: Posterior,
    sampling: Sampling = DEFAULT_SAMPLING,
    *,
    checkpoint: Path | None = None,
    parallel: Parallel = SERIAL,
) -> Fit:
    candidates: list[Fit] = []

    def enough(chain: Array) -> bool:
        """The derived parameters too must have their effective samples."""
        candidates[:] = [_described(target, chain)]
        return candidates[0].ess >= sampling.ess

    with posterior.run.located():
        require_varied(posterior)
        target = Conditioned(posterior)
        limits: dict[str, Any] = {
            "ess": sampling.ess,
            "max_steps": sampling.max_steps,
            "checkpoint": checkpoint,
        }
        limits |= {
            "groups": walker_groups(posterior),
            "cores": parallel.local_cores,
            "approximate": needs_surrogate(posterior),
        }
        chain = sample(
            partial(target, impossible=np.nan),
            target.box,
            seed=sampling.seed,
            linear=target.linear,
            enough=enough,
            **limits,
        )
        found = candidates[0] if chain.converged else _described(target, chain.points)
    notes = {"seed": sampling.seed, "evaluations": chain.evaluations, "rejected": chain.rejected}
    best = maximize(posterior, posterior.box, found.points, found.best)
    return replace(found, best=best, converged=chain.converged, notes=notes)
