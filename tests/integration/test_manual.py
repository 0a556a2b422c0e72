"""The commands and programs in the manual run as written, and its links lead somewhere.

Blocks that install are left out. So are the programs that tests/released runs word for word, and the
model and the observable of extending.md, which test_extending.py runs.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eor_gp
from eor_gp.cli import main

from support.hosts import MONTEPYTHON, cobaya_loglikes, montepython_loglikes, needs_montepython

ROOT = Path(__file__).parents[2]
RELEASED = {
    "\n".join(lines) + "\n"
    for lines in json.loads((ROOT / "tests/released/manual.json").read_text()).values()
}

# Options that make a command small, where the manual does not give them itself.
SMALL_BOX = {"--box": "32", "--cells": "16"}
SMALLER = {
    "simulate": {"--threads": "1"},
    "campaign": {
        **SMALL_BOX,
        "--cosmologies": "8",
        "--held-out": "2",
        "--held-out-pairs": "2",
        "--workers": "1",
    },
    "train": {"--effort": "0.02"},
    "reconstruct": {"--ess": "500", "--workers": "1"},
    "run": {"--ess": "500", "--workers": "1"},
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Work in an empty folder, with this environment's programs first on the path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or else into MontePython's tree


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text())
    return [(language, text) for language, text in found if language in languages]


def read_json(path):
    return json.loads(Path(path).read_text())


def shell(text):
    done = subprocess.run(["bash", "-ec", text], capture_output=True, text=True)
    assert done.returncode == 0, text + done.stdout + done.stderr


def small_command(line):
    """Run a line that begins with eor-gp in this process, which spares its start, and at a small size."""
    _, command, *words = shlex.split(line, comments=True)
    options = SMALLER.get(command, {})
    if command == "simulate" and "--density" not in words:
        options = options | SMALL_BOX
    for option, value in options.items():
        if option in words:
            words[words.index(option) + 1] = value
        else:
            words += [option, value]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", ["eor-gp", command, *words])
        main()
    assert ending.value.code == 0, line


def follow(steps):
    """Run each block. Of a command under MPI, which other tests start, only the options are parsed."""
    for language, text in steps:
        if language == "python":
            exec(text, {})
            continue
        for piece in re.split(r"(?m)^((?:mpiexec .*)?eor-gp .*)$", text):
            if piece.startswith("mpiexec"):
                small_command(piece[piece.index("eor-gp") :].partition("#")[0] + " --help")
            elif piece.startswith("eor-gp"):
                small_command(piece)
            elif piece.strip():
                shell(piece)


def new_programs(page):
    """A page's Python that has changed since the release, apart from the lines of .param files."""
    programs = blocks(page, "python")
    return [step for step in programs if step[1] not in RELEASED and not step[1].startswith("data.")]


@pytest.mark.slow
def test_the_readme_as_a_user_runs_it():
    for language, text in blocks("README.md", "sh", "python"):
        if language == "python":
            exec(text, {})
        elif not re.search(r"make |pip |MONTEPYTHON", text):
            shell(text)
    summary = read_json("out/summary.json")
    assert summary["converged"]
    assert summary["predictive"]["acceptable"]
    assert "eor_tau" not in summary["chi2"]


@pytest.mark.slow
def test_the_tutorial(drawn):
    *steps, (_, under_montepython) = blocks("docs/tutorial.md", "sh", "python")
    follow(steps)
    before, after = (read_json(f"{name}/summary.json")["parameters"] for name in ("mine", "forecast"))
    assert after["z_reio"]["sd"] < before["z_reio"]["sd"]
    if not MONTEPYTHON.is_dir():
        pytest.skip("all ran but the last step, which needs MONTEPYTHON_DIR")
    shell(under_montepython)
    assert r"\tau{}_{reio }" in Path("mcmc/mcmc.h_info").read_text()


@pytest.mark.slow
def test_the_page_on_the_emulator(drawn, capsys):
    follow(blocks("docs/emulator.md", "sh") + new_programs("docs/emulator.md"))
    assert '"Q_HI": 0.8' in capsys.readouterr().out
    trained = eor_gp.load_emulator("out/emulator")
    assert trained(Q_HI=0.5).delta2_21.min() > 0


@pytest.mark.slow
def test_the_page_on_simulations(drawn):
    delta = np.random.default_rng(0).uniform(-0.5, 0.5, (32, 32, 32))
    np.save("delta.npy", delta)
    np.savez("run.npz", delta=delta, fcoll=0.03 * (1 + delta))
    smaller = {
        "Box()": "Box(32, 16, 32)",
        "cells=64, particles=128": "cells=16, particles=32",
        "0.8)\n\n": "0.8, box=32, cells=16)\n\n",
    }
    programs = []
    for language, text in new_programs("docs/simulations.md"):
        for old, new in smaller.items():
            text = text.replace(old, new)
        programs.append((language, text))
    follow(blocks("docs/simulations.md", "sh") + programs)
    assert len(read_json("out/six/summary.json")["models"]) == 6
    assert read_json("out/haloes/summary.json")["Q_HI"] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.slow
def test_the_page_on_the_class_patch():
    from classy_reio import Class

    follow(new_programs("docs/class-patch.md"))
    ((_, table),) = blocks("docs/class-patch.md", "")
    Path("table.txt").write_text(table)
    cosmo = Class()
    cosmo.set(reio_parametrization="reio_table", reio_table_file="table.txt")
    cosmo.compute(["thermodynamics"])
    assert cosmo.z_reio() == pytest.approx(7.0, abs=0.01)


@pytest.mark.slow
def test_the_page_on_samplers():
    follow(new_programs("docs/samplers.md"))
    Path("x.param").write_text(blocks("docs/samplers.md", "python")[0][1])
    assert eor_gp.Posterior(eor_gp.read_param("x.param")).names == ("log10_fesc_xi",)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["Cobaya", pytest.param("MontePython", marks=needs_montepython)])
def test_the_new_likelihood(tmp_path, monkeypatch, engine):
    (tmp_path / "eor_duration.py").write_text(blocks("docs/extending.md", "python")[0][1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "x.param").write_text(
        "data.experiments = ['eor_prior', 'eor_duration']\neor_duration.error = 0.25\n"
        "data.parameters['C_HII'] = [5, 1, 10, 1, 1, 'cosmo']\n"
        "data.parameters['duration_offset'] = [0, -1, 1, 0.1, 1, 'nuisance']\n"
    )
    run, offsets = eor_gp.read_param(tmp_path / "x.param"), np.array([0.0, 0.3])
    duration = eor_gp.Theory({"C_HII": 3}).predict().history.delta_z
    expected = -0.5 * ((duration + offsets - 2.5) / 0.25) ** 2 - 0.5 * (offsets / 0.2) ** 2
    np.testing.assert_allclose(eor_gp.Posterior(run)([[3, offset] for offset in offsets]), expected)
    points = [{"C_HII": 3.0, "duration_offset": offset} for offset in offsets.tolist()]
    if engine == "Cobaya":
        results = cobaya_loglikes(run, points)
    else:
        eor_gp.montepython_setup(MONTEPYTHON, tmp_path / "mp", ["eor_duration"])
        results = montepython_loglikes(tmp_path / "mp", tmp_path / "x.param", tmp_path / "chains", points)
    np.testing.assert_allclose([result["eor_prior"] + result["eor_duration"] for result in results], expected)


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken
