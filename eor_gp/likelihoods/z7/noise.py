"""The errors with which an interferometer would measure the spectra of one box."""

from dataclasses import dataclass, replace

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.likelihoods.interferometer import MIN_RESOLUTION, Instrument
from eor_gp.reionization.emulator.emulator import Emulator
from eor_gp.reionization.emulator.spectra import BinnedSpectra
from eor_gp.theory.bubbles import Z_BUBBLES
from eor_gp.theory.power21.grid import bin_edges, grid_response

from .layout import AUTO, BIAS, CROSS, MATTER

_STEPS = 32  # in k and in mu, within each bin
_MAX_CORRELATION = 0.999


@dataclass(frozen=True, eq=False)
class SurveyErrors:
    """The errors in each of the emulator's bins.

    Attributes:
        sigma: The 1 sigma error of each spectrum, by its name and in its unit: (bins,). It is infinite in a
            bin that has no measured mode.
        correlation: That of the auto and the signed cross spectrum, which share their modes: (bins,).
    """

    sigma: dict[str, Array]
    correlation: Array


def survey_errors(
    instrument: Instrument, emulator: Emulator, model: BinnedSpectra, *, with_sample_variance: bool
) -> SurveyErrors:
    """The Gaussian errors of one box, whose density is known in every mode without noise.

    Each spectrum is estimated as the inverse-variance mean of a bin's measured modes.

    Args:
        instrument: Gives the noise, the resolution and the measured modes.
        emulator: Gives the box and its bins.
        model: The true spectra, each (bins,).
        with_sample_variance: Whether to keep the variance that the whole box would have without noise.
    """
    h = FIDUCIAL["h"]
    low, high = bin_edges(emulator)[..., None, None]
    modes = emulator.box_size**3 * (high**3 - low**3).ravel() / (12 * np.pi**2)  # k and -k count once

    # Each bin is cut into shells of equal volume, and each shell's measured range of mu into equal steps.
    # These arrays broadcast to (bins, shells, steps in mu).
    steps = (np.arange(_STEPS) + 0.5) / _STEPS
    k = h * np.cbrt(low**3 + steps[:, None] * (high**3 - low**3))  # 1/Mpc
    lowest_mu, highest_mu = instrument.mu_range(k, Z_BUBBLES)
    measured_share = highest_mu - lowest_mu
    resolution = instrument.resolution(k, lowest_mu + steps * measured_share, Z_BUBBLES)
    thermal_noise = instrument.noise_power(Z_BUBBLES) * h**3 / model.brightness**2  # in the unit of `auto`
    noise = thermal_noise / np.maximum(resolution, MIN_RESOLUTION) * grid_response(emulator)[:, None, None]
    noisy_auto = model.auto[:, None, None] + noise
    cross = model.cross[:, None, None]
    matter = model.matter[:, None, None]

    def bin_mean(values: Array) -> Array:
        return np.mean(values, axis=(1, 2))

    # Each variance and covariance is that of the bin's estimate, times the bin's modes: (bins,).
    with np.errstate(divide="ignore", invalid="ignore"):
        auto_weights = measured_share / noisy_auto**2
        cross_precision = 2 / (noisy_auto * matter + cross**2)
        auto_variance = 1 / bin_mean(auto_weights)
        cross_variance = 1 / bin_mean(measured_share * cross_precision)
        covariance = bin_mean(auto_weights * cross_precision * noisy_auto * cross)
        covariance *= auto_variance * cross_variance
        if not with_sample_variance:
            auto_variance -= model.auto**2
            cross_variance -= (model.auto * model.matter + model.cross**2) / 2
            covariance -= model.auto * model.cross
        auto_error = np.sqrt(np.maximum(auto_variance, 0) / modes)
        cross_error = np.sqrt(np.maximum(cross_variance, 0) / modes)
        correlation = covariance / (modes * auto_error * cross_error)

    # Each fitted spectrum is proportional to `auto` or to `cross`, and so is its error.
    errors = replace(model, auto=auto_error, cross=cross_error)
    sigma: dict[str, Array] = {name: getattr(errors, name) for name in (AUTO, CROSS, BIAS)}
    sigma[MATTER] = model.delta2_matter / np.sqrt(modes) if with_sample_variance else np.zeros(len(modes))
    return SurveyErrors(sigma, np.clip(np.nan_to_num(correlation), -_MAX_CORRELATION, _MAX_CORRELATION))
