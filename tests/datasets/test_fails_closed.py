"""Whatever is added to a title, and whatever befalls a first or last row, the result is right or refused."""

import os
import string

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from eor_gp.base.errors import InputError
from eor_gp.datasets.history import read_history
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.uv.densities import load_uv

EXAMPLES = settings(max_examples=int(os.environ.get("EOR_GP_EXAMPLES", 80)), derandomize=True, deadline=None)
TABLES = {
    "qhii": (load_qhii, ["z", "Q", "err"], [[6.1, 0.81, 0.04], [7.2, 0.52, 0.12], [8.3, 0.23, 0.06]]),
    "uv": (load_uv, ["z", "log10_rho", "err"], [[4.1, 26.5, 0.06], [6.2, 26.1, 0.07], [8.3, 25.6, 0.12]]),
    "history": (read_history, ["z", "Q"], [[0.0, 1.0], [5.5, 0.98], [7.1, 0.6], [12.3, 0.0]]),
}
LAYOUTS = {
    "commas": lambda cells: ",".join(f'"{cell}"' if "," in cell else cell for cell in cells),
    "semicolons": ";".join,
    "tabs": "\t".join,
    "spaces": "  ".join,
    "latex": lambda cells: " & ".join(cell.replace("%", r"\%") for cell in cells) + r" \\",
}
PLACES = ["{title} {token}", "{title}_{token}", "{token} {title}", "{title} ({token})", "{title} [{token}]"]

# The factors by which a token changes z, the value and the error, by the column whose title has it.
# In any other column it has no meaning.
Z, VALUE, ERROR = range(3)
HARMLESS = dict.fromkeys((Z, VALUE, ERROR), (1, 1, 1))
MEANINGLESS = {}
TOKENS = {
    **dict.fromkeys(("mean", "median", "IGM", "measured"), HARMLESS),
    "68%": {VALUE: (1, 1, 1), ERROR: (1, 1, 1)},
    "stat": {ERROR: (1, 1, 1)},
    "sys": {Z: (1, 1, 1), ERROR: (1, 1, 1)},  # z_sys is the systemic redshift
    "95% CL": dict.fromkeys((VALUE, ERROR), (1, 1, 1 / norm.ppf(0.975))),
    "3 sigma": dict.fromkeys((VALUE, ERROR), (1, 1, 1 / 3)),
    **dict.fromkeys(
        ("h^3", "pMpc", "ln", "^2", "2", "sqrt", "HeIII", "per cent of z", "+2", "-5 log h"), MEANINGLESS
    ),
    **dict.fromkeys(
        ("model", "corrected", "p84", "max", "upper", "variance", "?", "<", "W", "Gyr", "1/"), MEANINGLESS
    ),
}


def numbers(kind, path):
    """The redshifts, values and any errors that a file gives, one row a line; or None if it is refused."""
    try:
        data = TABLES[kind][0](path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return None
    if kind == "history":
        return np.transpose([data.z, data.values])
    np.testing.assert_array_equal(data.sigma_lo, data.sigma_hi)
    return np.transpose([data.z, data.value, data.sigma_lo])


def written(titles, rows, layout):
    return "\n".join(LAYOUTS[layout](list(map(str, cells))) for cells in [titles, *rows]) + "\n"


def with_token(saved, kind, layout, column, place, token):
    _, titles, rows = TABLES[kind]
    titles = [*titles]
    titles[column] = place.format(title=titles[column], token=token)
    return numbers(kind, saved(written(titles, rows, layout)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", TABLES)
def test_the_tables_are_read_as_they_stand(saved, kind, layout):
    _, titles, rows = TABLES[kind]
    np.testing.assert_array_equal(numbers(kind, saved(written(titles, rows, layout))), rows)


kinds = st.sampled_from([*TABLES])
layouts = st.sampled_from([*LAYOUTS])
places = st.sampled_from(PLACES)


@EXAMPLES
@given(kinds, layouts, places, st.sampled_from([*TOKENS]), st.data())
def test_a_token_in_a_title_has_its_meaning_or_is_refused(saved, kind, layout, place, token, data):
    rows = np.array(TABLES[kind][2])
    column = data.draw(st.integers(0, rows.shape[1] - 1))
    found = with_token(saved, kind, layout, column, place, token)
    if found is not None:
        np.testing.assert_allclose(found, rows * TOKENS[token][column][: rows.shape[1]])


@EXAMPLES
@given(kinds, layouts, places, st.text(string.ascii_letters + string.digits, max_size=4), st.data())
def test_an_unknown_word_in_a_title_is_refused(saved, kind, layout, place, letters, data):
    column = data.draw(st.integers(0, len(TABLES[kind][1]) - 1))
    word = data.draw(st.sampled_from(["j{}", "{}j", "j{}j"])).format(letters)  # no known word has a j
    assert with_token(saved, kind, layout, column, place, word) is None


# Damage that leaves a number's meaning as it was, and damage that destroys it.
WRAPPINGS = [
    "~{}",
    "({})",
    "[{}]",
    "{}*",
    "{}?",
    "{}:",
    "'{}",
    "${}$",
    r"\textbf{{{}}}",
    "\u2248{}",
    "{}^a",
    "={}",
]
WRAPPINGS += ["{}x", "x{}", "{}..", "approx. {}", "{} (new)", r"\unknown{{{}}}"]
RUINS = [
    "",
    "-",
    "?",
    "x",
    "nan",
    "inf",
    "N/A",
    "#REF!",
    "#N/A",
    "#DIV/0!",
    "TBD",
    "see text",
    "Total",
    "1.2.3",
]


@EXAMPLES
@given(kinds, layouts, st.sampled_from([0, -1]), st.data())
def test_a_damaged_first_or_last_row_is_right_or_refused(saved, kind, layout, row, data):
    _, titles, rows = TABLES[kind]
    damage = st.sampled_from(["{}", *WRAPPINGS, *RUINS])
    forms = data.draw(st.lists(damage, min_size=len(titles), max_size=len(titles)))
    damaged = [list(map(str, cells)) for cells in rows]
    damaged[row] = [form.format(cell) for form, cell in zip(forms, damaged[row], strict=True)]
    if data.draw(st.booleans()):
        damaged[row] = damaged[row][: data.draw(st.integers(1, len(titles)))]
    has_a_number = any(str(number) in cell for number, cell in zip(rows[row], damaged[row], strict=False))

    found = numbers(kind, saved(written(titles, damaged, layout)))
    if found is not None and has_a_number:
        np.testing.assert_array_equal(found, rows)
    elif found is not None:  # nothing of the row is left, and words or a rule stand in its place
        np.testing.assert_array_equal(found, np.delete(rows, row, axis=0))
