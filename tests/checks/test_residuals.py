import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from eor_gp import Posterior
from eor_gp.checks.residuals import Residuals, significance

from support.finished import LEVELS, fractions, tanh_run


@given(st.floats(-4, 4), st.floats(0, 0.9))
def test_significance_of_gaussian_pulls(mean, spread):
    pulls = mean + spread * norm.ppf(LEVELS)
    assert significance(pulls) == pytest.approx(mean / np.hypot(1, spread), abs=0.01)


def test_rows_that_look_alike_are_numbered_and_keep_their_own_pulls(tmp_path):
    table = fractions(tmp_path / "q.csv", [(7, 0.4, 0.1, "A"), (7, 0.7, 0.1, "A"), (7, 0.5, 0.1, "B")])
    residuals = Residuals.at(Posterior(tanh_run(table, reionization_width=1.0)), np.array([[7.0]]))
    assert [row.label for row in residuals.rows] == ["A Q_HII(7) #1", "A Q_HII(7) #2", "B Q_HII(7)"]
    assert residuals.pulls[0] == pytest.approx([1, -2, 0], abs=1e-3)
