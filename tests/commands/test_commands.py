"""The command line, as a user meets it: results, wrong input, and runs that are killed or run out of disk."""

import json
import resource
import subprocess
import sys
import time

import numpy as np
import pytest
from getdist import loadMCSamples

import eor_gp
from eor_gp.inference.reconstruction import Choices, reconstruction_run

EOR_GP = [sys.executable, "-m", "eor_gp"]
SMALL = """data.experiments = ['eor_qhii', 'eor_tau']
data.parameters['log10_fesc_xi'] = [25.1, 23.5, 27.5, 0.1, 1, 'cosmo']
data.parameters['C_HII'] = [5, 1, 10, 2, 1, 'cosmo']
data.parameters['tau_reio'] = [0, None, None, 0, 1, 'derived']
"""


def cli(*arguments, **options):
    return subprocess.run([*EOR_GP, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("résultats de l'été")
    data = ["--uv", "uv17_a", "--qhii", "qhii_paper", "--tau", "paper_prior"]
    done = cli("reconstruct", *data, "--model", "nodes", "--clumping", 5, "-o", folder)
    assert done.returncode == 0, done.stderr
    return folder, json.loads((folder / "summary.json").read_text()), done.stdout


def test_reconstruct_meets_an_independent_fit_and_writes_what_it_promises(nodes):
    folder, summary, printed = nodes
    independent = {"log10_fesc_xi": (25.10, 0.1), "tau_reio": (0.0525, 0.002), "z_reio": (7.24, 0.2)}
    for name, (value, tolerance) in independent.items():
        assert summary["parameters"][name]["median"] == pytest.approx(value, abs=tolerance)
    assert summary["format"] == 1 and summary["converged"] and summary["ess"] >= 2000
    assert summary["chi2"].keys() == {"eor_uv", "eor_qhii", "eor_tau"}
    assert all(summary["chi2"][name] <= summary["chi2_mean"][name] for name in ("eor_uv", "eor_qhii"))
    assert all(word in printed for word in ("tau_reio", "eor_qhii", "Converged"))

    chain, tau = loadMCSamples(str(folder / "chain"), no_cache=True), summary["parameters"]["tau_reio"]
    assert chain.mean("tau_reio") == pytest.approx(tau["mean"], rel=1e-6)
    assert chain.ranges.getLower("log10_fesc_xi") == 23.5
    assert [tau[key] for key in ("lo95", "lo68", "median", "hi68", "hi95")] == pytest.approx(
        np.quantile(chain["tau_reio"], [0.025, 0.15865, 0.5, 0.84135, 0.975]), abs=1e-5
    )
    again = json.loads(cli("history", folder / "xe.txt", "--json").stdout)
    assert again["tau_reio"] == pytest.approx(summary["class_tau_reio"], abs=1e-5)
    assert again["tau_reio"] == pytest.approx(tau["median"], abs=2e-4)
    assert all(
        (folder / f"{name}.pdf").exists() for name in ("triangle", "uv_density", "ionized_fraction", "cl_ee")
    )

    posterior = eor_gp.Posterior(eor_gp.read_param(folder / "reconstruction.param"))
    at_best = posterior(np.loadtxt(folder / "reconstruction.bestfit"))[0]
    assert -2 * at_best == pytest.approx(sum(summary["chi2"].values()), abs=1e-4)
    widths = np.sqrt(np.diag(np.loadtxt(folder / "reconstruction.covmat")))
    assert widths == pytest.approx([summary["parameters"][name]["sd"] for name in posterior.names], rel=1e-3)


def test_the_shipped_reconstruction_is_the_default_one():
    shipped, default = eor_gp.read_param("reconstruction"), reconstruction_run(Choices())
    assert (shipped.settings, shipped.likelihoods) == (default.settings, default.likelihoods)
    bounds = [
        [(name, p.lower, p.upper, bool(p.step)) for name, p in run.parameters.items()]
        for run in (shipped, default)
    ]
    assert bounds[0] == bounds[1]


def test_a_run_survives_a_kill_and_a_full_disk(tmp_path):
    (tmp_path / "x.param").write_text(SMALL)
    command, folder = ["run", "-p", tmp_path / "x.param", "--ess", 20000, "-o"], tmp_path / "out"
    with subprocess.Popen([*EOR_GP, *map(str, command), folder], stderr=subprocess.DEVNULL) as victim:
        while not (folder / "checkpoint.npz").exists() and victim.poll() is None:
            time.sleep(0.01)
        victim.kill()
    assert not (folder / "summary.json").exists()

    full = cli(
        *command, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    )
    assert full.returncode == 1 and "error:" in full.stderr and "Traceback" not in full.stderr
    assert not (folder / "summary.json").exists()

    resumed = eor_gp.run(tmp_path / "x.param", folder, ess=20000)
    assert (
        resumed["parameters"] == eor_gp.run(tmp_path / "x.param", tmp_path / "whole", ess=20000)["parameters"]
    )
    (tmp_path / "x.param").write_text(SMALL.replace("27.5", "27"))
    with pytest.raises(eor_gp.InputError, match="differs in: log10_fesc_xi"):
        eor_gp.run(tmp_path / "x.param", folder)


def test_a_chain_that_has_not_converged_says_so(tmp_path):
    (tmp_path / "x.param").write_text(SMALL)
    done = cli("run", "-p", tmp_path / "x.param", "-o", tmp_path / "out", "--max-steps", 10)
    assert done.returncode == 3 and "NOT CONVERGED" in done.stdout
    assert json.loads((tmp_path / "out/summary.json").read_text())["converged"] is False


def test_a_users_text_stays_text_in_figures(tmp_path):
    rows = "".join(f"{z},{Q},0.1,_a $\\bad{{ 50% [b]x\n" for z, Q in [(6, 0.9), (7, 0.5), (8, 0.2)])
    (table := tmp_path / "$\\q^.csv").write_text("z,Q,err,reference\n" + rows)
    summary = eor_gp.reconstruct(tmp_path / "out", model="tanh", qhii=table, ess=200)
    assert summary["parameters"]["z_reio"]["median"] == pytest.approx(7.2, abs=0.3)
    assert summary["data"]["eor_qhii"]["references"] == ("_a $\\bad{ 50% [b]x",)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("reconstruct --model node -o out", "Did you mean 'nodes'"),
        ("reconstruct --uv none -o out", "needs UV data"),
        ("reconstruct --model tanh --clumping 3 -o out", "no parameter 'C_HII'"),
        ("reconstruct --clumping 1e9 -o out", "must lie between 0 and 1000"),
        ("run -p sarass -o out", "Did you mean 'saras'"),
        ("run -p ./absent/x.param -o out", "absent/x.param"),
        ("mock -p reconstruction -o out", "nothing to mock"),
        ("reconstruct --qhii qhii_paper --qhii=qhii_modern -o out", "--qhii is given more than once"),
        ("simulate --omega-b 0.0224 -o out", "looks like Omega_b h"),
        ("history absent.txt", "absent.txt"),
        ("montepython-setup . -o out", "MontePython.py"),
        ("reproduce table1 -o out", "Did you mean 'gp-table1'"),
    ],
)
def test_wrong_input_gets_a_message_and_leaves_nothing(tmp_path, monkeypatch, arguments, words):
    from eor_gp.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["eor-gp", *arguments.split()])
    with pytest.raises(SystemExit, match=f"error: .*{words}"):
        main()
    assert not any(tmp_path.iterdir())


def test_help_waits_for_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *EOR_GP[1:], "--help"], capture_output=True, text=True
    )
    assert "reconstruct" in done.stdout and "numpy" not in done.stderr
