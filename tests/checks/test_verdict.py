from eor_gp.checks.verdict import judge

from support.finished import depth_run, fractions, integrated, tanh_run


def test_a_poor_fit_and_its_bounds_are_both_remarked_on(tmp_path):
    table = fractions(tmp_path / "q.csv", [(5, 0.6, 0.05, "A"), (11, 0.4, 0.05, "B")])
    remarks = judge(integrated(tanh_run(table))).remarks
    assert remarks[0].startswith("The fit is POOR")
    assert any("reionization_width < 3" in remark for remark in remarks)


def test_a_fit_to_a_mock_has_no_goodness():
    assert judge(integrated(depth_run(eor_tau={"mock": True}))).predictive is None
