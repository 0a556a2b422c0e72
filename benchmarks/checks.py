"""The accuracy of the checks: python benchmarks/checks.py [analytic] [brute] [refit]

analytic  the evidence of the gp model against its closed form
brute     the default run's evidence, and the tail of its exported tau, against plain draws from the prior
refit     leaving out a measurement by importance weights, against a new fit
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

import eor_gp
from eor_gp.base.progress import console
from eor_gp.checks.integration import evidence
from eor_gp.checks.leave_out import refit_without
from eor_gp.checks.residuals import Residuals
from eor_gp.checks.tau import TAU, TauSamples
from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.inference.fit import fit
from eor_gp.inference.folder.reading import read_fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.sampling.settings import Sampling

from support.gp_evidence import gp_evidence, gp_run, symmetric_uv


def analytic(folder):
    posterior = Posterior(gp_run(symmetric_uv(folder)))
    exact, found = gp_evidence(posterior), evidence(fit(posterior))
    print(f"ln Z in {len(posterior.names)} dimensions: {exact:.3f} in closed form; {found}")
    return abs(found.ln_z - exact) < 0.1


def brute(folder, batches=20, size=100_000):
    result, rng = read_fit(folder), np.random.default_rng(1)
    posterior, given = result.posterior, uv_prior(result)
    columns = [posterior.names.index(given.posterior.names[column]) for column in given.informed]
    draws = []
    for _ in range(batches):
        points = RunPrior(posterior).draw(size, rng)
        points[:, columns] = rng.choice(given.samples, size)
        values = posterior.evaluate(points, (TAU,))
        others = posterior.likelihoods.keys() - {"eor_uv", "eor_prior"}
        draws.append([values[TAU], sum(values[name] for name in others)])
    tau, ln_like = np.hstack(draws)
    weights, plain = np.exp(ln_like - logsumexp(ln_like)), logsumexp(ln_like) - np.log(len(tau))
    found = eor_gp.check(folder, only="evidence", workers=1)["evidence"]["given_uv"]
    print(f"ln Z given UV: {plain:.3f} +- {np.linalg.norm(weights):.3f} from {len(tau)} draws; {found}")

    grid = np.linspace(0.02, 0.3, 20_001)
    formula = eval(f"lambda tau: {TauLikelihood.fit(TauSamples.of(result)).expression()}", {"np": np})
    density = np.exp([formula(x) for x in grid])
    for cut in (0.06, 0.065, 0.07, 0.08):
        exported = density[grid > cut].sum() / density.sum()
        print(f"P(tau > {cut}): {weights[tau > cut].sum():.1e} from the draws, {exported:.1e} exported")
    return abs(found["ln_z"] - plain) < 0.1


def refit(folder):
    """For the most influential measurement that was left out by weights."""
    result, entry = read_fit(folder), eor_gp.check(folder, only="influence", workers=1)["influence"]
    weighted = max(
        (m for m in entry["measurements"] if m["method"] == "weights"), key=lambda m: abs(m["shift"])
    )
    row = next(
        r for r in Residuals.at(result.posterior, result.draws(1)).rows if r.label == weighted["label"]
    )
    again, first = refit_without(result.posterior.run, row, Sampling(seed=1)).tau.statistics, weighted["tau"]
    for name, tau in (("weights", first), ("new fit", again)):
        print(f"without {row.label}, by {name}: {tau['median']:.4f} ({tau['lo68']:.4f} to {tau['hi68']:.4f})")
    return abs(again["median"] - first["median"]) < 0.2 * again["sd"]


def main(parts):
    console.quiet = True
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EOR_GP_CACHE"], run = f"{scratch}/cache", Path(scratch, "run")
        if parts != ["analytic"]:
            eor_gp.reconstruct(run)
        tests = {
            "analytic": lambda: analytic(Path(scratch)),
            "brute": lambda: brute(run),
            "refit": lambda: refit(run),
        }
        if failed := [name for name, test in tests.items() if name in parts and not test()]:
            sys.exit(f"Out of tolerance: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["analytic", "brute", "refit"])
