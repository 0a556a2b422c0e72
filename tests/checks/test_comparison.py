from eor_gp.checks.comparison import single_changes


def test_only_runs_with_one_change_give_a_shift():
    runs = [("a", "x", "u", 50), ("b", "x", None, 46), ("a", "y", "u", 62), ("b", "y", "u", 99)]
    shifts = single_changes(
        [({"model": model, "weighting": weighting, "uv": uv}, tau) for model, weighting, uv, tau in runs]
    )
    assert {axis: each for axis, each in shifts.items() if each} == {
        "model": {"b": -4},
        "weighting": {"y": 12},
    }
