"""New draws from a proposal that is fitted to a finished fit, at a small part of the cost of sampling again."""

from dataclasses import asdict, replace

import numpy as np

from eor_gp.base.arrays import evenly_spaced
from eor_gp.base.errors import InputError
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import SERIAL, Parallel

from .fit import Fit, as_fit, posterior_target
from .posterior import BATCH, Posterior
from .sampling.conditioning import Conditioned
from .sampling.draws import draw_all
from .sampling.proposal import Proposal, TrainingSet, fit_proposal
from .sampling.sampler import Samples
from .sampling.workers import Workers

_TRAINING = 6000  # points, at most


def fitted_proposal(conditioned: Conditioned, fit: Fit, rows: slice, rng: np.random.Generator) -> Proposal:
    """A proposal in the variables of `conditioned`, fitted to some `rows` of a fit."""
    weights = fit.weights[rows]
    chosen, repeats = np.unique(evenly_spaced(weights, min(_TRAINING, len(weights))), return_counts=True)
    batches = np.array_split(fit.points[rows][chosen], -(-len(chosen) // BATCH))
    variables = np.vstack([conditioned.variables(batch) for batch in batches])
    effective = min(fit.ess * weights.sum() / fit.weights.sum(), len(chosen))
    training = TrainingSet(variables, repeats / repeats.sum(), effective)
    return fit_proposal(training, posterior_target(conditioned), rng)


@batch_arithmetic()
def more_draws(
    fit: Fit, count: int, seed: int = 0, *, posterior: Posterior | None = None, parallel: Parallel = SERIAL
) -> Fit:
    """Importance samples from a heavy-tailed proposal that is fitted to a fit's samples.

    Args:
        fit: It may have been read from a folder.
        count: How many times to evaluate the posterior.
        seed: Of the random numbers.
        posterior: Another one to weigh the draws to, with the same varied parameters. By default the fit's.
        parallel: Where the work is done.

    Returns:
        A fit with `ln_integral`, whose `best` is only its best sample. No test of convergence is made:
        `converged` is that of `fit`, and `ess` says how well the proposal suits the posterior.

    Raises:
        InputError: If no draw is possible.
    """
    conditioned = Conditioned(posterior or fit.posterior)
    rng = np.random.default_rng(seed)
    proposal = fitted_proposal(conditioned, fit, slice(None), rng)
    workers = Workers(posterior_target(conditioned), parallel)
    [draws], cost = draw_all(workers, [proposal], count, rng)
    if not len(draws.points):
        raise InputError(f"None of {count} points around the fit is possible.")
    weights = draws.weights * len(draws.weights)
    samples = Samples(draws.values, weights, draws.effective, fit.diagnosis, draws.ln_integral, cost)
    return replace(as_fit(conditioned.posterior, samples), notes={"seed": seed, **asdict(cost)})
