"""What MontePython needs to sample a fitted posterior at once: a .param, a covariance and a best fit."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.storage import write_named_rows, write_text
from eor_gp.inference.fit import Fit
from eor_gp.inference.param_file.writer import format_param
from eor_gp.inference.run import Run

from .marks import warning

_USUAL_JUMP = 2.4  # MontePython's step in standard deviations, times the root of the number of parameters
_JUMP_FACTORS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
_LEAST_ACCEPTANCE = 0.17
_TRIAL_STEPS = 1000


def write_montepython_inputs(fit: Fit, stem: Path, heading: str) -> None:
    """Write `stem`.param, centred on the posterior, with its .covmat and .bestfit.

    Args:
        fit: The posterior.
        stem: The path without its ending.
        heading: The comment at the top of the .param.
    """
    names = fit.posterior.names
    mark = warning(fit)
    covmat = stem.with_suffix(".covmat")
    covariance = posterior_covariance(fit)
    write_named_rows(covmat, names, covariance, comment=mark)
    write_named_rows(stem.with_suffix(".bestfit"), names, fit.best, comment=mark)
    text = format_param(centred_run(fit), f"{heading}\n{mark}", covmat.name, jump_factor(fit, covariance))
    write_text(stem.with_suffix(".param"), text)


def posterior_covariance(fit: Fit) -> Array:
    """The covariance of the varied parameters: (varied, varied)."""
    return np.atleast_2d(np.cov(fit.points.T, aweights=fit.weights, ddof=0))


def centred_run(fit: Fit) -> Run:
    """A fit's run, with the posterior's means and standard deviations as starts and steps, and the same mocks."""
    posterior = fit.posterior
    run = posterior.run
    means = np.average(fit.points, axis=0, weights=fit.weights)
    widths = np.sqrt(np.diag(posterior_covariance(fit)))
    for name, mean, width in zip(posterior.names, means, widths, strict=True):
        if width > 0:  # a fit that has not converged may rest on one sample
            decimals = 2 - int(np.floor(np.log10(width)))  # three digits of the width
            start = np.clip(round(float(mean), decimals), *run.parameters[name].bounds)
            run = run.with_parameter(name, default=float(start), step=float(f"{width:.2g}"))

    central = run.starts("cosmo") | run.starts("nuisance")
    likelihoods = dict(run.likelihoods)
    for likelihood, values in posterior.mocks.items():
        fiducial = {name: value for name, value in values.items() if value != central.get(name)}
        likelihoods[likelihood] = {**likelihoods[likelihood], "fiducial": fiducial}
    return replace(run, likelihoods=likelihoods)


def jump_factor(fit: Fit, covariance: Array) -> float:
    """The share of MontePython's usual step at which about a fifth are accepted. It is 1 for a Gaussian."""
    points = fit.draws(_TRIAL_STEPS)
    size = len(covariance)
    widths = np.sqrt(np.diag(covariance))
    if not np.all(widths > 0):
        return 1.0
    correlation = covariance / np.outer(widths, widths)
    rng = np.random.default_rng(0)
    unit_steps = rng.multivariate_normal(np.zeros(size), correlation, len(points), method="eigh")
    steps = unit_steps * widths * _USUAL_JUMP / np.sqrt(size)
    ln_here = fit.posterior(points)
    for factor in _JUMP_FACTORS:
        ln_ratio = fit.posterior(points + factor * steps) - ln_here
        acceptance = np.exp(np.minimum(ln_ratio, 0)).mean()
        if acceptance > _LEAST_ACCEPTANCE:
            break
    return factor
