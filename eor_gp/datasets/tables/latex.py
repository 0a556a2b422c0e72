"""The rows of a LaTeX table: a tabular, an AASTeX deluxetable, or some lines copied out of one."""

import re
from collections.abc import Iterator

from .grid import Line
from .markup import plain
from .splitting import CELL_BREAK

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"  # an argument, nested up to four deep
_OPTION = r"(?:\[[^\]]*\])?"
_TAKES_WIDTH = rf"tabular[x*]\}}{_GROUP}"
_OPENING = (
    rf"\\begin\{{(?:{_TAKES_WIDTH}|(?:tabular|array|longtable|deluxetable\*?)\}}){_OPTION}\s*(?:{_GROUP})?"
)
_CLOSING = r"\\end\{(?:tabular[x*]?|array|longtable|deluxetable\*?)\}|\\enddata"
_PROSE = rf"\\(?:caption|tablecaption|tablecomments|tablerefs|tablefoot|tablenotetext{_GROUP}){_OPTION}\s*({_GROUP})"
_LAYOUT = (
    r"\\(?:hline|tableline|(?:top|mid|bottom)rule|centering|rotate|(?:small|med|big)skip|endhead|endfirsthead)\b"
    rf"|\\(?:cline|cmidrule(?:\(\w*\))?|noalign|vspace\*?|label|tablewidth|tablecolumns|tablenum|tabletypesize){_GROUP}"
    rf"|\\addlinespace{_OPTION}|\\rule{_OPTION}{_GROUP}{_GROUP}|\\colnumbers"
)
_ROW_END = r"\\\\\*?(?:\[[-0-9. ]+[a-z]{2}\])?|\\(?:cr|tabularnewline|startdata)\b"


def is_latex(text: str) -> bool:
    """Whether a text is a LaTeX table."""
    return (
        "&" in text
        and "\\" in text
        and bool(re.search(rf"(?m)\\begin\{{|&[^&\n]*(?:{_ROW_END})\s*(\\\w+\s*)?$", text))
    )


def latex_lines(text: str) -> list[Line]:
    """The rows, with plain cells between `CELL_BREAK`s, and all other text as comments."""
    prose: list[Line] = []

    def blanked(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n")

    def set_aside(match: re.Match[str]) -> str:
        if len(prose) < 1000:  # counting the lines before each is slow
            number = 1 + match.string.count("\n", 0, match.start())
            prose.append(Line(number, "# " + " ".join(match[1].replace("&", CELL_BREAK).split())))
        return blanked(match)

    text = re.sub(r"(?m)(?:^|(?<=\\\\)|(?<=[^0-9\s\\])|(?<=[^0-9]\s))(?<![(\[])%+(.*)", set_aside, text)
    text = re.sub(_PROSE, set_aside, text)
    if re.search(_OPENING, text):
        text = re.sub(rf"(?s)\A(.*?){_OPENING}", set_aside, text, count=1)
    text = re.sub(rf"(?s)(?:{_CLOSING})(.*?)(?:{_OPENING}|\Z)", lambda match: set_aside(match) + r"\\", text)
    text = re.sub(_LAYOUT, blanked, text)
    text = re.sub(
        rf"\\(?:tablehead|cutinhead|sidehead)\s*({_GROUP})", lambda head: head[1][1:-1] + r"\\", text
    )
    return sorted([*prose, *_rows(text)], key=lambda line: line.number)


def _rows(text: str) -> Iterator[Line]:
    spanning: dict[int, list[str]] = {}  # by column, the cells that a \multirow leaves for the next rows
    number = 1
    for row in _split(text, _ROW_END if re.search(_ROW_END, text) else "\n"):
        leading_space = row[: len(row) - len(row.lstrip())]
        cells: list[str] = []
        for cell in _split(re.sub(rf"(?:{_ROW_END})\Z", "", row), r"(?<!\\)&"):
            cells += _spanned(" ".join(cell.removesuffix("&").split()), len(cells), spanning)
        yield Line(number + leading_space.count("\n"), CELL_BREAK.join(cells))
        number += row.count("\n")


def _split(text: str, pattern: str) -> Iterator[str]:
    """Cut `text` after each match of `pattern` that is outside braces."""
    depth = 0
    start = 0
    for match in re.finditer(rf"({pattern})|\\[{{}}]|[{{}}]", text):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if match[1] and depth <= 0:
            yield text[start : match.end()]
            start = match.end()
    yield text[start:]


def _spanned(cell: str, column: int, spanning: dict[int, list[str]]) -> list[str]:
    """The plain text of a cell, for each column that it covers."""
    columns = re.fullmatch(rf"\\multicolumn\{{([0-9]{{1,2}})\}}{_GROUP}({_GROUP})", cell)
    if columns:
        return [plain(columns[2]), *[""] * (int(columns[1]) - 1)]
    rows = re.fullmatch(rf"\\multirow\{{([0-9]{{1,3}})\}}(?:{_GROUP}|\*)({_GROUP})", cell)
    if rows:
        spanning[column] = [plain(rows[2])] * int(rows[1])
    if (rows or not cell) and spanning.get(column):
        return [spanning[column].pop()]
    return [plain(re.sub(r"--(?=\$?[0-9])", "-", re.sub(r"(?<!\\)~", " ", cell)))]
