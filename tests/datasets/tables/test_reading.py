from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.base.errors import InputError
from eor_gp.datasets.fractions import IONIZED
from eor_gp.datasets.tables.quantities import REDSHIFT, REFERENCE, Vocabulary
from eor_gp.datasets.tables.reading import read_table
from eor_gp.datasets.text import read_text

KNOWN = Vocabulary([REDSHIFT, IONIZED, REFERENCE])

FORMS = {
    "commas": "z,Q\n6,0.5\n7.5,-0.025\n",
    "padded, no final newline": "  z    Q\n  6    0.5\n  7.5  -0.025",
    "tabs that line up": "z\t\tQ\n6\t\t0.5\n7.5\t-0.025\n",
    "tabs and spaces": "z Q\n6\t0.5\n7.5 -0.025\n",
    "windows": "\ufeffZ,q\r\n6,0.5\r\n7.5,-0.025\r\n\x1a",
    "old mac": "z,Q\r6,0.5\r7.5,-0.025\r",
    "decimal commas": "sep=;\nz;Q\n6;0,5\n7,5;-0,025\n",
    "decimal commas and spaces": "z Q\n6,0 0,5\n7,5 -0,025\n",
    "quoted": '"z","Q"\n"6","0,5"\n"7,5","-0,025"\n',
    "title rows": "Table 1 of Smith 2020\nMy history,\n\nz,Q\n6,0.5\n7.5,-0.025\n",
    "title over spaces": "Table 1\nrun 3 of 12\nz Q\n6 0.5\n7.5 -0.025\n",
    "empty rows and columns": ",,,\n,z,Q,\n,6,0.5,\n,,,\n,7.5,-0.025,\n,,,\n",
    "header in a comment": "# z is the redshift\n# z Q\n# made on 2 May\n6 0.5 # first\n% gap\n7.5 -0.025\n",
    "comment with its own separator": "# Columns: z, Q\n6 0.5\n7.5 -0.025\n",
    "comment as wide as the table": "# Q, err, z\nz,Q,other\n6,0.5,1\n7.5,-0.025,1\n",
    "sentence under the header": "# z Q other\n# Q against z\n6 0.5 1\n7.5 -0.025 1\n",
    "titles of two words": "# redshift ionized fraction\n6 0.5\n7.5 -0.025\n",
    "numbered titles": "#  1:conf. time [Mpc]   2:z   3:Q\n1 6 0.5\n2 7.5 -0.025\n",
    "units": "z [-] Q (by volume)\n6 0.5\n7.5 -0.025\n",
    "row of units": "z,Q\n,%\n6,50\n7.5,-2.5\n",
    "percent cells": "z,Q [%]\n6,50%\n7.5,-2.5 %\n",
    "fortran": "z Q\n0.6D+01 5.0d-1\n7.5E0 -2.5-002\n",
    "typography": "z\u00a0Q\n\uff16 .5\n7.5 \u22122.5\u00d710^\u22122\n",
    "index column": ",z,Q\n0,6,0.5\n1,7.5,-0.025\n",
    "markdown": "| z | Q |\n|---|---|\n| 6 | 0.5 |\n| 7.5 | -0.025 |\n",
    "latex": "\\begin{tabular}{cc}\n$z$ & $Q$ \\\\\n\\hline\n6 & 0.5 \\\\\n7.5 & "
    "$-0.025$ \\\\\n\\end{tabular}\n",
    "note below": "z,Q\n6,0.5\n7.5,-0.025\nSource: Smith 2020\n",
    "text with spaces": "z Q reference\n6 0.5 Smith+2015 ApJ 803,34\n7.5 -0.025 Lee 2020\n",
    "text first": "a b z Q\nx y 6 0.5\nu v 7.5 -0.025\n",
    "line break in a cell": 'z,reference,Q\n6,"Smith\nand Lee",0.5\n7.5,Jones,-0.025\n',
    "ditto marks": 'z,Q,reference\n6,0.5,"\n7.5,-0.025,"\n',
    "swapped columns": "Q\tz\n0.5\t6\n-0.025\t7.5\n",
}


