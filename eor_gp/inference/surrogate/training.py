"""Finding where a posterior lies, and training the surrogate for CLASS there."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.inference.posterior import Posterior
from eor_gp.theory.surrogate.surrogate import Surrogate

_TEMPERATURE = 2.0  # of the pilot samples, which therefore reach past any that the run will keep
_PILOTS = 8
_PILOT_SAMPLES = 3000


def for_theory(posterior: Posterior, points: Array) -> Array:
    """`points` without their nuisance parameters."""
    return posterior.predict(points)[0].points


def needs_surrogate(posterior: Posterior) -> bool:
    """Whether CLASS would have to run for every point."""
    theory = posterior.theory
    return theory.uses_class and bool(theory.request.beyond_background or theory.varied_cosmology)


def efficiency(ln_weights: Array) -> float:
    """The share of the samples that importance weights leave effective. NaN weighs nothing."""
    weights = np.exp(np.nan_to_num(ln_weights - np.nanmax(ln_weights), nan=-np.inf))
    return float(weights.sum() ** 2 / (len(weights) * np.sum(weights**2)))


def stepped_surrogate(posterior: Posterior, centre: Array, parallel: Parallel) -> Surrogate:
    """A surrogate that holds one step from `centre` along each parameter."""
    box, size = posterior.box, len(centre)
    star = np.clip(centre + np.vstack([np.eye(size), -np.eye(size)]) * box.step, box.lower, box.upper)
    with np.errstate(all="ignore"), posterior.run.located():
        surrogate = Surrogate(posterior.theory, for_theory(posterior, centre), parallel)
        surrogate.extrapolates = True
        surrogate.focus(for_theory(posterior, star), 1.5 / np.sqrt(size))  # so that both sides get a run
        surrogate.cover(for_theory(posterior, star))
    return surrogate


def train(
    posterior: Posterior,
    parallel: Parallel = SERIAL,
    confine: Callable[[Array], Array] | None = None,
) -> Surrogate:
    """A surrogate that holds around it. `confine` adds a log density to the pilot's.

    Pilot samples have a seed of their own, so that runs with different seeds share the cache.
    """
    from eor_gp.inference.sampling.tempered import tempered_draws  # slow to import; Fisher does without

    def tempered(points: Array) -> Array:
        return (posterior(points) + (confine(points) if confine else 0.0)) / _TEMPERATURE

    with threadpool_limits(1), np.errstate(all="ignore"), posterior.run.located():
        surrogate = stepped_surrogate(posterior, posterior.box.start, parallel)
        posterior = posterior.with_solver(surrogate)
        for remaining in reversed(range(_PILOTS)):
            pilot = tempered_draws(posterior, _TEMPERATURE, _PILOT_SAMPLES, parallel, confine=confine)
            before, points = tempered(pilot), for_theory(posterior, pilot)
            surrogate.focus(points, np.sqrt(_TEMPERATURE))
            if remaining and not surrogate.is_central(points):
                surrogate = stepped_surrogate(posterior, pilot[np.argmax(before)], parallel)
                posterior = posterior.with_solver(surrogate)
                continue
            surrogate.cover(points)
            if efficiency(tempered(pilot) - before) > 0.3:
                break
    return surrogate
