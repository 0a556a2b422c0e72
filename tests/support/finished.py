"""Small fits for the tests of the checks."""

from functools import cache

import numpy as np
from scipy.stats import norm, qmc

from eor_gp.base.arrays import evenly_spaced
from eor_gp.base.parameters import Parameter
from eor_gp.checks.tau import TauSamples
from eor_gp.commands.batch import finish
from eor_gp.inference.fit import Fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.reconstruction import model_run
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling

QUICK = Sampling(ess=500)
LEVELS = (np.arange(8000) + 0.5) / 8000
FRACTIONS = [(6.0, 0.85, 0.08, "A"), (6.6, 0.7, 0.15, "B"), (7.0, 0.45, 0.12, "C"), (8.0, 0.2, 0.1, "D")]


def tanh_run(qhii="qhii_paper", tau=None, **fixed):
    sets = {"eor_qhii": qhii, "eor_tau": tau}
    return model_run("tanh", {name: {"dataset": str(x)} for name, x in sets.items() if x}, fixed, "equal")


def depth_run(**likelihoods):
    """tau itself is the one parameter, flat from 0.02 to 0.12."""
    depth = Parameter(0.055, lower=0.02, upper=0.12, step=0.007)
    return Run({"tau_reio": depth}, {"reio_model": "tanh"}, likelihoods)


def integrated(run, count=4000, ess=2000.0):
    """The fit of a run with one or two bounded parameters, by quadrature. It has no noise and needs no sampler."""
    posterior = Posterior(run)
    lower, upper = posterior.box.lower, posterior.box.upper
    unit = qmc.Sobol(len(lower), seed=0).random_base2(13)
    unit = unit[np.argsort(unit[:, 0])]
    coarse = qmc.scale(unit[::2], lower, upper)
    ln_posterior = posterior(coarse)
    bulk = coarse[ln_posterior > ln_posterior.max() - 12]
    margin = 0.002 * (upper - lower)
    fine = qmc.scale(
        unit, np.fmax(bulk.min(axis=0) - margin, lower), np.fmin(bulk.max(axis=0) + margin, upper)
    )
    ln_posterior = posterior(fine)
    points = fine[evenly_spaced(np.exp(ln_posterior - ln_posterior.max()), count)]
    points = np.random.default_rng(0).permutation(points)

    values = posterior.evaluate(points, run.derived)
    return Fit(
        posterior=posterior,
        samples=dict(zip(posterior.names, points.T, strict=True))
        | {name: values[name] for name in run.derived},
        weights=np.ones(count),
        loglikes={name: values[name] for name in posterior.likelihoods},
        best=fine[ln_posterior.argmax()],
        converged=True,
        ess=ess,
    )


@cache
def paper_fit():
    """tanh, fitted to the paper's ionized fractions and Planck's tau."""
    return integrated(tanh_run(tau="planck18"))


def gaussian_tau(mean, sd):
    return TauSamples(norm.ppf(LEVELS, mean, sd), np.ones(len(LEVELS)), len(LEVELS))


def written(run, folder):
    finish(run, folder, QUICK)
    return folder


def fractions(path, rows=FRACTIONS, header="z,Q,err,reference"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def exported_density(expression, tau):
    return np.exp(np.vectorize(eval(f"lambda tau: {expression}", {"np": np}))(tau))


def tail_ratios(masses, true_masses, smallest=1e-4):
    """Each tail probability of `masses` over the true one, on both sides and down to `smallest`."""
    ratios = []
    for order in (slice(None), slice(None, None, -1)):
        tail, true_tail = (np.cumsum(each[order]) / each.sum() for each in (masses, true_masses))
        held = (true_tail >= smallest) & (true_tail <= 0.5)
        ratios.append(tail[held] / true_tail[held])
    return np.concatenate(ratios)
