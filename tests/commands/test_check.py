import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.base import formats
from eor_gp.base.storage import read_json
from eor_gp.checks import entries as check_entries
from eor_gp.checks.tau import TauSamples
from eor_gp.commands.batch import finish
from eor_gp.commands.check import CHECKS
from eor_gp.figures.checks import FIGURES
from eor_gp.inference.folder.reading import read_fit
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reports.checks import format_checks

from support.finished import SAMPLING, fractions, modern_fit, tanh_run, written

check = partial(eor_gp.check, workers=1)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check") / "run"
    return finish(tanh_run(tau="0.06+-0.002"), folder, SAMPLING), folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original[1], tmp_path / "moved run")


def test_fit_is_read_back(original, folder):
    before, after = original[0], read_fit(folder)
    assert after.posterior.run == before.posterior.run and after.ess == before.ess
    for name, values in {**before.samples, **before.loglikes}.items():
        np.testing.assert_allclose({**after.samples, **after.loglikes}[name], values, rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("chain.txt", lambda text: text[: text.index("\n", len(text) // 2)], "cut or edited"),
        ("chain.txt", lambda text: text + "1 2 3\n", "damaged"),
        ("chain.txt", lambda text: "", "damaged"),
        ("run.param", lambda text: text.replace("20.0", "19.0"), r"changed since.*z_reio"),
        (
            "summary.json",
            lambda text: text.replace('"converged": true', '"converged": false'),
            "not converged",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:loadtxt")
def test_altered_folder_is_refused(folder, name, edit, message):
    (folder / name).write_text(edit((folder / name).read_text()))
    with pytest.raises(InputError, match=message):
        read_fit(folder)


def test_changed_data_are_refused(tmp_path, folder, monkeypatch):
    written(
        tanh_run(fractions(tmp_path / "q.csv", [(7, 0.5, 0.1, "A")]), reionization_width=1.0),
        tmp_path / "own",
    )
    fractions(tmp_path / "q.csv", [(7, 0.6, 0.1, "A")])
    with pytest.raises(InputError, match=r"changed since.*eor_qhii"):
        read_fit(tmp_path / "own")
    monkeypatch.setattr(
        "eor_gp.likelihoods.qhii.load_qhii",
        lambda name, load=eor_gp.likelihoods.qhii.load_qhii: load("qhii_paper"),
    )
    with pytest.raises(InputError, match="eor_qhii no longer gives"):
        read_fit(folder)


def test_all_checks_are_made_once(folder, monkeypatch):
    found = check(folder)
    assert [*found] == [*CHECKS] and found == read_json(folder / "checks/checks.json", formats.CHECKS)[
        "checks"
    ]
    assert all((folder / "checks" / f"{name}.pdf").is_file() for name in FIGURES)
    text = format_checks(found)
    assert "skipped" not in text and "The run's own CMB tau, 0.06+-0.002, was taken out" in text

    alone = TauSamples.of(modern_fit()).statistics
    assert found["tension"]["tau"]["median"] == pytest.approx(alone["median"], abs=0.15 * alone["sd"])
    monkeypatch.delattr(check_entries, "predictive_check")
    assert check(folder, only="predictive") == {"predictive": found["predictive"]}
    assert [row["tau"] for row in check(folder, only="tension", tau="0.1+-0.01")["tension"]["cmb"]] == [0.1]

    finish(tanh_run(tau="0.06+-0.002"), folder, Sampling(ess=20_000))
    check(folder, only="evidence")
    assert [*read_json(folder / "checks/checks.json", formats.CHECKS)["checks"]] == ["evidence"]
    assert not [*folder.glob("checks/*.png")]


def test_tension_is_refused_if_the_cmb_cannot_be_taken_out(tmp_path):
    written(tanh_run().with_options("eor_prior", gaussian={"tau_reio": [0.054, 0.007]}), tmp_path)
    with pytest.raises(InputError, match=r"eor_prior\.gaussian already tells"):
        check(tmp_path, only="tension")


def test_wrong_input(folder, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'profile'"):
        check(folder, only=["profiel"])
    with pytest.raises(InputError, match="holds no finished run"):
        check(tmp_path)
    with pytest.raises(InputError, match="needs a value and its errors"):
        check(folder, tau="0.09")


def test_command_line_takes_several_names_and_workers(folder):
    command = [
        sys.executable,
        "-m",
        "eor_gp",
        "check",
        folder,
        "--only",
        "profile",
        "Predictive",
        "--workers",
        "2",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stdout.splitlines() if line.startswith("==")] == [
        "== predictive",
        "== profile",
    ]


def test_checks_that_would_call_class_at_every_point_are_skipped(original, monkeypatch):
    result = replace(original[0], samples={"z_reio": original[0].samples["z_reio"]})
    for module in ("commands.check_entries", "inference.tau"):
        monkeypatch.setattr(f"eor_gp.{module}.needs_surrogate", lambda _: True)
    with pytest.raises(InputError, match="would call CLASS"):
        check_entries.evidence_entry(result, 0)
    with pytest.raises(InputError, match="lacks tau_reio"):
        check_entries.prior_entry(result, 0)
