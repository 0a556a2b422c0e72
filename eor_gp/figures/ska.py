"""The 21 cm power spectrum against what the SKA can measure."""

from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.inference.posterior import Posterior
from eor_gp.likelihoods.ska.likelihood import PowerSpectrum

from .style import COLOURS, figure

_K_BINS = 8


def _binned(ska: PowerSpectrum, row: int) -> Array:
    """k, and Delta^2 of the data, their error and the thermal part of it, with the resolution divided out."""
    used, z = ska.used[row], ska.z[row]
    k, mu, power, sigma = (column[row, used] for column in (ska.k, ska.mu, ska.observed, ska.sigma))
    thermal = np.sqrt(ska.variances(ska.observed)["noise"][row, used]) if ska.cells else np.nan * k
    to_delta2 = k**3 / (2 * np.pi**2) / np.maximum(ska.instrument.resolution(k, mu, z), 1e-100)
    bins = np.digitize(k, np.linspace(k.min(), k.max(), _K_BINS + 1)[1:-1])
    members = bins == np.unique(bins)[:, None]
    weights, thermal_weights = (members / (error * to_delta2) ** 2 for error in (sigma, thermal))
    means = [weights @ values / weights.sum(axis=1) for values in (k, power * to_delta2)]
    return np.array([*means, weights.sum(axis=1) ** -0.5, thermal_weights.sum(axis=1) ** -0.5])


def draw_ska_power(posterior: Posterior, stem: Path) -> None:
    """The data of a run's eor_ska, if it has one: against k in three redshift bins, and against z."""
    if not isinstance(ska := posterior.likelihoods.get(PowerSpectrum.name), PowerSpectrum):
        return
    spectra = {ska.z[row]: _binned(ska, row) for row in np.flatnonzero(ska.used.any(axis=1)).tolist()}
    z = np.array([*spectra])
    with figure(stem, 8.5, 3.6) as canvas:
        left, right = canvas.subplots(1, 2, sharey=True)
        for colour, shown in zip(
            COLOURS, np.unique(np.quantile(z, [0.17, 0.4, 0.85], method="nearest")), strict=False
        ):
            k, delta2, error, thermal = spectra[shown]
            left.errorbar(k, delta2, error, fmt="o-", markersize=3, color=colour, label=f"$z = {shown:.2f}$")
            left.plot(k, thermal, "--", color=colour)
        near = np.array([each[:, np.argmin(np.abs(each[0] - 0.2))] for each in spectra.values()]).T
        right.errorbar(
            z, near[1], near[2], fmt="o-", markersize=3, color="0.15", label="signal, with its error"
        )
        right.plot(z, near[3], "--", color="0.15", label="thermal error")
        noise = near[0] ** 3 * ska.instrument.noise_power(z) / (2 * np.pi**2)
        right.plot(z, noise, ":", color="0.15", label=r"noise power, $k^3 P_N / 2\pi^2$")
        left.set(xlabel=r"$k$ [Mpc$^{-1}$]", ylabel=r"$\Delta_{21}^2$ [mK$^2$]", yscale="log")
        right.set(xlabel="$z$", ylim=(np.nanmin(near[2:]) / 3, None))
        left.legend()
        right.legend(title=rf"$k \approx {np.median(near[0]):.2f}$ Mpc$^{{-1}}$", title_fontsize=8)
