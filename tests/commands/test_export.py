import shutil
from copy import deepcopy

import pytest
import yaml

import eor_gp
from eor_gp.reports.tau_likelihood import NAME

from support.finished import tanh_run, written
from support.hosts import MONTEPYTHON, montepython_loglikes, needs_montepython

TAUS = (0.052, 0.06, 0.072)
EXPECTED = (-2.0, 0.0, -0.72)  # ln L of 0.06 +0.01 -0.004
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = written(
        tanh_run(None, "0.06+0.01-0.004", reionization_width=0.5), tmp_path_factory.mktemp("export")
    )
    return eor_gp.export(folder, flat_prior=True, workers=1)["files"][0].parent


@pytest.mark.parametrize(
    ("file", "theory", "name", "redshift", "densities"),
    [
        ("class", "classy", "tau_reio", "z_reio", {"omega_b": 0.0224, "omega_cdm": 0.12}),
        ("camb", "camb", "tau", "zrei", {"ombh2": 0.0224, "omch2": 0.12}),
    ],
)
def test_under_cobaya(exported, file, theory, name, redshift, densities):
    from cobaya.model import get_model

    text = (exported / f"cobaya_{file}.yaml").read_text()
    assert "WARNING: this run already includes the CMB's tau" in text
    assert "eor_gp" not in text
    info = yaml.safe_load(text) | {"theory": {theory: {"path": "global"}}}
    info["params"] = {name: {"prior": {"min": 0.01, "max": 0.2}}, "H0": 67.4, **densities, redshift: None}
    model = get_model(info, stop_at_error=True)
    found = [deepcopy(model.loglikes({name: tau}, as_dict=True)) for tau in TAUS]
    assert [each[NAME] for each, _ in found] == pytest.approx(EXPECTED, abs=0.2)
    # The theory code must still be told tau.
    assert [derived[redshift] for _, derived in found] == pytest.approx([7.45, 8.24, 9.36], abs=0.15)


@needs_montepython
def test_under_montepython_with_stock_class(exported, tmp_path):
    shutil.copytree(exported / NAME, tmp_path / "mine/likelihoods" / NAME)
    files = {
        "mine/likelihoods/__init__.py": "",
        "class/main/class.c": "",
        "class/include/common.h": '#define _VERSION_ "v3.4.5"\n',
        "class/python/build/.keep": "",
        "default.conf": f"path['cosmo'] = '{tmp_path}/class'\npath['MontePython'] = '{tmp_path}/mine'\n",
        "a.param": f"data.experiments = ['{NAME}']\ndata.N = 10\ndata.write_step = 5\n"
        "data.parameters['tau_reio'] = [5.5, 1, 20, 0.5, 0.01, 'cosmo']\n",
        "eor_gp.py": "raise ImportError",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    before = sorted(MONTEPYTHON.rglob("*"))
    found = montepython_loglikes(tmp_path, "a.param", tmp_path / "out", [{"tau_reio": tau} for tau in TAUS])
    assert [each["total"] for each in found] == pytest.approx(EXPECTED, abs=0.2)
    assert sorted(MONTEPYTHON.rglob("*")) == before


def test_the_table_and_the_references_are_written_too(exported):
    assert r"$\tau_{\rm reio}$ & $0.06" in (exported / "table.tex").read_text()
    assert (exported / "references.txt").read_text().startswith("Data of eor_tau: 0.06+0.01-0.004")
