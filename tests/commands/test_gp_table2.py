from dataclasses import replace
from functools import partial

import pytest

import eor_gp
from eor_gp.commands.papers import gp_table2


def reduced(name):
    """A column with only its history free, and few multipoles and cells."""
    run, free = eor_gp.read_param(name), ("log10_fesc_xi", "tau_reio")
    run = replace(
        run,
        parameters={name: p if name in free else replace(p, step=0.0) for name, p in run.parameters.items()},
    )
    run = run.with_options("eor_planck_mock", l_max=30)
    return run.with_options("eor_ska", z_bins=8, k_bins=4, mu_bins=1) if "eor_ska" in run.likelihoods else run


def test_each_column_recovers_the_papers_tau_and_stands_beside_its_values(tmp_path, monkeypatch):
    monkeypatch.setattr(gp_table2, "read_param", reduced)
    monkeypatch.setattr(gp_table2, "fitted", partial(gp_table2.fitted, ess=100, checks=2))
    summary = eor_gp.reproduce("gp-table2", tmp_path, workers=1)
    assert summary["converged"]
    tau = {name: column["parameters"]["tau_reio"] for name, column in summary["columns"].items()}
    assert all(each["mean"] == pytest.approx(0.0543, abs=0.3 * each["sd"]) for each in tau.values())
    assert tau["a"]["sd"] < 0.1 * tau["tanh"]["sd"]
    assert "0.0566 +0.003 -0.0025" in (tmp_path / "table.txt").read_text()
    assert (tmp_path / "fig5.pdf").exists() and (tmp_path / "ska_power.pdf").exists()
