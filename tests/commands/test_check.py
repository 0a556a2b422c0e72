import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import eor_gp
from eor_gp import InputError, Posterior, Run
from eor_gp.base import formats
from eor_gp.base.parallel import SERIAL
from eor_gp.base.storage import read_json
from eor_gp.checks import registry
from eor_gp.checks.predictive import check_predictive
from eor_gp.checks.profile import check_profile
from eor_gp.commands.batch import finish, read_to_evaluate
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reports.checks import format_checks
from eor_gp.reports.records import ChecksRecord

from support.finished import fractions, integrated, tanh_run, written
from support.records import departures
from support.surrogates import class_runs, horizon_run

pytestmark = pytest.mark.slow
check = partial(eor_gp.check, workers=1)
ROWS = [(7, value, 0.15, f"At {value}") for value in (0.45, 0.48, 0.5, 0.52, 0.55)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = fractions(tmp_path_factory.mktemp("data") / "q.csv", ROWS)
    return tanh_run(table, "0.055+-0.007", reionization_width=1.5)


@pytest.fixture(scope="module")
def original(run, tmp_path_factory):
    return written(run, tmp_path_factory.mktemp("check") / "run")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved run")


def stored(folder):
    return read_json(folder / "checks/checks.json", formats.CHECKS)["checks"]


def failing(monkeypatch, name, error):
    """Make the check of this name raise `error`."""

    def fail(fit, settings):
        raise error

    checks = [replace(each, compute=fail) if each.name == name else each for each in registry.CHECKS]
    monkeypatch.setattr(registry, "CHECKS", checks)
    monkeypatch.setattr(sys.modules["eor_gp.commands.check"], "CHECKS", checks)


def test_all_checks_are_returned_stored_and_drawn(folder, drawn):
    found = check(folder)
    assert list(found) == list(ChecksRecord.__annotations__)
    assert departures(found, ChecksRecord) == []
    assert found == stored(folder)
    assert drawn.keys() == found.keys() - {"evidence"}
    assert "The run's own CMB tau, 0.055+-0.007, was taken out" in format_checks(found)


def test_a_killed_command_keeps_the_checks_that_ended_and_does_not_repeat_them(folder, drawn, monkeypatch):
    failing(monkeypatch, "profile", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        check(folder, only=["predictive", "profile"])
    before = stored(folder)
    assert list(before) == ["predictive"]
    failing(monkeypatch, "predictive", KeyboardInterrupt())
    assert check(folder, only="predictive") == before


def test_other_settings_or_another_chain_make_a_check_anew(run, folder, drawn):
    check(folder, only="tension")
    assert [cmb["tau"] for cmb in check(folder, only="tension", tau="0.1+-0.01")["tension"]["cmb"]] == [0.1]
    (folder / "checks/tension.png").touch()
    finish(run, folder, Sampling(ess=20_000))
    check(folder, only="predictive")
    assert list(stored(folder)) == ["predictive"]
    assert not (folder / "checks/tension.png").exists()


def test_a_check_that_a_run_cannot_have_is_skipped_unless_it_was_named(folder, drawn, monkeypatch):
    for each in registry.CHECKS:
        failing(monkeypatch, each.name, InputError("Not for this run."))
    assert format_checks(check(folder)).startswith("== predictive (skipped)\nNot for this run.\n")
    with pytest.raises(InputError, match="prior: Not for this run"):
        check(folder, only="prior")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["profiel"]}, "Did you mean 'profile'"),
        ({"tau": "0.09"}, "needs a value and its errors"),
        ({}, "holds no finished run"),
    ],
)
def test_wrong_input(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        check(tmp_path, **options)


def test_command_line_takes_several_names_and_workers(folder):
    options = ["--only", "evidence", "Predictive", "--workers", "2"]
    done = subprocess.run(
        [sys.executable, "-m", "eor_gp", "check", folder, *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stdout.splitlines() if line.startswith("==")] == [
        "== predictive",
        "== evidence",
    ]


def test_a_run_on_the_surrogate_has_every_check_and_hardly_calls_class(tmp_path, drawn):
    """omega_cdm varies, and the chain has a sound horizon that only CLASS can give."""
    flat = tanh_run(fractions(tmp_path / "q.csv", ROWS), reionization_width=1.5)
    run = Run({**flat.parameters, **horizon_run(sd=0.3).parameters}, flat.settings, flat.likelihoods)
    run = run.with_parameter("omega_cdm", step=0.001).with_options(
        "eor_prior", gaussian={"omega_cdm": [0.12, 0.001]}
    )
    folder = written(run, tmp_path / "run")
    with class_runs() as runs:
        found = check(folder)
    assert not [name for name, record in found.items() if "skipped" in record]
    assert len(runs) < 30

    # The history hardly depends on the cosmology, so a run without it has the same results.
    exact = integrated(flat)
    assert found["predictive"]["p"] == pytest.approx(check_predictive(exact).p, abs=0.02)
    assert found["profile"]["hi95"] == pytest.approx(check_profile(exact).hi95, abs=2e-4)
    on_grid = exact.posterior(np.linspace(4, 20, 2001)[:, None])
    assert found["evidence"]["ln_z"] == pytest.approx(np.log(np.exp(on_grid).mean()), abs=0.1)

    on_derived = Posterior(run.with_options("eor_prior", gaussian={"rs_d": [147.0, 0.3]}))
    on_surrogate = on_derived.with_solver(read_to_evaluate(folder, SERIAL).posterior.theory.solver)
    with pytest.raises(InputError, match="'rs_d' cannot be normalised"):
        RunPrior(on_surrogate).ln_volume(np.random.default_rng(0))
