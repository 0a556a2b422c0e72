"""Chains that were made with exact CLASS, or with none, so that the right weights are known."""

import cobaya
import numpy as np
import pytest

import eor_gp
from eor_gp import InputError, Posterior
from eor_gp.adapters.cobaya_input import cobaya_input

from support.hosts import MONTEPYTHON, USER_RUN, install_user_modules, montepython, needs_montepython, python


def with_cobaya(folder):
    info = cobaya_input(eor_gp.read_param(folder / "x.param"))
    info["sampler"] = {"mcmc": {"max_samples": 40, "seed": 0, "measure_speeds": False}}
    cobaya.run(info, output=str(folder / "chain"), no_mpi=True)
    eor_gp.reweight(folder / "chain", folder / "exact", samples=10, workers=1)


def with_montepython(folder):
    eor_gp.montepython_setup(MONTEPYTHON, folder / "mp", ["eor_patches"])
    montepython(
        folder / "mp", "run", "-p", folder / "x.param", "-o", "out", "-N", 300, "--update", 0, "--silent"
    )
    python("-m", "eor_gp", "reweight", "mp/out", "-o", "exact", "--samples", 10, "--workers", 1, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize("sample", [with_cobaya, pytest.param(with_montepython, marks=needs_montepython)])
def test_the_chain_has_equal_weights_and_the_declared_labels_and_chi2(tmp_path, monkeypatch, sample):
    install_user_modules(tmp_path, monkeypatch)
    (tmp_path / "x.param").write_text(USER_RUN)
    sample(tmp_path)
    labels = dict(line.split("\t") for line in (tmp_path / "exact/chain.paramnames").read_text().splitlines())
    weights, _, *values = np.loadtxt(tmp_path / "exact/chain.txt").T
    columns = dict(zip(labels, values, strict=True))
    assert (labels["z_mid"], labels["z_start*"], labels["pull*"]) == ("z_m", "z_s", "P")
    np.testing.assert_allclose(weights, 1, atol=1e-3)
    np.testing.assert_allclose(columns["chi2_eor_patches*"], columns["pull*"] ** 2, rtol=1e-6, atol=1e-7)
    expected = Posterior(eor_gp.read_param(tmp_path / "x.param")).evaluate(
        np.transpose(values[:4]), ("pull",)
    )
    np.testing.assert_allclose(columns["pull*"], expected["pull"], atol=1e-5)


@pytest.mark.parametrize(
    ("chain", "options", "words"),
    [
        (None, {}, "neither a folder"),
        ("1 0.5 7\n1 0.5 8\n1 0.5", {"burn_in": 0}, "has 2 points after burn-in"),
        ("1 0.5 seven\n", {}, "is not a chain of this run"),
        ("", {"burn_in": 1}, "a burn-in from 0"),
    ],
)
def test_what_cannot_be_reweighted_is_refused(tmp_path, chain, options, words):
    if chain is not None:
        (tmp_path / "log.param").write_text(
            "data.experiments = ['eor_tau']\ndata.parameters['z_reio'] = [7, 5, 9, 1, 1, 'cosmo']\n"
        )
        (tmp_path / "day_9__1.txt").write_text(chain)
    with pytest.raises(InputError, match=words):
        eor_gp.reweight(tmp_path, tmp_path / "exact", **options)


@pytest.mark.slow
@needs_montepython
def test_a_chain_whose_data_have_changed_is_refused(tmp_path):
    eor_gp.montepython_setup(MONTEPYTHON, tmp_path)
    (tmp_path / "q.csv").write_text("z,Q,err\n7,0.5,0.1\n")
    (tmp_path / "x.param").write_text(
        "data.experiments = ['eor_qhii']\neor_qhii.dataset = 'q.csv'\n"
        "data.parameters['z_reio'] = [7, 5, 9, 0.1, 1, 'cosmo']\n"
    )
    montepython(tmp_path, "run", "-p", "x.param", "-o", "out", "-N", 100, "--update", 0, "--silent")
    (tmp_path / "q.csv").write_text("z,Q,err\n7,0.9,0.1\n")
    done = python(
        "-m", "eor_gp", "reweight", "out", "-o", "exact", "--samples", 3, "--workers", 1, cwd=tmp_path
    )
    assert "out holds a different run (it differs in: eor_qhii)" in " ".join(done.stderr.split())
