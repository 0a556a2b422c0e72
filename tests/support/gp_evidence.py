"""The evidence of the gp model in closed form."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp
from scipy.stats import qmc

from eor_gp.inference.posterior import Posterior
from eor_gp.inference.reconstruction import model_run

_NONLINEAR = ("uv_a", "uv_b", "uv_z1", "gp_log10_length", "gp_log10_amplitude")


def gp_run(dataset, **fixed):
    """The gp model on UV data alone."""
    run = model_run("gp", {"eor_uv": {"dataset": dataset}}, {"log10_fesc_xi": 25.0, "C_HII": 5.0, **fixed})
    return replace(run, parameters={name: p for name, p in run.parameters.items() if not p.is_derived})


def gp_evidence(posterior, power=16):
    """ln Z of a `gp_run` with symmetric errors, using none of the library's GP.

    The integral over the process and the amplitude of the mean is Gaussian. Sobol points do the other five.
    """
    data, known = posterior.likelihoods["eor_uv"].data, posterior.run.parameters
    assert np.array_equal(data.sigma_lo, data.sigma_hi)
    ranges = [(p.lower, p.upper) if p.step else (p.default, p.default) for p in map(known.get, _NONLINEAR)]
    low, high = np.transpose(ranges)
    points = low + (high - low) * qmc.Sobol(5, seed=0).random_base2(power)
    a, b, z1, length, amplitude = points[points[:, 1] >= points[:, 0]].T[:, :, None]
    residuals = data.value + np.log10(10 ** (a * (data.z - z1)) + 10 ** (b * (data.z - z1)))
    gaps = (data.z[:, None] - data.z) / 10 ** length[..., None]
    covariance = 100 ** amplitude[..., None] * np.exp(-0.5 * gaps**2) + np.diag(data.sigma_lo**2)
    inverse = np.linalg.inv(covariance)
    precision, pull = inverse.sum(axis=(1, 2)), np.einsum("nij,nj->n", inverse, residuals)
    chi2 = np.einsum("ni,nij,nj->n", residuals, inverse, residuals) - pull**2 / precision
    ln_z = 0.5 * (np.log(2 * np.pi / precision) - chi2 - np.linalg.slogdet(covariance)[1])
    width = known["log10_rho_pivot"].upper - known["log10_rho_pivot"].lower
    return logsumexp(ln_z) - np.log(len(ln_z) * width) + np.log(data.sigma_lo).sum()


def symmetric_uv(folder):
    """uv_modern, with each pair of errors averaged."""
    data = Posterior(gp_run("uv_modern")).likelihoods["eor_uv"].data
    table = np.column_stack([data.z, data.value, (data.sigma_lo + data.sigma_hi) / 2])
    np.savetxt(path := folder / "symmetric.txt", table, header="z log10_rho err")
    return str(path)
