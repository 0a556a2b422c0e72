import json

import numpy as np
import pytest
from typer.testing import CliRunner

import eor_gp
from eor_gp.cli.data import app


def printed(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_list_of_data_sets():
    listing = printed("data")
    for expected in (
        "uv_modern",
        "qhii_modern+Davies2026",
        "planck18",
        "desi_dr1",
        "Totani+2006 PASJ 58,485",
    ):
        assert expected in listing


def test_a_table_is_shown_as_it_is_understood(tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("z,x_HI,probe\n5.9,<0.25+0.05,dark pixels\n7,0.5+0.25-0.5 (2 sigma),galaxies\n")
    rows = json.loads(printed("data", file, "--as", "qhii", "--json"))["rows"]
    assert [[row[key] for key in ("z", "value", "sigma_lo", "sigma_hi", "kind")] for row in rows] == [
        [5.9, 0.75, 0.05, None, "lower_limit"],
        [7, 0.5, pytest.approx(0.125), pytest.approx(0.25), "measurement"],
    ]
    lines = printed("data", file, "--as", "qhii").splitlines()
    assert lines[1].split() == ["5.9", "0.75", "0.05", "-", "lower_limit", "0.75", "mine"]
    assert lines[-1] == "mine: Columns not used: 'probe'."


def test_a_history_is_shown_as_the_ionized_fraction():
    rows = eor_gp.read_data({"z": [5.5, 8, 12], "x_e": [1.082, 0.541, 0]}, "history")["rows"]
    np.testing.assert_allclose([row["value"] for row in rows], [1, 0.5, 0], atol=1e-3)


def test_a_shipped_set_is_shown():
    assert [row["value"] for row in eor_gp.read_data("desi_dr1", "lya")["rows"]] == [0.379, -2.309]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["uv_modern"], "--as"),
        (["uv_modern", "--as", "qhi"], "Did you mean 'qhii'"),
        (["uv_modern", "--as", "uv", "--quantity", "Q"], "Only a history"),
    ],
)
def test_wrong_options(arguments, message):
    with pytest.raises(eor_gp.InputError, match=message):
        printed("data", *arguments)
