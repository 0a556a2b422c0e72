"""The parts of eor_z7's covariance: sample variance, the emulator's error and the SKA's noise."""

from dataclasses import replace

import numpy as np
import scipy

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.base.linear import LinearCosmology
from eor_gp.likelihoods.ska.instrument import Instrument
from eor_gp.likelihoods.ska.patchy import bin_edges, grid_response
from eor_gp.reionization.emulator.emulator import Emulated, Emulator
from eor_gp.reionization.emulator.spectra import BinnedSpectra
from eor_gp.reionization.emulator_tables import Mock, load_held_out
from eor_gp.theory.bubbles import Z_BUBBLES

from .layout import OBSERVABLES, Layout

_CENTRE = {"Q_HI": 0.5, "log10_Mmin": 9.0, **vars(LinearCosmology())}
_FITTED = ("Q_HI", "log10_Mmin", "Omega_m", "h", "sigma8")


def nearest_model(emulator: Emulator, layout: Layout, values: Array, errors: Array) -> Emulated:
    """A rough fit to the data, with 5% added to their errors, drawn weakly towards the paper's model."""
    held = {name: np.clip(value, *emulator.ranges[name]) for name, value in _CENTRE.items()}
    low, high = np.array([emulator.ranges[name] for name in _FITTED]).T
    centre = (np.array([held[name] for name in _FITTED]) - low) / np.maximum(high - low, 1e-9)
    typical = layout.scales(emulator.evaluate(z=Z_BUBBLES, **held))
    sigma = np.sqrt(np.nan_to_num(errors) ** 2 + (0.05 * values) ** 2 + (0.005 * typical) ** 2)

    def model(unit: Array) -> Emulated:
        return emulator.evaluate(
            z=Z_BUBBLES, **held | dict(zip(_FITTED, (low + unit * (high - low)).T, strict=True))
        )

    def pulls(unit: Array) -> Array:
        found = np.concatenate([(layout.values(model(unit)) - values) / sigma, unit - centre], axis=-1)
        return np.nan_to_num(found, nan=1e6)

    starts = scipy.stats.qmc.Sobol(len(_FITTED), scramble=False).random(1024)[1:]
    start = starts[np.argmin(np.sum(pulls(starts) ** 2, axis=1))]
    return model(scipy.optimize.least_squares(pulls, start, bounds=(0, 1), ftol=1e-4).x)


def sample_covariance(mock: Mock, layout: Layout, model: BinnedSpectra) -> Array:
    """That of one box, scaled to `model`, and widened by the factor of Hartlap, Simon & Schneider (2007)."""
    boxes = layout.values(mock.realizations) * (layout.scales(model) / layout.scales(mock.mean))
    count, size = boxes.shape
    return np.atleast_2d(np.cov(boxes.T)) * (count - 1) / (count - size - 2)


def emulator_correlation(layout: Layout) -> Array:
    """Between the emulator's errors, on held-out simulations in the midst of reionization."""
    held = load_held_out()
    kept = (held.true.Q_HI > 0.2) & (held.true.Q_HI < 0.7)
    errors = (layout.values(held.predicted) - layout.values(held.true))[kept] / np.abs(
        layout.scales(held.true)[kept]
    )
    return np.atleast_2d(np.corrcoef(errors.T))


def ska_errors(
    instrument: Instrument, emulator: Emulator, model: BinnedSpectra, whole: bool
) -> dict[str, Array]:
    """Gaussian errors of each observable in one box, whose density is known in every mode without noise.

    Unless they are to be `whole`, they leave out the sample variance that the box would have anyway.
    Under "correlation" is that of the auto and the signed cross spectrum, which share their modes.
    """
    steps, h = (np.arange(32) + 0.5) / 32, FIDUCIAL["h"]
    low, high = bin_edges(emulator)[..., None, None]
    k = h * np.cbrt(
        low**3 + steps[:, None] * (high**3 - low**3)
    )  # 1/Mpc, in shells with equal shares of a bin
    lowest, highest = instrument.mu_range(k, Z_BUBBLES)
    resolution = instrument.resolution(k, lowest + steps * (highest - lowest), Z_BUBBLES)
    noise = instrument.noise_power(Z_BUBBLES) * h**3 / model.brightness**2 / np.maximum(resolution, 1e-100)
    auto, cross, matter = (part[:, None, None] for part in (model.auto, model.cross, model.matter))
    total = auto + noise * grid_response(emulator)[:, None, None]
    modes = emulator.box_size**3 * (high**3 - low**3).ravel() / (12 * np.pi**2)  # k and -k count once

    def error(variance: Array, noiseless: Array, share: Array | float = highest - lowest) -> Array:
        with np.errstate(divide="ignore"):
            measured = 1 / np.mean(share / variance, axis=(1, 2))
        return np.sqrt(np.maximum(measured - (0 if whole else noiseless.ravel()), 0) / modes)

    errors = replace(
        model,
        auto=error(total**2, auto**2),
        cross=error((total * matter + cross**2) / 2, (auto * matter + cross**2) / 2),
    )
    found = {name: getattr(errors, name) for name in OBSERVABLES}
    with np.errstate(divide="ignore", invalid="ignore"):
        by_auto, by_cross = (highest - lowest) / total**2, 2 / (total * matter + cross**2)
        shared = np.mean(by_auto * by_cross * total * cross, axis=(1, 2)) / np.mean(by_auto, axis=(1, 2))
        shared /= np.mean((highest - lowest) * by_cross, axis=(1, 2))
        correlation = (shared - (0 if whole else model.auto * model.cross)) / (
            modes * errors.auto * errors.cross
        )
    correlation = np.clip(np.nan_to_num(correlation), -0.999, 0.999)
    return found | {"delta2_matter": model.delta2_matter / np.sqrt(modes) * whole, "correlation": correlation}
