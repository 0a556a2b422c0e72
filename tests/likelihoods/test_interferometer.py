"""The SKA's noise and geometry."""

import pytest

from eor_gp.likelihoods.ska import PowerSpectrum


@pytest.mark.parametrize(
    ("options", "cover", "noise", "k_max"),
    [
        ({}, 0.313, 3010, 0.36),
        ({"array": "AA*"}, 0.277, 3845, 0.36),
        ({"stations": 332, "max_baseline_m": 6000}, 0.0133, 46300, 2.17),
    ],
)
def test_noise_has_the_values_worked_out_from_the_layout(options, cover, noise, k_max):
    instrument = PowerSpectrum(signal="linear", **options).survey.instrument
    assert instrument.covering_fraction == pytest.approx(cover, rel=2e-3)
    assert instrument.noise_power(8.0) == pytest.approx(noise, rel=4e-3)
    assert instrument.k_perpendicular(instrument.max_baseline_m, 8.0) == pytest.approx(k_max, rel=1e-2)
    assert instrument.system_temperature(8.0) == pytest.approx(253.4e3, rel=1e-3)
