"""How often the 68% and 95% intervals of tau hold the truth, over data sets simulated from a model's prior.

    python benchmarks/tau_coverage.py MODEL FOLDER [SETS] [WORKERS]

The data have the redshifts and errors of the default sets. FOLDER keeps each result, so the script can be stopped and
run again. Most of the prior ionizes far too early or too late to be measured, so a data set is kept only if it shows
Q > 0.5 at its lowest redshift and Q < 0.5 at its highest. That cut is on the noisy data and not on the truth, and
so leaves the coverage of a right posterior as it is.
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.stats import binom, kstest

from eor_gp import Posterior
from eor_gp.base.parallel import open_parallel
from eor_gp.datasets.qhii import load_qhii
from eor_gp.inference.fit import fit
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.reconstruction import DEFAULT_QHII, Choices, reconstruction_run
from eor_gp.inference.sampling.settings import Sampling

ESS = 200
LEVELS = (0.6827, 0.95)


def posterior_without_limits(model):
    """The model's default posterior, less the rows that are limits, which have no sampling distribution."""
    limits = np.flatnonzero(load_qhii(DEFAULT_QHII).kind != "measurement").tolist()
    return Posterior(reconstruction_run(Choices(model=model)).with_options("eor_qhii", drop=limits))


def simulated(posterior, rng):
    """The posterior of one simulated data set, and its true tau."""
    prior = RunPrior(posterior)
    while True:
        truth = prior.draw(1, rng)
        if not np.isfinite(posterior(truth)[0]):  # the joint priors of the shipped models are plain cuts
            continue
        prediction, nuisance = posterior.predict(truth)
        mocks = {
            name: likelihood.mocked(prediction, nuisance, rng)
            for name, likelihood in posterior.data_likelihoods.items()
        }
        fractions = mocks["eor_qhii"].data
        if fractions.value[fractions.z.argmin()] > 0.5 > fractions.value[fractions.z.argmax()]:
            break
    for mock in mocks.values():
        posterior = posterior.with_likelihood(mock)
    return posterior, prediction.history.tau_reio[0]


def trial(model, seed):
    """Fit one data set. `rank` is the posterior probability below the true tau."""
    start = time.process_time()
    posterior, tau = simulated(posterior_without_limits(model), np.random.default_rng([1, seed]))
    result = fit(posterior, Sampling(seed=seed, ess=ESS))
    return {
        "tau": np.array(tau),
        "rank": np.average(result.samples["tau_reio"] < tau, weights=result.weights),
        "converged": np.array(result.converged),
        "seconds": np.array(time.process_time() - start),
    }


def print_coverage(ranks):
    for level in LEVELS:
        low, high = binom.interval(0.95, len(ranks), level)
        covered = np.sum(np.abs(ranks - 0.5) < level / 2)
        print(
            f"  {level:.0%} interval: {covered} of {len(ranks)} (95% of trials give {low:.0f} to {high:.0f})"
        )
    print(f"  Kolmogorov-Smirnov test of uniform ranks: p = {kstest(ranks, 'uniform').pvalue:.2f}")
    print("  Ranks by decile:", np.histogram(ranks, 10, (0, 1))[0])


def main(model, folder, sets=200, workers=1):
    Path(folder).mkdir(parents=True, exist_ok=True)
    jobs = {Path(folder, f"{model}_{seed}.npz"): (model, seed) for seed in range(int(sets))}
    with open_parallel(int(workers)) as parallel:
        trials = list(parallel.resumable_map(trial, jobs, label="Data sets").values())
    found = {key: np.array([each[key] for each in trials]) for key in trials[0]}

    low, high = np.quantile(found["tau"], [0.05, 0.95])
    print(
        f"{model}: 90% of the true tau lie from {low:.3f} to {high:.3f}. {found['seconds'].sum():.0f} CPU seconds."
    )
    print(f"All {len(trials)} fits, of which {found['converged'].sum()} converged:")
    print_coverage(found["rank"])
    if not found["converged"].all():
        print("Those that converged:")
        print_coverage(found["rank"][found["converged"]])


if __name__ == "__main__":
    main(*sys.argv[1:])
