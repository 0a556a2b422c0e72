"""How often the 68% and 95% intervals of tau hold the truth, over data sets simulated from a model's prior.

python benchmarks/tau_coverage.py MODEL [SETS] [WORKERS]
"""

import sys

import numpy as np
from scipy.stats import binom, kstest

from eor_gp import Posterior
from eor_gp.base.parallel import open_parallel
from eor_gp.inference.fit import fit
from eor_gp.inference.reconstruction import model_run
from eor_gp.inference.sampling.settings import Sampling

# The redshifts and errors of real data. Row 6 of qhii_modern is a limit, which has no sampling distribution.
DATA = {
    "gp": {
        "eor_uv": {"dataset": "uv17_a"},
        "eor_qhii": {"dataset": "qhii_modern", "drop": [6]},
        "eor_tau": {},
    },
    "evolving": {"eor_uv": {"dataset": "uv_modern"}, "eor_qhii": {"dataset": "qhii_modern", "drop": [6]}},
}


def rank(model, seed):
    """The posterior probability below the true tau, for one simulated data set."""
    rng, posterior = np.random.default_rng([1, seed]), Posterior(model_run(model, DATA[model], {}))
    flat = np.isfinite(posterior.box.lower)
    while True:
        truth = rng.normal(size=len(flat))
        truth[flat] = rng.uniform(posterior.box.lower[flat], posterior.box.upper[flat])
        if np.isfinite(posterior(truth)[0]):
            break
    prediction, nuisance = posterior.predict(truth)
    for name in DATA[model]:
        posterior = posterior.with_likelihood(posterior.likelihoods[name].mocked(prediction, nuisance, rng))
    result = fit(posterior, Sampling(seed=seed, ess=200))
    return np.average(result.samples["tau_reio"] < prediction.history.tau_reio[0], weights=result.weights)


def main(model, sets=200, workers=None):
    with open_parallel(workers and int(workers)) as parallel:
        ranks = np.array(parallel.map(rank, [(model, seed) for seed in range(int(sets))], label="Data sets"))
    for level in (0.6827, 0.95):
        low, high = binom.interval(0.95, len(ranks), level)
        covered = np.sum(np.abs(ranks - 0.5) < level / 2)
        print(
            f"{model}, {level:.0%} interval: {covered} of {len(ranks)} (95% of trials give {low:.0f} to {high:.0f})"
        )
    print(f"Kolmogorov-Smirnov test of uniform ranks: p = {kstest(ranks, 'uniform').pvalue:.2f}")
    print("Ranks by decile:", np.histogram(ranks, 10, (0, 1))[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
