from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.base.arguments import file_path, number_list, real_number, true_or_false, whole_number


@pytest.mark.parametrize("three", [3, 3.0, np.int8(3), np.float32(3), np.array(3), Fraction(3)])
def test_a_number_of_any_type_becomes_a_plain_one(three):
    assert repr(real_number("x", three)) == "3.0"
    assert repr(whole_number("x", three, 0, 9)) == "3"
    assert repr(number_list("x", three)) == "[3.0]"


@pytest.mark.parametrize(
    "value", ["3", None, True, 3j, [3], np.ones(1), np.nan, np.inf, 10, 2.5, pytest.param(10**400, id="huge")]
)
def test_anything_else_is_refused_by_name(value):
    with pytest.raises(InputError, match=r"^The count must"):
        whole_number("The count", value, 0, 9)


def test_a_large_whole_number_keeps_its_digits():
    assert whole_number("The seed", 2**62 + 1, 0, 2**63) == 2**62 + 1


def test_text_is_no_truth_value():
    assert true_or_false("fixed", np.True_) is True
    with pytest.raises(InputError, match="not 'False'"):
        true_or_false("fixed", "False")


def test_a_path_may_begin_at_home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    assert file_path("The output", "~/run") == Path("/home/someone/run")
