import re

import numpy as np
import pytest

from eor_gp import Needs, Theory, history
from eor_gp.reionization.emulator_tables import load_volume_weighting

Z = [5.5, 7, 9, 12]
Q = np.array([1, 0.6, 0.15, 0])


def tau(table):
    return history(table)["tau_reio"]


def stated(remark):
    """The optical depth that a remark gives."""
    return float(re.search(r"([0-9.e-]+) (to|of) tau", remark)[1])


def test_a_history_that_stops_short_is_completed_at_its_last_rate():
    result = history({"z": [6, 7, 9, 12], "Q": [0.9, 0.6, 0.15, 0]})
    completed = tau({"z": [6 - 1 / 3, 7, 9, 12], "Q": Q})
    held = tau({"z": [0, 6, 7, 9, 12], "Q": [0.9, 0.9, 0.6, 0.15, 0]})
    assert result["tau_reio"] == pytest.approx(completed, abs=1e-9)
    assert result["tau_completion"] == pytest.approx(completed - held, abs=1e-9)
    assert stated(result["remarks"][0]) == pytest.approx(completed - held, rel=0.05)


def test_a_history_that_has_stalled_is_completed_slowly():
    stalled = tau({"z": [6, 7.5, 12], "Q": [0.95, 0.95, 0]})
    assert stalled == pytest.approx(tau({"z": [5.5, 6, 7.5, 12], "Q": [1, 0.95, 0.95, 0]}), abs=1e-9)


def test_free_electrons_are_completed_as_the_ionized_fraction_is():
    short = np.array([0.9, 0.6, 0.15, 0])
    f_He = Theory({}).predict().background.f_He[0]
    of_electrons = tau({"z": [6, 7, 9, 12], "x_e": (1 + f_He) * short})
    assert of_electrons == pytest.approx(tau({"z": [6, 7, 9, 12], "Q": short}), abs=3e-5)


def test_missing_helium_is_remarked_with_its_optical_depth():
    singly = history({"z": [0, *Z], "x_e": 1.08 * np.append(1, Q)})
    stops_early = history({"z": Z, "x_e": 1.08 * Q})
    difference = stops_early["tau_reio"] - singly["tau_reio"]
    assert difference == pytest.approx(0.0013, abs=1e-4)
    assert stated(singly["remarks"][0]) == pytest.approx(difference, rel=0.05)
    assert stated(stops_early["remarks"][0]) == pytest.approx(difference, rel=0.05)
    assert not history({"z": [0, 3, 4, *Z], "x_e": [1.163, 1.16, 1.08, *1.08 * Q]})["remarks"]


def test_a_history_by_volume_is_converted_to_mass_and_back():
    z = np.linspace(5, 14, 91)
    by_mass = np.clip((14 - z) / 9, 0, 1) ** 2
    table = {"z": z, "Q_volume": load_volume_weighting()(by_mass)}
    result = history(table)
    assert result["tau_reio"] == pytest.approx(tau({"z": z, "Q": by_mass}), abs=5e-6)
    assert "by volume" in result["remarks"][0]
    prediction = Theory({"reio_table_file": table}, needs=Needs(history=True)).predict()
    np.testing.assert_allclose(prediction.volume_Q(z)[0], table["Q_volume"], atol=1e-3)
