"""The SKA's errors on the spectra of a box."""

import numpy as np
import pytest

from eor_gp.likelihoods.interferometer import Instrument
from eor_gp.likelihoods.z7.noise import survey_errors
from eor_gp.reionization.emulator.emulator import load_emulator


def test_without_noise_auto_and_cross_are_correlated_as_in_a_gaussian_field():
    emulator = load_emulator()
    model = emulator(zeta=15.0)
    found = survey_errors(
        Instrument(hours=1e16, max_baseline_m=1e5), emulator, model, with_sample_variance=True
    ).correlation
    expected = model.cross / np.sqrt((model.auto * model.matter + model.cross**2) / 2)
    np.testing.assert_allclose(found[4:8], expected[4:8], atol=0.01)


def test_ska_errors_are_those_of_counting_modes_in_a_box():
    emulator, instrument = load_emulator(), Instrument(hours=100, wedge_deg=10, k_parallel_min=0.02)
    model, h = emulator(zeta=15), 0.678
    x, y, z = np.meshgrid(*[np.arange(-44, 45) * 2 * np.pi / 256] * 3, sparse=True)
    across, along = (h * part for part in np.broadcast_arrays(np.hypot(x, y), np.abs(z)))
    k = np.hypot(across, along)
    seen = (along > np.maximum(0.02, instrument.wedge_slope(7) * across)) & (
        across > instrument.k_perpendicular(42, 7)
    )
    seen &= across < instrument.k_perpendicular(1000, 7)
    errors = survey_errors(instrument, emulator, model, with_sample_variance=True).sigma
    for index in range(4, 9):
        kept = seen & (np.abs(np.log(np.maximum(k, 1e-9) / h / emulator.k[index])) < np.log(64) / 20)
        window = np.exp(-((2 * k[kept] / h) ** 2) / 6)
        noise = (
            instrument.noise_power(7)
            * h**3
            * window
            / instrument.resolution(k[kept], along[kept] / k[kept], 7)
        )
        auto, scale = model.brightness**2 * model.auto[index], emulator.k[index] ** 3 / (2 * np.pi**2)
        assert errors["delta2_21"][index] == pytest.approx(
            scale * np.sum(0.5 / (auto + noise) ** 2) ** -0.5, rel=0.08
        )
        cross, matter = model.brightness * model.cross[index], model.matter[index]
        error = np.sum(1 / ((auto + noise) * matter + cross**2)) ** -0.5 / (model.brightness * model.Q_HI)
        assert errors["delta2_cross"][index] == pytest.approx(scale * error, rel=0.08)
