import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import eor_gp
from eor_gp.cli.data import app
from eor_gp.datasets.uv.densities import load_uv


def printed(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_table_reads_back(tmp_path):
    file = tmp_path / "deep.csv"
    printed("uv-density", "uv_modern", "--m-trunc", "-13", "-o", file)
    assert printed("uv-density", "uv_modern", "--m-trunc", "-13") == file.read_text()
    direct, again = load_uv("uv_modern", -13), load_uv(file)
    assert (again.m_trunc, again.references, again.origins) == (-13, direct.references, direct.origins)
    for name in ("z", "value", "err_lo", "err_hi"):
        np.testing.assert_allclose(getattr(again, name), getattr(direct, name), atol=6e-4)


def test_json():
    result = json.loads(printed("uv-density", "uv17_a", "--json"))
    assert (result["M_trunc"], result["z"][0], result["log10_rho"][0]) == (-17, 3.8, 26.52)


def test_the_source_is_never_overwritten(tmp_path):
    file, text = tmp_path / "mine.csv", "z,log10_rho,err\n6,26,0.1\n"
    file.write_text(text)
    with pytest.raises(eor_gp.InputError, match="being read"):
        eor_gp.uv_density(file, output=file)
    with pytest.raises(eor_gp.InputError, match="is a folder"):
        eor_gp.uv_density(file, output=".")
    assert file.read_text() == text


def test_references_stay_text(tmp_path):
    references = ["GRB # 2", "=1+1", 'Lee, "Roe"']
    table = {"z": [4, 5, 6], "log10_rho": ["26+-0.1"] * 3, "reference": references}
    eor_gp.uv_density(table, output=tmp_path / "out.csv")
    assert load_uv(tmp_path / "out.csv").references == tuple(references)
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()[-3:]))
    assert [row[-1] for row in rows] == ["GRB # 2", "'=1+1", 'Lee, "Roe"']
