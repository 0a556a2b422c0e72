"""Quick, rough draws from a posterior at a temperature, as a pilot for the surrogate's training."""

from dataclasses import dataclass, replace

from eor_gp.base.arrays import Array, evenly_spaced
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.inference.fit import posterior_target
from eor_gp.inference.posterior import Posterior

from .box import LogDensity
from .conditioning import Conditioned
from .sampler import sample
from .settings import Sampling
from .target import Target
from .weights import clipped

_STEPS = 110  # about 30,000 evaluations


@dataclass(frozen=True, eq=False)
class _Tempered:
    """A power of a posterior, in the sampler's variables."""

    conditioned: Conditioned
    temperature: float
    confine: LogDensity | None

    def __call__(self, variables: Array) -> Array:
        points, ln_jacobian = self.conditioned.points(variables)
        ln_posterior = self.conditioned.posterior(points)
        if self.confine:
            ln_posterior = ln_posterior + self.confine(points)
        return ln_posterior / self.temperature + ln_jacobian


@batch_arithmetic()
def tempered_draws(
    posterior: Posterior,
    temperature: float,
    count: int,
    parallel: Parallel = SERIAL,
    *,
    confine: LogDensity | None = None,
    seed: int = 0,
) -> Array:
    """Points that roughly follow the posterior to the power 1 / `temperature`. They need not have converged.

    Args:
        posterior: On a surrogate, if CLASS is in its loop. Its prior is searched as in a fit.
        temperature: 1 or more.
        count: The most points to return.
        parallel: Where the walkers move.
        confine: A log density that is added to the posterior's.
        seed: Of the random numbers.

    Returns:
        (samples, varied) points of equal weight.
    """
    conditioned = Conditioned(posterior)
    density = _Tempered(conditioned, temperature, confine)
    target = replace(
        Target.of(density, conditioned.box),
        search_box=posterior_target(conditioned).search_box,
        linear=conditioned.linear,
        guides=conditioned.guides,
        on_surrogate=True,
    )
    samples = sample(target, Sampling(seed=seed, ess=1, max_steps=_STEPS), parallel)
    rows = evenly_spaced(clipped(samples.weights), min(count, len(samples.weights)))
    return conditioned.points(samples.values[rows])[0]
