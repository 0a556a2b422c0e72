"""Cutting a line of a text table into cells."""

import csv
import re
from collections.abc import Sequence

from .cells import PLUS_MINUS, is_numeric

SEPARATORS = "\t;|&,"  # in order of preference; runs of spaces come last
SPACES = " "
CELL_BREAK = "\0"  # separates cells that another format has already cut, and is in no text

_HASH = r"#(?!N/A|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!|NAME\?|##+(?:[,;\t\0]))"  # no spreadsheet's error
COMMENT_MARK = re.compile(rf'[\s"]*(?:{_HASH}#*|%+|!+|//+)')
_CLOSING_COMMENT = rf'"[^"]*"|\s({_HASH}(?:\s.*|[^,;\t]*))$'


def split_comment(text: str) -> tuple[str, str]:
    """A line without its closing comment, and that comment."""
    if "#" in text and CELL_BREAK not in text:
        for match in re.finditer(_CLOSING_COMMENT, text):
            if match[1]:
                return text[: match.start()], match[1]
    return text, ""


def split_cells(text: str, separator: str) -> list[str]:
    """The cells of one line. Between spaces, `0.5 +- 0.1` and `< 0.3` are each one cell."""
    if separator == SPACES:
        if "+" in text or "<" in text or ">" in text or "\\" in text or not text.isascii():
            limit = r"[<>\u2264\u2265\u2272\u2273~]=?"
            text = re.sub(rf"(?<=[0-9])\s*({PLUS_MINUS})\s*|({limit})\s+(?=[-.0-9])", r"\1\2", text)
        if '"' not in text:
            return text.split()
        text = text.strip().replace("\t", " ")
    if '"' in text and separator != CELL_BREAK:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]


def numeric_places(cells: Sequence[str]) -> set[int]:
    """The indices of the cells that hold numbers."""
    return {index for index, cell in enumerate(cells) if is_numeric(cell)}


def choose_separator(sample: Sequence[str]) -> str:
    """The first separator that parts the numbers on over half as many of the lines as the best one does."""
    whole = "\n".join(sample)
    votes = {
        separator: sum(_parts_numbers(text, separator) for text in sample)
        for separator in SEPARATORS + SPACES
        if separator in whole
    }
    most = max(votes.values(), default=0)
    return next((separator for separator, count in votes.items() if 2 * count > most), SPACES)


def _parts_numbers(text: str, separator: str) -> bool:
    """Whether `separator` frees a number, and leaves no two together in one cell."""
    cells = split_cells(text, separator)
    numeric = numeric_places(cells)
    if len(cells) < 2 or not numeric:
        return False
    two_numbers = r"[-+]?[0-9.]+(?:[eEdD][-+]?[0-9]+)?(?:,[0-9]+)?[\s,;|&]+[-+]?\.?[0-9]"
    others = (cell for index, cell in enumerate(cells) if index not in numeric)
    return len(numeric) > 2 or not any(re.match(two_numbers, cell) for cell in others)
