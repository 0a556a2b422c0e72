"""Each table of printed_tables.txt gives what it means, or is refused if it says that it may be."""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from eor_gp import InputError, read_data

CASES = Path(__file__).with_name("printed_tables.txt").read_text(encoding="utf-8").split("\n=== ")[1:]


def save(lines, options, path):
    rows = [line.split("TAB") for line in lines]
    if "xlsx" in options:
        return save_workbook(rows, path)
    text = "".join("\t".join(row) + ("\r\n" if "crlf" in options else "\n") for row in rows)
    if "html" in options:
        text = (
            "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows) + "</table>"
        )
    content = text.encode(next((name for name in ("cp1252", "utf-16") if name in options), "utf-8"))
    path.write_bytes(gzip.compress(content) if "gzip" in options else content)


def save_workbook(rows, path):
    from openpyxl import Workbook

    book = Workbook()
    for number, row in enumerate(rows, start=1):
        for place, text in enumerate(row, start=1):
            cell = book.active.cell(
                number, place, float(text) if re.fullmatch("[0-9.]+", text) else text or None
            )
            if re.fullmatch("[0-9]+%", text):
                cell.value = float(text[:-1]) / 100
                cell.number_format = "0%"
    book.save(path)


def schechter_density(phi_star, m_star, alpha):
    def light(magnitude):
        x = 10 ** (-0.4 * (magnitude - m_star))
        return (
            0.4 * np.log(10) * phi_star * x ** (alpha + 1) * np.exp(-x) * 10 ** (-0.4 * (magnitude - 51.595))
        )

    return np.log10(quad(light, -25, -17)[0])


def meaning(line):
    """The keys of `read_data`'s row that a line of truth fixes."""
    quantity, z, first, *rest = line.split()[1:]
    z = None if z == "-" else float(z)
    if quantity == "schechter":
        return {"z": z, "value": schechter_density(float(first), *map(float, rest))}
    bound = {"<": -1, ">": 1}.get(first[0], 0)
    value = float(first.lstrip("<>"))
    parts = {word[0]: float(word[1:]) for word in rest}
    sigmas = norm.ppf((1 + parts.get("@", 68) / 100) / 2)
    below, above = (parts[side] / (sigmas if "@" in parts else 1) if side in parts else None for side in "-+")
    if bound and below is above is None:
        below, above = ((1 - value) / sigmas, None) if bound > 0 else (None, value / sigmas)
    if quantity == "x_HI":
        value, below, above, bound = 1 - value, above, below, -bound
    if quantity in ("rho", "ndot"):
        value, below, above = np.log10(value), np.log10(value / (value - below)), np.log10(1 + above / value)
    kind = ["measurement", "lower_limit", "upper_limit"][bound]
    return {"z": z, "value": value, "sigma_lo": below, "sigma_hi": above, "kind": kind}


def outcome(case, path):
    """The word "read" or "misread", or else the message of a refusal."""
    heading, *lines = case.strip("\n").split("\n")
    _, kind, *options = heading.split(", ")
    truth = [line for line in lines if line.startswith("-> ")]
    save(lines[: -len(truth)], options, path)
    try:
        rows = read_data(path, kind)["rows"]
    except InputError as error:
        return str(error)
    if truth == ["-> nothing"] or len(rows) != len(truth):
        return "misread"
    for row, expected in zip(rows, map(meaning, truth), strict=True):
        for key, value in expected.items():
            if row[key] != (pytest.approx(value, rel=2e-5) if isinstance(value, float) else value):
                return "misread"
    return "read"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.split(",")[0])
def test_a_printed_table_is_right_or_refused(case, tmp_path):
    path = tmp_path / "table"
    found = outcome(case, path)
    if "may be refused" in case or "-> nothing" in case:
        assert found == "read" or found.startswith(str(path))
    else:
        assert found == "read"
