from eor_gp.checks.comparison import Comparison
from eor_gp.checks.variants import plan_variants

from support.compared import compared


def comparison(asked, values, widened=None):
    runs = [
        compared(variant, tau=x, ln_z=x) for variant, x in zip(plan_variants({}, asked), values, strict=True)
    ]
    return Comparison.of(runs, widened=widened or {}, left_out={}, cmb=None)


def test_only_runs_with_one_change_give_a_shift():
    asked = {"model": ["gp", "tanh"], "weighting": ["equal", "simulated"]}
    terms = comparison(asked, [50, 62, 46, 99], widened={"C_HII": 51}).budget.terms
    shifts = {name: term.shifts for name, term in terms.items() if term.shifts}
    assert shifts == {"model": {"tanh": -4}, "weighting": {"simulated": 12}, "priors": {"C_HII": 1}}


def test_evidences_are_set_against_runs_on_the_same_data():
    found = comparison({"model": ["sinks", "gp"], "igm": ["igm_modern", "none"]}, [-30, -14, -16])
    assert [found.evidence_change(run) for run in found.runs] == [None, 0, -2]


def test_a_poor_fit_counts_in_the_error_but_one_that_is_ruled_out_does_not():
    variants = plan_variants({}, {"model": ["tanh", "gp", "nodes"]})
    runs = [
        compared(each, tau, p)
        for each, tau, p in zip(variants, [50, 48, 40], [0.5, 0.01, 0.001], strict=True)
    ]
    assert Comparison.of(runs, widened={}, left_out={}, cmb=None).budget.terms["model"].shifts == {"gp": -2}
