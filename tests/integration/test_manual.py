"""The commands and programs in the manual run as written, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eor_gp

from support.hosts import MONTEPYTHON, cobaya_loglikes, montepython_loglikes, needs_montepython

ROOT = Path(__file__).parents[2]


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text())
    return [(language, text) for language, text in found if language in languages]


def follow(steps, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["PYTHONDONTWRITEBYTECODE"] = "1"  # into MontePython's tree
    for language, text in steps:
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, text + done.stdout + done.stderr


def test_the_readme(tmp_path):
    steps = [
        step
        for step in blocks("README.md", "sh", "python")
        if not re.search(r"make |pip |MONTEPYTHON", step[1])
    ]
    follow(steps, tmp_path)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["converged"] and summary["predictive"]["acceptable"] and "eor_tau" not in summary["chi2"]


def test_the_tutorial(tmp_path):
    steps = blocks("docs/tutorial.md", "sh", "python")
    follow(steps[:-1], tmp_path)
    before, after = (
        json.loads((tmp_path / name / "summary.json").read_text()) for name in ("mine", "forecast")
    )
    assert after["parameters"]["z_reio"]["sd"] < before["parameters"]["z_reio"]["sd"]
    if not MONTEPYTHON.is_dir():
        pytest.skip("all ran but the last step, which needs MONTEPYTHON_DIR")
    follow(steps[-1:], tmp_path)
    assert (tmp_path / "mcmc/mcmc.h_info").exists()


def test_the_python_examples(tmp_path):
    follow(blocks("docs/samplers.md", "python")[-2:], tmp_path)
    (tmp_path / "x.param").write_text(blocks("docs/samplers.md", "python")[0][1])
    assert eor_gp.Posterior(eor_gp.read_param(tmp_path / "x.param")).names == ("log10_fesc_xi",)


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
