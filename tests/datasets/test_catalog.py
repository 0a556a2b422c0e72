from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from eor_gp import read_param
from eor_gp.datasets.catalog import is_none, is_shipped
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.names import Edit, SetName, parse_name
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.uv.densities import load_uv

from support.tables import gaussians, papers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("UV17(B)", SetName("uv17_b")),
        ("uv17-b", SetName("uv17_b")),
        ("uv17_b:Perez-Gonzalez2023", SetName("uv17_b", paper="Perez-Gonzalez2023")),
        ("uv17_b-Lee2023a+roe+2020", SetName("uv17_b", edits=(Edit("-", "Lee2023a"), Edit("+", "roe+2020")))),
        *((text, None) for text in ("./uv17_b", "uv17_b.csv", "uv17_b-2", "uv17", "")),
    ],
)
def test_names(text, expected):
    assert parse_name(text, ["uv17_a", "uv17_b"]) == expected


def test_any_set_can_leave_a_paper_out():
    assert papers(load_uv("uv17_b-Bouwens2023a")) == papers(load_uv("uv17_b")) - {"Bouwens+2023a"}


def test_words_that_are_no_paths():
    assert [is_none(source) for source in (None, " None", "./none", {})] == [True, True, False, False]
    assert [is_shipped(source) for source in ("planck18", "./planck18", Path("planck18"))] == [
        True,
        False,
        False,
    ]


def test_a_file_never_stands_in_for_a_shipped_set(tmp_path, monkeypatch):
    shipped = load_uv("uv_modern")
    monkeypatch.chdir(tmp_path)
    Path("uv_modern").write_text("z,log10_rho,err\n6,26,0.1")
    Path("qhii_modern+Jin2023").mkdir()
    assert load_uv("uv_modern").z.tolist() == shipped.z.tolist()
    assert "write ./uv_modern" in load_uv("uv_modern").notes[0]
    assert load_uv("./uv_modern").z.tolist() == [6]
    assert "Jin+2023" in papers(load_qhii("qhii_modern+Jin2023"))

    Path("run.param").write_text("data.experiments = ['eor_uv']\neor_uv.dataset = 'uv_modern'\n")
    assert read_param("run.param").likelihoods["eor_uv"]["dataset"] == "uv_modern"


@pytest.mark.parametrize(
    ("load", "name"),
    [
        *((load_uv, name) for name in ("uv17_a", "uv17_b", "uv_jwst", "uvlf_schechter")),
        (load_qhii, "qhii_modern"),
        (load_qhii, "qhii_paper"),
        (load_emissivity, "ndot_ion"),
    ],
)
def test_a_shipped_table_passes_the_checks_of_a_users_file(load, name):
    as_file = load(Path(str(files("eor_gp.data") / "measurements" / f"{name}.csv")))
    np.testing.assert_array_equal(gaussians(as_file), gaussians(load(name)))
