"""Campaigns, and training on them, in boxes of 16^3 cells."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eor_gp
from eor_gp import InputError
from eor_gp.cli.sims import _ranges
from eor_gp.commands.train import score_table
from eor_gp.reionization.emulator_tables import load_held_out, load_mock, load_volume_weighting
from eor_gp.sims.training.campaign import read_part
from eor_gp.sims.training.design import DEFAULT_RANGES, PARTS, Design
from eor_gp.sims.training.regression import error_law

RANGES = {"z": (6.5, 8.0), "log10_Mmin": (8.0, 10.0), "w0": (-1.0, -1.0), "Q_HI": (0.2, 1.0)}
SMALL = {"box": 32.0, "cells": 16, "held_out": 3, "held_out_pairs": 4, "ranges": RANGES}
COMMAND = ["-m", "eor_gp", "campaign", "--cosmologies=30"]
COMMAND += [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items() if name != "ranges"]
COMMAND += [f"--range={name}={low}:{high}" for name, (low, high) in RANGES.items()]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return eor_gp.campaign(tmp_path_factory.mktemp("campaign"), cosmologies=30, workers=1, **SMALL)


def assert_same(folder, other):
    for part in PARTS:
        np.testing.assert_equal(read_part(folder, part), read_part(other, part))


def test_a_killed_campaign_resumes_and_workers_change_nothing(campaign, tmp_path):
    with subprocess.Popen([sys.executable, *COMMAND, "--workers", "2", "-o", tmp_path]) as process:
        while process.poll() is None and not any(tmp_path.glob("training/0*.npz")):
            time.sleep(0.005)
        process.kill()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/0*.npz")}
    assert 0 < len(finished) < 33
    eor_gp.campaign(tmp_path, cosmologies=30, workers=1, **SMALL)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert_same(tmp_path, campaign)


def test_mpi_ranks_give_the_same_campaign(campaign, tmp_path):
    launcher = [Path(sys.executable).with_name("mpiexec"), "-launcher", "fork", "-n", "3"]
    python = [sys.executable, "-m", "mpi4py.futures"]
    subprocess.run([*launcher, *python, *COMMAND, "--mpi", "-o", tmp_path], check=True, timeout=300)
    assert_same(tmp_path, campaign)


def test_a_campaign_is_not_mixed_with_another(campaign):
    with pytest.raises(InputError, match="differs in: seed"):
        eor_gp.campaign(campaign, seed=2, workers=1, **SMALL)


def test_the_design_fills_its_box_evenly_with_fresh_seeds():
    design = Design()
    tasks = [design.task("training", i) for i in range(16)]
    assert np.histogram([task.shape["h"] for task in tasks], 16, DEFAULT_RANGES["h"])[0].tolist() == [1] * 16
    held = design.task("held-out", 0)
    assert [epoch.parameters["z"] for epoch in held.epochs[1:]] == [6, 7, 9, 12]
    seeds = [seed for task in (*tasks, held) for seed in task.seeds]
    assert len({np.random.SeedSequence(seed).generate_state(1)[0] for seed in seeds}) == 26
    assert replace(design, seed=2).task("training", 0).shape != tasks[0].shape


@given(st.floats(0, 1), st.floats(11, 12), st.floats(-12, -0.5))
def test_the_design_asks_for_no_more_than_the_largest_zeta(quantile, log10_Mmin, log10_fcoll):
    Q_HI = Design().neutral_fraction(quantile, log10_Mmin, 10**log10_fcoll)
    assert 0 < Q_HI <= 1
    assert 1000 * 10**log10_fcoll + 1e-14 >= 1 - Q_HI


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        (["omega_m=0.2:0.3"], "Did you mean 'Omega_m'"),
        (["zeta=1:40"], "max-zeta"),
        (["z=9:6"], "must rise"),
        (["h=60:80"], "h must lie"),
        (["z=6-9"], "NAME=LOW:HIGH"),
        (["z=6", "z=7"], "twice"),
    ],
)
def test_wrong_ranges_are_refused(tmp_path, ranges, message):
    with pytest.raises(InputError, match=message):
        eor_gp.campaign(tmp_path, ranges=_ranges(ranges))


def test_an_emulator_trained_on_a_campaign_predicts_its_held_out_points(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr("eor_gp.commands.train.draw_validation", lambda *_: None)
    with monkeypatch.context() as stop, pytest.raises(ZeroDivisionError):
        stop.setattr("eor_gp.commands.train.compare", lambda *_: 1 / 0)
        eor_gp.train(campaign, tmp_path, effort=0.01)
    monkeypatch.delattr("eor_gp.sims.training.networks.distil")  # the networks were kept
    scores = eor_gp.train(campaign, tmp_path, effort=0.01)
    main = scores["subsets"]["0.05 < Q_HI < 0.95"]
    assert main["auto"][0] < 6 and main["matter"][0] < 2 and scores["r2"]["Q_HI"] > 0.999
    assert f"{main['auto'][0]:.2f} / " in score_table(json.loads((tmp_path / "scores.json").read_text()))
    held, emulator = load_held_out(tmp_path), eor_gp.load_emulator(tmp_path)
    again = emulator(
        Q_HI=held.true.Q_HI, **{name: held.points[name] for name in DEFAULT_RANGES if name != "Q_HI"}
    )
    np.testing.assert_allclose(again.auto, held.predicted.auto)
    assert np.std((again.auto - held.true.auto) / again.error("auto")) == pytest.approx(1, abs=0.3)
    for outside, message in (({"w0": -0.9}, "w0 = -0.9"), ({"zeta": 100}, "gives a Q_HI outside")):
        with pytest.raises(InputError, match=message):
            eor_gp.emulate(emulator=tmp_path, **outside)


def test_training_says_what_a_folder_lacks(tmp_path):
    with pytest.raises(InputError, match="not the output folder"):
        eor_gp.train(tmp_path, tmp_path / "out")
    folder = eor_gp.campaign(tmp_path / "few", cosmologies=1, workers=1, **SMALL | {"held_out": 0})
    with pytest.raises(InputError, match="no finished held-out"):
        eor_gp.train(folder, tmp_path / "out")
    eor_gp.campaign(folder, cosmologies=1, workers=1, **SMALL)
    with pytest.raises(InputError, match="more cosmologies"):
        eor_gp.train(folder, tmp_path / "out")


def test_the_error_law_recovers_a_known_one():
    random = np.random.default_rng(1)
    terms = random.normal(size=(3000, 2))
    residuals = random.normal(size=(3000, 3)) * np.exp(terms @ [0.5, -0.2])[:, None] * [1, 0.1, 0.01]
    expected = [[0.5] * 3, [-0.2] * 3, np.log([1, 0.1, 0.01])]
    np.testing.assert_allclose(error_law(terms, residuals), expected, atol=0.04)


def test_tabulate_makes_what_the_loaders_read(tmp_path):
    eor_gp.tabulate(tmp_path, realizations=3, cells=16, workers=1)
    mock = load_mock(20, tmp_path)
    assert mock.realizations.auto.shape == (3, 10) and mock.parameters["zeta"] == 20
    assert pytest.approx(0.3, abs=0.08) == mock.mean.Q_HI
    assert load_volume_weighting(9, 2, tmp_path)(0.5) == pytest.approx(load_volume_weighting()(0.5), abs=0.02)
