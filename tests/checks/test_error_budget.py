from eor_gp.checks.error_budget import Term, error_budget


def test_the_largest_shifts_add_in_quadrature_and_single_measurements_do_not():
    shifts = {"model": {"a": -4.0, "b": -1.0}, "weighting": {"y": 12.0}, "uv": {}}
    found = error_budget({"median": 50, "lo68": 47, "hi68": 55}, shifts, {"row": -2.0})
    assert list(found.terms) == ["statistical", "model", "weighting"]
    assert found.total == Term(down=5, up=13)
    assert found.measurements == Term(down=2, up=0, shifts={"row": -2.0})
