"""The rows of an Excel workbook or an HTML table, which are laid out as freely as text is."""

import html
import io
import re
from typing import Any

from .grid import Line, Origin
from .markup import without_typography
from .splitting import CELL_BREAK

MAX_CELLS = 5_000_000


def workbook_lines(content: bytes, origin: Origin) -> list[Line]:
    """The rows of the one sheet of an .xlsx file that holds numbers, with cells between `CELL_BREAK`s."""
    from openpyxl import load_workbook

    computed = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    typed = load_workbook(io.BytesIO(content), read_only=True)
    sheets = {}
    for sheet, formulas in zip(computed.worksheets, typed.worksheets, strict=True):
        lines = _sheet_lines(sheet, formulas, origin)
        if any(re.search(rf"{CELL_BREAK}[-+<>]?[0-9]|^[0-9.]+{CELL_BREAK}", line.text) for line in lines):
            sheets[sheet.title] = lines
    if len(sheets) > 1:
        raise origin.error(None, f"the sheets {', '.join(map(repr, sheets))} all hold numbers. Keep one.")
    return next(iter(sheets.values()), [])


def _sheet_lines(sheet: Any, formulas: Any, origin: Origin) -> list[Line]:
    """The rows of a sheet, all of one width. `formulas` is the same sheet as it was typed."""
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
    formulas.reset_dimensions()
    rows = []
    width = 1
    for cells, typed in zip(sheet.rows, formulas.rows, strict=True):
        rows.append(list(map(_cell_text, cells, typed)))
        width = max(width, len(cells))
        if width * len(rows) > MAX_CELLS:
            raise origin.error(None, f"more than the limit of {MAX_CELLS:,} cells.")
    padded = (_joined(cells + [""] * (width - len(cells))) for cells in rows)
    return list(map(Line._make, enumerate(padded, start=1)))


def _cell_text(cell: Any, formula: Any) -> str:
    """A cell's value, with the percent sign or the sign of a limit that its format shows."""
    if cell.value is None:
        return str(formula.value or "")  # a formula that was never computed is then refused
    if cell.data_type != "n":
        return str(cell.value)
    shown = re.sub(r"\[.*?\]", "", cell.number_format)
    limit = "".join(re.findall("[<>\u2264\u2265]", shown))
    is_percentage = "%" in re.sub(r'".*?"|\\.', "", shown)
    return limit + (f"{100 * cell.value:.15g}%" if is_percentage else str(cell.value))


def html_lines(text: str, origin: Origin) -> list[Line]:
    """The rows of a page's one table, with cells between `CELL_BREAK`s, and its caption as a comment."""
    if len(re.findall(r"(?i)<table\b", text)) > 1:
        raise origin.error(None, "several tables. Keep one in a file.")
    lines = []
    number = 1
    for part in re.split(r"(?i)(?=<(?:tr|caption)\b|</table)", text):
        if re.match(r"(?i)<caption", part):
            lines.append(Line(number, "# " + _joined([_without_tags(part)])))
        elif re.match(r"(?i)<tr", part):
            if re.search(r"(?i)\b(row|col)span\s*=\s*\W?(?!1\b)[0-9]", part):
                raise origin.error(number, "a cell spans several rows or columns. Give each its own.")
            cells = re.split(r"(?i)<t[dh]\b[^>]*>", part)[1:]
            lines.append(Line(number, _joined([_without_tags(cell) for cell in cells])))
        number += part.count("\n")
    return lines


def _without_tags(text: str) -> str:
    return html.unescape(re.sub(r"</?(?!su[bp]>)[A-Za-z][^>]*>", " ", text))


def _joined(cells: list[str]) -> str:
    return CELL_BREAK.join(" ".join(without_typography(cell).split()) for cell in cells)
