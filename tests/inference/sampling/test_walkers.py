import numpy as np
from scipy import stats

from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.sampling.proposal import TrainingSet, fit_proposal
from eor_gp.inference.sampling.target import Target
from eor_gp.inference.sampling.walkers import Chains

from support.known_targets import box


def test_moves_and_probes_keep_the_target_under_a_proposal_that_is_fitted_to_another():
    rng = np.random.default_rng(0)
    truth = stats.beta([2, 1], [5, 3])
    target = Target.of(lambda x: truth.logpdf(x).sum(axis=1), box([0.5, 0.5], 0.3, 0.0, 1.0))
    training = TrainingSet(rng.beta(1.5, 2, (500, 2)), np.full(500, 1 / 500), 500)
    start = truth.rvs(size=(4000, 2), random_state=rng)
    with batch_arithmetic():
        proposal = fit_proposal(training, target, rng)
        for advance in (
            lambda chains, goal: chains.move(goal, 1.0, rng),
            lambda chains, goal: chains.probe(goal, rng),
        ):
            chains = Chains(target, proposal, proposal.locate(start), target.evaluate(start)[0])
            for _ in range(12):
                advance(chains, lambda ln_density, located: ln_density)
            assert np.mean(np.any(chains.here.points != start, axis=1)) > 0.9
            assert stats.kstest(truth.cdf(chains.here.points), "uniform").pvalue.min() > 1e-3
