"""How often the 68% and 95% intervals of tau hold the truth, over data sets simulated from a model's prior.

    python benchmarks/tau_coverage.py MODEL FOLDER [--sets N] [--workers N] [--hold-curve]

The data have the redshifts and errors of the default sets. FOLDER keeps each result, so the script can be stopped and
run again. Most of the prior ionizes far too early or too late to be measured, so a data set is kept only if it shows
Q > 0.5 at its lowest redshift and Q < 0.5 at its highest. That cut is on the noisy data and not on the truth, and
so leaves the coverage of a right posterior as it is.

--hold-curve fixes the UV curve at its default, in the truths and in the fits. A fit then takes a third of the time.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.stats import binom, kstest

from eor_gp import Posterior
from eor_gp.base.parallel import open_parallel
from eor_gp.datasets.qhii import load_qhii
from eor_gp.inference.fit import fit
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.reconstruction import DEFAULT_QHII, Choices, model_run
from eor_gp.inference.sampling.convergence import MIN_ESS
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reionization.models import MODELS

CURVE_PREFIXES = ("log10_rho_", "uv_", "gp_")  # of the parameters of the UV curve
LEVELS = (0.6827, 0.95)


def posterior_without_limits(model, hold_curve):
    """The model's default posterior, less the rows that are limits, which have no sampling distribution."""
    limits = np.flatnonzero(load_qhii(DEFAULT_QHII).kind != "measurement").tolist()
    likelihoods = {name: {"dataset": dataset} for name, dataset in Choices(model=model).data_sets.items()}
    parameters = MODELS[model].parameters
    curve = {name: each.default for name, each in parameters.items() if name.startswith(CURVE_PREFIXES)}
    run = model_run(model, likelihoods, fixed=curve if hold_curve else {})
    return Posterior(run.with_options("eor_qhii", drop=limits))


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


def trial(model, hold_curve, seed):
    """Fit one data set. `rank` is the posterior probability below the true tau."""
    start = time.process_time()
    posterior, tau = simulated(posterior_without_limits(model, hold_curve), np.random.default_rng([1, seed]))
    result = fit(posterior, Sampling(seed=seed, ess=MIN_ESS))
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


def main(model, folder, sets, workers, hold_curve):
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"{model}_held" if hold_curve else model
    jobs = {folder / f"{stem}_{seed}.npz": (model, hold_curve, seed) for seed in range(sets)}
    with open_parallel(workers) as parallel:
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
    parser = argparse.ArgumentParser()
    parser.add_argument("model", choices=list(MODELS))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--hold-curve", action="store_true")
    main(**vars(parser.parse_args()))
