import json
import os
import sys

import numpy as np
import pytest
from getdist import loadMCSamples

import eor_gp
from eor_gp.inference.fit import statistics
from eor_gp.inference.folder.reading import read_fit

from support.command_line import cli
from support.finished import paper_fit

pytestmark = pytest.mark.slow

LINE = """
from eor_gp import Derived, History, Model, Parameter

class Step(Model):
    name = "eor_step"
    weighting = "equal"
    parameters = {"z_step": Parameter(8.0, lower=5.0, upper=15.0, step=1.0, label="z_s")}
    derived = {"a_step": Derived(lambda prediction: 1 / (1 + prediction.values["z_step"]), label="a_s")}

    def history(self, batch):
        return History.tanh(batch.values["z_step"], 1.0, batch.background)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run by a user whose home cannot be written, and whose matplotlib wants LaTeX and a missing backend."""
    root = tmp_path_factory.mktemp("résultats de l'été")
    (root / "matplotlibrc").write_text("text.usetex: True\nsavefig.format: svg\nsavefig.bbox: tight\n")
    (root / "home").write_text("A file, in which not even root can make a folder.")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "EOR_GP_"))}
    environment = kept | {"HOME": str(root / "home"), "MPLBACKEND": "absent", "PATH": ""}
    options = ["--model", "tanh", "--weighting", "equal", "--qhii", "qhii_paper", "--tau", "planck18"]
    done = cli("reconstruct", *options, "--workers", 2, "-o", "out", cwd=root, env=environment)
    assert done.returncode == 0, done.stderr
    return root / "out", json.loads((root / "out/summary.json").read_text()), done.stdout


def test_the_posterior_is_that_of_a_quadrature(finished):
    _, summary, _ = finished
    reference = paper_fit()
    for name in ("z_reio", "reionization_width", "tau_reio"):
        expected = statistics(reference.samples[name], reference.weights)
        found = summary["parameters"][name]
        assert found["mean"] == pytest.approx(expected["mean"], abs=0.1 * expected["sd"])
        assert found["sd"] == pytest.approx(expected["sd"], rel=0.1)


def test_the_printed_table_is_the_summarys(finished):
    _, summary, printed = finished
    (row,) = (line.split() for line in printed.splitlines() if line.startswith("tau_reio "))
    tau = summary["parameters"]["tau_reio"]
    expected = [
        tau["median"],
        tau["hi68"] - tau["median"],
        tau["lo68"] - tau["median"],
        tau["lo95"],
        tau["hi95"],
    ]
    assert [float(cell) for cell in row[1:] if cell != "to"] == pytest.approx(expected, abs=1e-4)
    assert "Converged" in printed


def test_getdist_reads_the_chain(finished):
    folder, summary, _ = finished
    chain = loadMCSamples(str(folder / "chain"), no_cache=True)
    assert chain.mean("tau_reio") == pytest.approx(summary["parameters"]["tau_reio"]["mean"], rel=1e-6)
    assert chain.mean("chi2_eor_qhii") == pytest.approx(summary["chi2_mean"]["eor_qhii"], rel=1e-6)
    assert (chain.ranges.getLower("z_reio"), chain.ranges.getUpper("z_reio")) == (4, 20)


def test_the_median_history_has_the_posteriors_tau_in_class_too(finished):
    folder, summary, _ = finished
    tau = eor_gp.history(folder / "xe.txt")["tau_reio"]
    assert tau == pytest.approx(summary["class_tau_reio"], abs=1e-5)
    assert tau == pytest.approx(summary["parameters"]["tau_reio"]["median"], abs=3e-4)


def test_the_inputs_for_montepython_hold_the_best_fit_and_the_widths(finished):
    folder, summary, _ = finished
    posterior = eor_gp.Posterior(eor_gp.read_param(folder / "reconstruction.param"))
    (at_best,) = posterior(np.loadtxt(folder / "reconstruction.bestfit"))
    assert -2 * at_best == pytest.approx(sum(summary["chi2"].values()), abs=1e-4)
    widths = np.sqrt(np.diag(np.loadtxt(folder / "reconstruction.covmat")))
    assert widths == pytest.approx([summary["parameters"][name]["sd"] for name in posterior.names], rel=1e-6)


def test_the_users_settings_change_no_figure(finished):
    from matplotlib.image import imread

    folder, _, _ = finished
    shapes = {name: imread(folder / f"{name}.png").shape[:2] for name in ("triangle", "xe")}
    assert shapes == {"triangle": (1250, 1250), "xe": (720, 1000)}


def test_a_users_model_and_table_in_memory_have_their_results_though_no_figure_can_be_saved(
    tmp_path, monkeypatch
):
    def fail(canvas, stem):
        raise OSError(f"cannot save {stem}")

    (tmp_path / "eor_step.py").write_text(LINE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "eor_step", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("eor_gp.figures.style.save", fail)
    table = {"z": [7.0], "Q": [0.5], "err": [0.02]}
    with pytest.raises(OSError, match="cannot save"):
        eor_gp.reconstruct("~/out", model="eor_step", qhii=table, ess=500, workers=1)
    found = json.loads((tmp_path / "out/summary.json").read_text())["parameters"]
    assert found["z_step"]["median"] == pytest.approx(7.0, abs=0.01)
    assert found["a_step"]["median"] == pytest.approx(1 / 8, abs=2e-4)
    assert "a_step*\ta_s" in (tmp_path / "out/chain.paramnames").read_text()
    assert read_fit(tmp_path / "out").posterior.likelihoods["eor_qhii"].data.z.tolist() == [7.0]