def read(path):
    table = read_table(path, KNOWN)
    return [table.need(quantity).numbers().tolist() for quantity in (REDSHIFT, IONIZED)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("mes données") / "table é.csv"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(saved, form):
    assert read(saved(FORMS[form])) == [[6, 7.5], [0.5, -0.025]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,Q\n6,0.5\n\n7,abc\n", "line 4: Q = 'abc'"),
        ("z,Q\n6.o,0.5\n7,0.4\n8,0.3\n", "line 2: z = '6.o'"),
        ("z,Q\n#DIV/0!,0.5\n7,0.4\n8,0.3\n", "line 2: z = '#DIV/0!'"),
        ("z Q\n6 0.5\n7 0.4\nnan nan\n", "line 4: z = 'nan'"),
        ("z,Q\n6,0.5\n7,1e999\n", "line 3: Q = '1e999'"),
        ("z,Q\n6,0.5\n7,\n8,0.1\n", "line 3: Q = '' is empty"),
        ("z,Q\n6,0.5\n7,5,0,4\n8,0.1\n", "line 3: .* has 4 cells"),
        ("z Q err\n6 0.5 0.1\n7 0.1\n8 0.2 0.1\n", "line 3: .* has 2 cells"),
        ("z,Q\n6,0.5\nz,Q\n7,0.4\n", "line 3: .*stacked"),
        ("z;Q\n6.5;0.5\n1,250;0.4\n", "line 3: z = '1,250' is ambiguous"),
        ("z,Q,q\n6,0.5,0.4\n", "line 1: the columns 'Q' and 'q'"),
        ('z,reference,Q\n6,"a\nb",0.5\n7,c,x\n', "line 4: Q = 'x'"),
        ("z,Q\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_damage_is_reported_with_its_place(saved, text, message):
    with pytest.raises(InputError, match=rf"table é\.csv.*{message}"):
        read(saved(text))


def test_other_encodings(saved):
    assert read(saved("# 1500 Å\nz,Q\n6,0.5\n", "cp1252")) == [[6], [0.5]]
    assert read(saved("z\tQ\r\n6\t0.5\r\n", "utf-16")) == [[6], [0.5]]


def test_limits_and_unreadable_paths(saved, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_table(saved("z,Q\n" + "6,0.5\n" * 3), KNOWN, max_rows=2)
    with pytest.raises(InputError, match="one row a line"):
        read(saved("0.5 " * 6000))
    for path in (tmp_path, tmp_path / "absent", Path("~nobody-here/table")):
        with pytest.raises(InputError, match=path.name):
            read_text(path)
    monkeypatch.setattr("eor_gp.datasets.text.MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(saved("x" * 11))


finite = st.floats(allow_nan=False, allow_infinity=False)


@given(
    rows=st.lists(st.tuples(finite, finite), min_size=1, max_size=6),
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   ", " | "]),
    decimal_comma=st.booleans(),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    opening=st.sampled_from(["", "# ", "\ufeff", "Results, 2 May\n", "# z and Q\n#"]),
)
def test_any_table_comes_back(saved, rows, separator, decimal_comma, end, opening):
    point = "," if decimal_comma and "," not in separator else "."
    lines = [separator.join(repr(value).replace(".", point) for value in row) for row in rows]
    assert read(saved(end.join([f"{opening}z{separator}Q", *lines]))) == np.transpose(rows).tolist()


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=3, max_size=6), st.data())
def test_a_damaged_cell_is_never_skipped(saved, rows, data):
    cells = [[str(value) for value in row] for row in rows]
    row, column = data.draw(st.integers(0, len(rows) - 1)), data.draw(st.integers(0, 1))
    cells[row][column] = data.draw(
        st.sampled_from(["x", "nan", "#REF!", "#N/A", "#VALUE!", "1..2", "-", "?"])
    )
    separator = data.draw(st.sampled_from(",;\t "))
    with pytest.raises(InputError, match=f"line {row + 2}:"):
        read(saved("\n".join(separator.join(line) for line in [["z", "Q"], *cells])))
