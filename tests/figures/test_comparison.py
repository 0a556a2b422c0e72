import numpy as np
import pytest

from eor_gp.checks.comparison import Comparison
from eor_gp.checks.photon_budget import BudgetQuestion, PhotonBudget, Truncation
from eor_gp.checks.variants import plan_variants
from eor_gp.figures.comparison import draw_comparison, draw_error_budget, draw_photon_budget
from eor_gp.inference.reconstruction import Choices

from support.compared import around, compared
from support.plotted import intervals, row_labels


@pytest.fixture(scope="module")
def comparison():
    first, second = plan_variants({}, {"model": ["gp", "tanh"], "uv": ["uv17_a"]})
    runs = [compared(first, tau=0.055, p=0.3, ln_z=-14.0), compared(second, tau=0.051, p=0.01, ln_z=-16.5)]
    return Comparison.of(runs, widened={}, left_out={"row": 0.001}, cmb=None)


def test_comparison_shows_tau_goodness_and_evidence_in_each_runs_row(comparison, tmp_path, drawn):
    draw_comparison(comparison, tmp_path / "figure")
    depth, goodness, evidence = drawn["figure"].axes
    assert row_labels(depth)[:2] == ["gp", "tanh"]
    np.testing.assert_allclose(intervals(depth)[1][..., 0], [(0.052, 0.061), (0.048, 0.057)])
    assert list(goodness.lines[0].get_xdata()) == [0.3, 0.01]
    assert [bar.get_width() for bar in evidence.patches] == [0, -2.5]


def test_error_budget_shows_each_term_around_tau(comparison, tmp_path, drawn):
    draw_error_budget(comparison, tmp_path / "figure")
    (axes,) = drawn["figure"].axes
    assert row_labels(axes)[:4] == ["statistical", "model", "total", "one measurement"]
    spans = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in axes.patches]
    np.testing.assert_allclose(spans, [(0.052, 0.061), (0.051, 0.055), (0.050, 0.061), (0.055, 0.056)])


def test_photon_budget_shows_what_is_sought_and_crosses_poor_fits(tmp_path, drawn):
    def row(m_trunc, clumping, acceptable):
        efficiency, sought = [around(25.2, 0.0)] * 3, [around(clumping, 1.0)] * 3
        return Truncation(
            m_trunc, efficiency, sought, {}, p=0.5, acceptable=acceptable, at_bound=False, folder=""
        )

    question = BudgetQuestion(Choices(model="gp"), fesc_xi=25.2)
    draw_photon_budget(PhotonBudget(question, [row(-17, 10, True), row(-13, 40, False)]), tmp_path / "figure")
    (axes,) = drawn["figure"].axes
    np.testing.assert_allclose(intervals(axes)[1], [[(-17, 9), (-17, 12)], [(-13, 39), (-13, 42)]])
    assert axes.lines[-1].get_xydata().tolist() == [[-13, 40]]
    assert axes.get_ylabel() == r"$C_{\rm HII}$"
