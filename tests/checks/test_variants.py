import pytest

from eor_gp import InputError
from eor_gp.checks.variants import AXES, plan_variants
from eor_gp.inference.reconstruction import Choices
from eor_gp.reionization.models import MODELS


def test_without_options_each_run_differs_from_the_baseline_in_one_choice():
    baseline, *others = plan_variants(Choices(), {})
    changed = [
        [axis for axis in AXES if each.names[axis] not in (None, baseline.names[axis])] for each in others
    ]
    assert {len(axes) for axes in changed} == {1}
    assert {axes[0] for axes in changed} == set(AXES)


def test_a_newly_shipped_model_does_not_enter_the_error_budget(monkeypatch):
    before = plan_variants(Choices(), {})
    monkeypatch.setitem(MODELS, "newcomer", MODELS["gp"])
    assert plan_variants(Choices(), {}) == before


def test_repeated_options_give_every_combination_that_a_model_has():
    variants = plan_variants(Choices(clumping=3.0), {"model": ["GP", "tanh"], "uv": ["uv17_a", "uv17_b"]})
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
    first, second = plan_variants(Choices(), {"uv": list(map(str, files))})
    assert first.folder != second.folder
    assert "/" not in first.folder + second.folder


def test_too_many_runs_are_refused_before_their_data_are_read():
    with pytest.raises(InputError, match="102 runs"):
        plan_variants(Choices(), {"weighting": ["equal", "simulated"], "uv": [f"{n}.csv" for n in range(51)]})
