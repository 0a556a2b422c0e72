from itertools import combinations

import numpy as np
import pytest

from eor_gp.checks.conflicts import CHANCE, conflict_remarks, find_conflicts
from eor_gp.checks.residuals import Residuals, Row


def of_one_quantity(measured, samples=200):
    """The residuals of measurements with unit errors, under the posterior of their mean."""
    spread = np.random.default_rng(0).standard_normal((samples, 1)) / np.sqrt(len(measured))
    rows = [Row("eor_uv", index, f"row {index}") for index in range(len(measured))]
    return Residuals(rows, np.mean(measured) + spread - measured, np.eye(len(rows)))


def test_consistent_measurements_conflict_as_often_as_chance():
    measured = np.random.default_rng(1).standard_normal(300)
    conflicts, pairs = find_conflicts(of_one_quantity(measured))
    discrepant = sum(
        abs(first - second) > 1.95996 * np.sqrt(2) for first, second in combinations(measured, 2)
    )
    assert pairs == 300 * 299 // 2
    assert len(conflicts) == pytest.approx(discrepant, rel=0.01)
    assert len(conflicts) == pytest.approx(CHANCE * pairs, rel=0.35)


def test_an_outlier_is_named_once_with_its_opponents():
    conflicts, pairs = find_conflicts(of_one_quantity(np.array([0.0, 0.5, 5.0])))
    assert conflict_remarks(conflicts, len(conflicts), pairs) == [
        "row 2 cannot be fitted together with row 0 (3.5 sigma) or row 1 (3.2 sigma).",
        "Conflicts beyond 2 sigma: 2 of 3 pairs. Chance alone gives about 0.2.",
    ]


def test_predictions_that_move_apart_are_no_pair():
    pulls = np.random.default_rng(0).standard_normal((500, 2)) * 0.1 + [3, -3]
    assert find_conflicts(Residuals([Row("a", 0, "a"), Row("b", 0, "b")], pulls, np.eye(2))) == ([], 0)
