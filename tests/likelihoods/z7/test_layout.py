"""The tables of eor_z7."""

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.likelihoods.z7 import BoxSpectra
from eor_gp.reionization.emulator.emulator import load_emulator

from support.forecasts import z7_posterior


def test_a_table_may_have_gaps_other_titles_and_any_order(tmp_path):
    model = load_emulator()(Q_HI=0.92, log10_Mmin=10.0)
    rows = [f"{model.k[i]:.3f};{model.delta2_cross[i]};{model.delta2_21[i]};0.01" for i in (7, 2, 5, 4)]
    rows[2] = f"{model.k[5]:.3f};{model.delta2_cross[5]};;"
    (tmp_path / "p.csv").write_text(
        "\n".join(["k [h/Mpc];Delta2_cross;Delta^2_21 [mK^2];Delta2_21_err", *rows])
    )
    z7 = BoxSpectra(data_file=str(tmp_path / "p.csv"), observables=["delta2_21", "delta2_cross"], error=0.1)
    np.testing.assert_allclose(z7.observed, [*model.delta2_21[[2, 4, 7]], *model.delta2_cross[[2, 4, 5, 7]]])
    np.testing.assert_allclose(z7.errors, [0.01] * 3 + [*(0.1 * np.abs(z7.observed[3:]))], rtol=0.1)
    assert "rough" in z7.source.remarks[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k delta2_21\n0.105 7\n0.167 12\n", "line 3: k = '0.167' is no bin's centre"),
        ("k delta2_21\n0.105 7\n0.106 12\n", "line 3: .* repeats"),
        ("k [1/Mpc],delta2_21\n0.105,7\n", "not in h/Mpc"),
        ("k,delta2_21 [K]\n0.105,7e-6\n", r"not in mK\^2"),
        ("k bias2\n0.105 7\n", "no column for delta2_21"),
        ("k delta2_21\n0.105 nan\n", "has no value"),
        ("k delta2_21 delta2_21_err\n0.105 7 1\n0.159 12 -1\n", "line 3: delta2_21_err"),
    ],
)
def test_wrong_data_are_refused(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        z7_posterior(data_file=str(tmp_path / "p.txt"), observables=["delta2_21"])
