import pytest

from eor_gp import InputError
from eor_gp.checks.variants import AXES, plan_variants
from eor_gp.reionization.models import MODELS


def test_without_options_each_run_differs_from_the_baseline_in_one_choice():
    baseline, *others = plan_variants({}, {})
    assert baseline.changed == ()
    assert {each.changed for each in others} == {(axis,) for axis in AXES}
    assert len({each.folder for each in [baseline, *others]}) == 1 + len(others)


def test_a_model_without_sinks_is_given_no_igm_data():
    sinks, other, tanh = plan_variants({}, {"model": ["sinks", "tanh"], "igm": ["igm_becker21", "none"]})
    assert [each.names["igm"] for each in (sinks, other, tanh)] == ["igm_becker21", "none", None]
    assert [each.changed for each in (other, tanh)] == [("igm",), ("model",)]


def test_a_choice_that_no_model_has_is_refused():
    with pytest.raises(InputError, match="has the option 'kernel'"):
        plan_variants({}, {"model": ["tanh"], "kernel": ["matern32"]})


def test_a_newly_shipped_model_does_not_enter_the_error_budget(monkeypatch):
    before = plan_variants({}, {})
    monkeypatch.setitem(MODELS, "newcomer", MODELS["gp"])
    assert plan_variants({}, {}) == before


def test_repeated_options_give_every_combination_that_a_model_has():
    variants = plan_variants({"clumping": 3.0}, {"model": ["GP", "tanh"], "uv": ["uv17_a", "uv17_b"]})
    assert [each.folder for each in variants] == [
        "gp-simulated-uv17_a",
        "gp-simulated-uv17_b",
        "tanh-simulated",
    ]
    assert [each.choices.clumping for each in variants] == [3.0, 3.0, None]


def test_files_of_one_name_get_their_own_folders(tmp_path):
    files = [tmp_path / name / "my uv.csv" for name in "ab"]
    for file in files:
        file.parent.mkdir()
        file.write_text("z,log10_rho,err\n6,26.1,0.1\n8,25.6,0.1\n")
    first, second = plan_variants({}, {"uv": list(map(str, files))})
    assert first.folder != second.folder
    assert "/" not in first.folder + second.folder


def test_too_many_runs_are_refused_before_their_data_are_read():
    with pytest.raises(InputError, match="102 runs"):
        plan_variants({}, {"weighting": ["equal", "simulated"], "uv": [f"{n}.csv" for n in range(51)]})


def test_haloes_are_compared_on_their_bins():
    assert {each.names["uv"] for each in plan_variants({}, {"model": ["halo"]})} == {"uvlf_modern"}
    sinks, halo = plan_variants({"m_trunc": -15.0}, {"model": ["sinks", "halo"]})
    assert (sinks.choices.m_trunc, halo.choices.m_trunc) == (-15.0, None)


def test_a_model_that_fits_bins_is_never_given_densities():
    assert {each.names["uv"] for each in plan_variants({}, {"model": ["halo"]})} == {"uvlf_modern"}
    both = plan_variants({}, {"model": ["sinks", "halo"]})
    assert [(each.names["uv"], each.changed) for each in both] == [
        ("uv_modern", ()),
        ("uvlf_modern", ("model",)),
    ]
