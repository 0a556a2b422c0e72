import ast
import shutil
from copy import deepcopy

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import eor_gp
from eor_gp.checks.tau import TauSamples
from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.commands.export import NAME, _comment
from eor_gp.reports.latex import _row, escaped

from support.finished import fractions, tanh_run, written
from support.hosts import MONTEPYTHON, montepython_loglikes, needs_montepython

TAUS = (0.052, 0.06, 0.072)
EXPECTED = (-2.0, 0.0, -0.72)  # ln L of 0.06 +0.01 -0.004
LEVELS = (np.arange(8000) + 0.5) / 8000


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = written(
        tanh_run(None, "0.06+0.01-0.004", reionization_width=0.5), tmp_path_factory.mktemp("export")
    )
    return eor_gp.export(folder, flat_prior=True)["files"][0].parent


def formula(values):
    likelihood = TauLikelihood.fit(TauSamples(values, np.ones(len(values)), len(values)))
    return np.vectorize(eval(f"lambda tau: {likelihood.expression()}", {"np": np}))


@pytest.mark.parametrize(
    "known",
    [
        stats.norm(0.05, 0.002),
        stats.lognorm(0.6, 0.05, 0.003),
        stats.skewnorm(-3, 0.06, 0.004),
        stats.t(4, 0.05, 0.001),
    ],
)
def test_formula_follows_skew_and_tails(known):
    tau = known.ppf([0.01, 0.05, 0.16, 0.5, 0.84, 0.95, 0.99])
    assert np.ptp(formula(known.ppf(LEVELS))(tau) - known.logpdf(tau)) < 0.25


def test_formula_follows_two_peaks():
    peaks = stats.norm(0.05, 0.002), stats.norm(0.065, 0.003)
    tau = np.array([0.048, 0.05, 0.053, 0.06, 0.065, 0.069])
    found = formula(np.concatenate([peak.ppf(LEVELS) for peak in peaks]))(tau)
    assert np.ptp(found - np.log(sum(peak.pdf(tau) for peak in peaks))) < 0.25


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
    assert "WARNING: this run already includes the CMB's tau" in text and "eor_gp" not in text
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


def test_table_and_references(tmp_path):
    table = fractions(
        tmp_path / "50%_of #1 & more.csv", [(7, 0.5, 0.1, "Doe+2020 ApJ 1"), (8, 0.2, 0.1, "Roe+2021 ApJ 2")]
    )
    found = eor_gp.export(written(tanh_run(table), tmp_path / "run"))
    assert not any("WARNING" in remark for remark in found["remarks"])
    latex, references = (
        (tmp_path / "run/export" / name).read_text() for name in ("table.tex", "references.txt")
    )
    assert r"fitted to 50\%\_of \#1 \& more:" in latex and latex.count(r"\\") == 6
    assert all(text in references for text in ("Doe+2020 ApJ 1", "Roe+2021 ApJ 2", "arXiv:1104.2933"))
    assert "arXiv:2509.05096" not in references


def test_small_numbers_are_set_as_powers():
    found = {"median": 2.1e-9, "lo68": 2.07e-9, "hi68": 2.14e-9, "lo95": 2.04e-9, "hi95": 2.17e-9}
    assert r"{2.1 \times 10^{-9}}^{{+4 \times 10^{-11}}}" in _row("A_s", found)


@given(st.text() | st.text("\\{}$%#&_^~\n\r a"))
def test_text_stays_text(text):
    assert not ast.parse(_comment(text)).body and yaml.safe_load(_comment(text)) is None
    bare = escaped(text)
    for command in (
        r"\textbackslash{}",
        r"\textasciitilde{}",
        r"\textasciicircum{}",
        r"\textless{}",
        r"\textgreater{}",
        r"\textbar{}",
    ):
        bare = bare.replace(command, "")
    for char in "&%$#_{}":
        bare = bare.replace(f"\\{char}", "")
    assert not set(bare) & set("\\&%$#_{}^~\n")
