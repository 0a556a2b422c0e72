import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.datasets.tables.cells import parse_number, parse_quoted

finite = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("0.5 ± 0.1", (0.5, 0.1, 0.1, 0)),
        ("0,5+/-0,1", (0.5, 0.1, 0.1, 0)),
        ("0.5 +0.1 -0.2", (0.5, 0.2, 0.1, 0)),
        ("$0.5_{-0.2}^{+0.1}$", (0.5, 0.2, 0.1, 0)),
        ("5e-2+8e-3-6e-3", (0.05, 0.006, 0.008, 0)),
        ("<= 0.3", (0.3, np.nan, np.nan, -1)),
        ("<0.04+0.05", (0.04, np.nan, 0.05, -1)),
        ("≥30%", (0.3, np.nan, np.nan, 1)),
    ],
)
def test_quoted_values(text, parts):
    np.testing.assert_array_equal(parse_quoted(text)[:4], parts)


@pytest.mark.parametrize(
    "text", ["0.6-0.9", "6.5-7.125", "100-200", "0.5+0.1+0.2", "0.5 0.1", "1_0", "~0.5", "1.2.3"]
)
def test_ranges_and_oddities_are_not_values(text):
    assert parse_quoted(text) is None


@given(finite, st.sampled_from("eEdD"), st.sampled_from(".,"))
def test_any_float_comes_back(value, letter, point):
    assert parse_number(f"{value:.17e}".replace("e", letter).replace(".", point)) == value
