from functools import partial

import numpy as np
import pytest

from eor_gp.inference.surrogate.fitting import fit_posterior


def with_few_multipoles_and_cells(run):
    run = run.with_options("eor_planck_mock", l_max=30)
    return run.with_options("eor_ska", z_bins=8, k_bins=4, mu_bins=1) if "eor_ska" in run.likelihoods else run


@pytest.mark.slow
def test_each_column_recovers_the_tau_of_its_mocks(monkeypatch, reproduced, drawn):
    monkeypatch.setattr("eor_gp.commands.run.fit_posterior", partial(fit_posterior, checks=3))
    summary, lines = reproduced("gp-table2", ("log10_fesc_xi", "tau_reio"), with_few_multipoles_and_cells)
    assert summary["converged"]
    tau = [column["parameters"]["tau_reio"] for column in summary["columns"].values()]
    for found in tau:
        assert found["mean"] == pytest.approx(0.0543, abs=0.3 * found["sd"])
    tanh, with_ska, _ = tau
    assert with_ska["sd"] < 0.1 * tanh["sd"]

    (cells,) = (line[2:] for line in lines if line[0] == "tau_reio")
    printed = np.array([[float(number) for number in cell.split(" +-")] for cell in cells])
    np.testing.assert_allclose(printed, [[found["mean"], found["sd"]] for found in tau], rtol=0.06)
    grid, density = drawn["fig5"].axes[-1].lines[-1].get_data()
    assert np.average(grid, weights=density) == pytest.approx(with_ska["mean"], abs=0.1 * with_ska["sd"])
