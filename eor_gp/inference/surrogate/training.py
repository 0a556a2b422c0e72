"""Finding where a posterior lies, and training the surrogate for CLASS there."""

from collections.abc import Callable

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.inference.posterior import Posterior
from eor_gp.theory.surrogate.surrogate import Surrogate
from eor_gp.theory.surrogate.training import covering, is_central, new_surrogate, rescaled

from .accuracy import efficiency
from .region import share_at_edge, starting_inside, surrogate_of, theory_points

LogDensity = Callable[[Array], Array]

_TEMPERATURE = 2.0  # of the pilot samples, which therefore reach past any that the run will keep
_MAX_PILOTS = 10
_PILOT_SAMPLES = 3000
_MIN_EFFICIENCY = 0.3  # of a pilot when it is reweighted to the surrogate that was trained on it
_MAX_PILOT_AT_EDGE = 0.01


@batch_arithmetic()
def stepped_surrogate(
    posterior: Posterior, centre: Array, parallel: Parallel = SERIAL, *, quick: bool = True
) -> Surrogate:
    """A surrogate that holds one of the run's steps from `centre`, each way along each parameter.

    Args:
        posterior: Gives the theory, the steps and the bounds.
        centre: (posterior.names,).
        parallel: Where CLASS runs.
        quick: As for `new_surrogate`.
    """
    box = posterior.box
    steps = np.vstack([np.diag(box.step), -np.diag(box.step)])
    star = theory_points(posterior, np.clip(centre + steps, box.lower, box.upper))
    spread = 1.5 / np.sqrt(len(centre))  # a step then counts as 1.5 units, so that both sides get a run
    with posterior.run.located():
        origin = theory_points(posterior, centre)[0]
        surrogate = new_surrogate(posterior.theory, origin, star, parallel, spread=spread, quick=quick)
        return covering(surrogate, posterior.theory, star, parallel)


@batch_arithmetic()
def on_trained_surrogate(
    posterior: Posterior, parallel: Parallel = SERIAL, confine: LogDensity | None = None
) -> Posterior:
    """The posterior on a surrogate that holds wherever it has weight, and some way beyond.

    A pilot sample of the tempered posterior is drawn on the rough surrogate, which is then trained at
    those points. That is repeated until the training no longer moves the pilot. Pilots have a seed of
    their own, so that runs with different seeds share their training in the cache.

    Args:
        posterior: If it is on a surrogate already, training goes on from that one.
        parallel: Where CLASS and the pilots run.
        confine: A log density of (samples, names) points, to be added to the posterior's.

    Returns:
        A posterior that is ready to be sampled, with the starting values that `starting_inside` gives.
    """
    from eor_gp.inference.sampling.tempered import tempered_draws  # slow to import; Fisher does without

    theory = posterior.theory
    surrogate = surrogate_of(posterior) or stepped_surrogate(posterior, posterior.box.start, parallel)
    guide = posterior.with_solver(surrogate.rough())
    with posterior.run.located():
        for pilots_left in reversed(range(_MAX_PILOTS)):
            pilot = tempered_draws(guide, _TEMPERATURE, _PILOT_SAMPLES, parallel, confine=confine)
            ln_density = _tempered(guide, confine, pilot)
            points = theory_points(posterior, pilot)
            surrogate = rescaled(surrogate, theory, points, spread=np.sqrt(_TEMPERATURE))
            if pilots_left and not is_central(surrogate, theory, points):
                surrogate = stepped_surrogate(posterior, pilot[np.argmax(ln_density)], parallel)
            else:
                surrogate = covering(surrogate, theory, points, parallel)
                ln_weights = _tempered(posterior.with_solver(surrogate), confine, pilot) - ln_density
                was_cut_off = share_at_edge(guide, pilot) > _MAX_PILOT_AT_EDGE
                if efficiency(ln_weights) > _MIN_EFFICIENCY and not was_cut_off:
                    break
            guide = starting_inside(posterior.with_solver(surrogate.rough()), pilot)
    return starting_inside(posterior.with_solver(surrogate), pilot)


def _tempered(posterior: Posterior, confine: LogDensity | None, points: Array) -> Array:
    return (posterior(points) + (confine(points) if confine else 0.0)) / _TEMPERATURE
