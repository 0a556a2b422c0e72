"""`eor-gp history`, and the optical depth of a table in every form."""

import json

import classy_reio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import eor_gp
from eor_gp import InputError, Theory
from eor_gp.theory.names import class_arguments

from support import plain_model

Z = np.linspace(0, 30, 601)
STEP = (1 + np.tanh((7.5 - Z) / 0.8)) / 2
XE = 2e-4 + (1.08176 - 2e-4) * STEP + 0.08176 * (1 + np.tanh((3.5 - Z) / 0.5)) / 2


def direct(z, Q):
    fine = np.linspace(0, max(30, z[-1]), 200_001)
    return np.trapezoid(plain_model.opacity(fine, np.interp(fine, z, Q, right=0)), fine)


def history(folder, header, *columns, **options):
    np.savetxt(folder / "h.txt", np.column_stack(columns), header=header)
    return eor_gp.history(folder / "h.txt", **options)


@pytest.mark.parametrize(
    ("header", "columns", "quantity"),
    [
        ("z Q", (Z, STEP), None),
        ("z x_HI", (Z[::-1], 1 - STEP[::-1]), None),
        ("a x_HII", (1 / (1 + Z), STEP), None),
        ("z x_e", (Z, XE), None),
        ("", (Z, XE), "xe"),
        ("z Q", (Z[80:], STEP[80:]), None),
        ("z x_e", (Z[85:], XE[85:]), None),
        ("z Q", (np.append(Z, [40, 1000]), np.append(STEP * (Z < 14), [1e-20, 0])), None),
        ("z x_e", (Z, XE * (Z < 14)), None),
    ],
)
def test_every_form_of_one_history_gives_its_tau(tmp_path, header, columns, quantity):
    result = history(tmp_path, header, *columns, quantity=quantity)
    assert result["tau_reio"] == pytest.approx(direct(Z, STEP), abs=1e-5)
    assert result["z_reio"] == pytest.approx(7.5, abs=2e-3)
    assert result["delta_z"] == pytest.approx(1.6 * np.arctanh(0.8), abs=5e-3)
    assert result["tau_extension"] == 0


def test_the_thermodynamics_file_of_class_gives_its_tau(tmp_path):
    cosmo = classy_reio.Class()
    cosmo.set(class_arguments({"z_reio": 9.0}))
    table = cosmo.get_thermodynamics()
    titles = "".join(f"{f'{index + 1}:{name}':>25}" for index, name in enumerate(table))
    result = history(tmp_path, "Table of selected thermodynamics quantities\n" + titles, *table.values())
    assert result["tau_reio"] == pytest.approx(cosmo.tau_reio(), abs=1.5e-4)
    assert result["z_reio"] == pytest.approx(9.0, abs=0.01)


def test_a_table_that_ends_partly_ionized_is_extended_and_says_by_how_much(tmp_path):
    Q = np.minimum(1, np.exp((6 - Z) / 1.2))
    result = history(tmp_path, "z Q", Z[Z <= 9], Q[Z <= 9])
    assert result["tau_reio"] == pytest.approx(direct(Z, Q), abs=1e-5)
    assert result["tau_extension"] == pytest.approx(direct(Z, Q) - direct(Z[Z <= 9], Q[Z <= 9]), abs=1e-5)
    assert "ends partly ionized, at z=9" in result["remarks"][-1]


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40), st.floats(8, 45))
def test_tau_of_any_table_is_the_integral_and_that_of_class(values, top):
    z, Q = np.linspace(0, top, len(values) + 1), np.append(values, 0)
    prediction = Theory({"reio_table_z": z, "reio_table_Q": Q}).predict()
    assert prediction.history.tau_reio[0] == pytest.approx(prediction.classy().tau_reio(), abs=1e-4)
    if top <= 30:
        assert prediction.history.tau_reio[0] == pytest.approx(direct(z, Q), abs=2e-5)


@pytest.mark.parametrize(("midpoint", "width"), [(7.67, 0.5), (6.0, 0.02), (12.0, 3.0), (0.5, 1.0)])
def test_tanh_has_the_tau_of_its_formula(midpoint, width):
    def Q(z):
        return (
            1 + np.tanh(((1 + midpoint) ** 1.5 - (1 + z) ** 1.5) / (1.5 * width * (1 + midpoint) ** 0.5))
        ) / 2

    step = Theory({"z_reio": midpoint, "reionization_width": width}).predict().history
    tau = quad(lambda z: plain_model.opacity(z, Q(z)), 0, 30, points=[midpoint - 0.2, midpoint + 0.2])[0]
    np.testing.assert_allclose(step.Q(Z)[0], Q(Z), atol=1e-4)
    assert step.tau_reio[0] == pytest.approx(tau, abs=1e-5)
    again = Theory({"tau_reio": step.tau_reio[0], "reionization_width": width}).predict().history
    assert again.z_reio[0] == pytest.approx(midpoint, abs=1e-4)


def test_spectra_are_written_and_the_cosmology_can_be_set(tmp_path):
    options = {"output": tmp_path / "out", "cosmology": {"omega_b": 0.025}, "l_max": 100}
    result = history(tmp_path, "z Q", Z, STEP, **options)
    assert result["class_tau_reio"] == pytest.approx(result["tau_reio"], abs=1e-5)
    assert result["tau_reio"] > 1.08 * direct(Z, STEP)
    ell, tt, *_ = np.loadtxt(tmp_path / "out/cl.txt").T
    assert ell[8] == 10 and 700 < 110 * tt[8] / (2 * np.pi) < 950
    assert json.loads((tmp_path / "out/summary.json").read_text())["tau_reio"] == result["tau_reio"]
    assert (tmp_path / "out/cl_ee.pdf").stat().st_size > 1000
    with pytest.raises(InputError, match="different run"):
        history(tmp_path, "z Q", Z, STEP**2, **options)


def test_the_step_of_a_table_does_not_change_its_results(tmp_path):
    found = []
    for z in (np.linspace(0, 30, 301), np.linspace(0, 30, 30_001), np.geomspace(1, 31, 500) - 1):
        result = history(tmp_path, "z Q", z, (1 + np.tanh((7.5 - z) / 0.8)) / 2)
        found.append([result["tau_reio"], result["z_reio"]])
    np.testing.assert_allclose(found[1:], [found[0]] * 2, rtol=1e-4)
