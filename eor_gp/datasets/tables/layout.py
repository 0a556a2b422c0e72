"""Where the header and the cells of a text table are, however it was saved."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eor_gp.base.errors import InputError

from .cells import PLUS_MINUS, is_blank, parse_quoted, title_key

_SEPARATORS = "\t;|&,"  # in order of preference; runs of spaces come last
_SAMPLE = 40  # rows that settle the separator and the columns of numbers
_PREAMBLE = 300  # lines searched for the header
_HASH = r"#(?!N/A|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL)!|NAME\?)"  # a spreadsheet's error value is no comment
_COMMENT = re.compile(rf'[\s"]*(?:{_HASH}|%|!|//)+')
_EMPTY = re.compile(r'(?:[-=+:_\s,;|&"]|\\(?:hline|\w+rule|begin.*|end.*))*|"?sep=."?', re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"[-+]?[0-9.]+(?:[eEdD][-+]?[0-9]+)?(?:,[0-9]+)?[\s,;|&]+[-+]?\.?[0-9]")
_QUOTED_BREAK = re.compile(
    r'(?m)^[^#"\n]*(?:"[^"\n]*"[^"\n]*)*(?<![^,;\t\n])"[^"\n]+\n[^"]{0,1000}"(?![^,;\t\n]).*'
)
_PROSE = {"and", "are", "against", "for", "from", "is", "of", "the", "versus", "vs", "vs.", "with"}
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
    | {chr(0xFEE0 + code): chr(code) for code in range(33, 127)}  # full-width forms
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\ufeff\u200b\x1a", "")
)


class Row(NamedTuple):
    line: int
    cells: list[str]


def _split(text: str, separator: str) -> list[str]:
    """The cells of one line, without a closing comment."""
    if "#" in text:
        text = re.sub(rf'("[^"]*")|\s{_HASH}(?:\s.*|[^,;\t]*)$', lambda match: match[1] or "", text)
    if separator == " ":
        if re.search(r"[<>\u00b1\\]|\+/?-", text):
            text = re.sub(rf"(?<=[0-9])\s*({PLUS_MINUS})\s*|([<>]=?)\s+", r"\1\2", text)
        if '"' not in text:
            return text.split()
        text = text.strip().replace("\t", " ")
    elif separator == "&":
        text = re.sub(r"\\\\.*", "", text)
    cells = (
        next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        if '"' in text
        else text.split(separator)
    )
    return [cell.strip() for cell in cells]


def _numbered(cells: list[str]) -> set[int]:
    return {index for index, cell in enumerate(cells) if parse_quoted(cell)}


def _separator(sample: list[str]) -> str:
    """The first separator that frees a number, and leaves no two in one cell, on most lines that hold any."""

    def frees(text: str, separator: str) -> bool:
        cells = _split(text, separator)
        numbered = _numbered(cells)
        joined = any(_TWO_NUMBERS.match(cell) for index, cell in enumerate(cells) if index not in numbered)
        return len(cells) > 1 and bool(numbered) and not (joined and len(numbered) < 3)

    votes = {separator: sum(frees(text, separator) for text in sample) for separator in _SEPARATORS + " "}
    return next(
        separator for separator, count in votes.items() if 2 * count > max(votes.values()) or separator == " "
    )


def _phrases(words: list[str], known: str) -> list[str]:
    """Join the neighbouring words that make one known title, such as "neutral fraction"."""
    titles, start = [], 0
    while start < len(words):
        sizes = (
            n for n in (4, 3, 2) if re.fullmatch(known, title_key(" ".join(words[start : start + n]), known))
        )
        size = 1 if re.search(r"[(\[/]", words[start]) else next(sizes, 1)
        titles.append(" ".join(words[start : start + size]))
        start += size
    return titles


def _readings(text: str, separator: str, known: str) -> Iterator[list[str]]:
    """The ways to cut a line into titles. A header in a comment may have a separator of its own."""
    if comment := _COMMENT.match(text):
        text = '"' * comment[0].count('"') + re.sub(
            r"(?i)^\s*(columns?|fields)\s*[:=]", "", text[comment.end() :]
        )
    if re.match(r"\s*1:", text):
        yield [title.strip(" \t,;") for title in re.split(r"(?<![^\s,;])[0-9]+:", text)[1:]]
    for other in (separator, *_SEPARATORS):
        if other != " " and other in text:
            yield _split(text, other)
    words = re.findall(r'"[^"]*"|(?:\[[^]]*]|\([^)]*\)|\$[^$]*\$|\S)+(?:\s+(?:\[[^]]*]|\([^)]*\)))*', text)
    yield [word.strip('"') for word in words]
    yield re.split(r"\s{2,}", text.strip())
    yield _phrases(words, known)


def _header(preamble: list[tuple[int, str]], separator: str, widths: set[int], known: str) -> Row | None:
    """The line above the numbers that best names their columns.

    A comment must be no sentence and have one title a column, one of them known. A plain line may have less.
    """
    best, best_score = None, (False, False, 0, False)
    for line, text in reversed(preamble):
        plain = not _COMMENT.match(text)
        for titles in _readings(text, separator, known) if len(text) < 5000 else ():
            hits = sum(bool(re.fullmatch(known, title_key(title, known))) for title in titles)
            fits = len(titles) in widths
            if separator != " " and separator in text:
                fits = fits or (hits > 1 and (plain or len(titles) > min(widths)))
            if not plain and _PROSE.intersection(title.lower() for title in titles):
                continue
            score = (fits and hits > 0, plain and hits > 1, hits, plain)
            named = (fits and hits) or (
                plain and (hits > 1 or (fits and all(titles) and not _numbered(titles)))
            )
            if named and score > best_score:
                best, best_score = Row(line, titles), score
    return best


def _unpadded(header: Row | None, rows: list[Row]) -> list[Row] | None:
    """Header and rows without empty cells, if these only come from tabs repeated to line the columns up."""
    packed = [
        Row(line, [cell for cell in cells if cell]) for line, cells in ([header] if header else []) + rows
    ]
    return packed if len({len(row.cells) for row in packed}) == 1 else None


def _fitted(row: Row, width: int, separator: str, path: str) -> Row:
    """The row with exactly `width` cells."""
    line, cells = row
    if len(cells) == width:
        return row
    if separator != " " and not any(cells[width:]):
        return Row(line, (cells + [""] * width)[:width])
    if (
        separator == " "
        and len(cells) > width
        and cells[width - 1][:1].isalpha()
        and not is_blank(cells[width - 1])
    ):
        return Row(line, [*cells[: width - 1], " ".join(cells[width - 1 :])])
    advice = {
        " ": " Write - in an empty cell, and put quotes round text that has spaces.",
        ",": " Put quotes round a cell that holds a comma, or separate the cells with semicolons.",
    }.get(separator, "")
    shown = separator.join(cells)[:80]
    raise InputError(
        f"{path}, line {line}: {shown!r} has {len(cells)} cells, but the table has {width} columns.{advice}"
    )


def lay_out(text: str, known: str, path: str) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows of data, all of one width."""
    text = text if text.isascii() and "\x1a" not in text else text.translate(_TYPOGRAPHY)
    if '"' in text:  # put a cell with a line break on one line, and keep the numbers of the lines after it
        text = _QUOTED_BREAK.sub(lambda row: row[0].replace("\n", " ") + "\n" * row[0].count("\n"), text)
    lines = [(line, row) for line, row in enumerate(text.split("\n"), 1) if not _EMPTY.fullmatch(row)]
    content = [(line, row) for line, row in lines if not _COMMENT.match(row)]
    sample = [row for _, row in content[:: 1 + len(content) // _SAMPLE]]
    separator = _separator(sample)
    rows = [Row(line, _split(row, separator)) for line, row in content]

    numbered = [places for row in sample if (places := _numbered(_split(row, separator)))]
    if not numbered:
        found = f" Line {content[-1][0]} reads {content[-1][1][:60]!r}." if content else ""
        raise InputError(f"{path}: no rows of numbers.{found}")
    counts = Counter(place for places in numbered for place in places)
    usual = {place for place, count in counts.items() if 2 * count >= max(counts.values())}
    first = next((i for i, row in enumerate(rows) if 2 * len(_numbered(row.cells) & usual) > len(usual)), 0)
    while len(rows) > first + 1 and not _may_be_data(rows[-1], usual):
        rows.pop()  # a note under the table

    lengths = Counter(len(row.cells) for row in rows[first:])
    width = lengths.most_common(1)[0][0]
    preamble = [(line, row) for line, row in lines if line < rows[first].line][-_PREAMBLE:]
    header = _header(preamble, separator, set(lengths), known)
    above = [row for row in rows[:first] if row.line > (header.line if header else 0)]
    if header:
        width = len(header.cells)
        header = _with_units(header, [row for line, row in preamble if line > header.line], separator)
    # A row above the first sound one may be damaged data, which must be reported and not skipped as a title.
    rows = [row for row in above if _may_be_data(row, usual) and (header or len(row.cells) == width)] + rows[
        first:
    ]
    if separator == "\t" and (packed := _unpadded(header, rows)):
        header, rows = (packed[0], packed[1:]) if header else (None, packed)
        width = len(rows[0].cells)
    return header, [_fitted(row, width, separator, path) for row in rows]


def _may_be_data(row: Row, places: set[int]) -> bool:
    """Whether anything like a number, even a damaged one, stands where the other rows have numbers."""
    cells = (cell for place, cell in enumerate(row.cells) if place in places)
    return any(re.match(r"(?i)[-+<>$.\s]*([0-9]|nan$|inf$)", cell) for cell in cells)


def _with_units(header: Row, below: list[str], separator: str) -> Row:
    """The header with the units that stand in a row of their own under it."""
    units = (
        _split(_COMMENT.sub("", below[0], count=1) if _COMMENT.match(below[0]) else below[0], separator)
        if below
        else []
    )
    if len(units) != len(header.cells) or _numbered(units):
        return header
    pairs = zip(header.cells, units, strict=True)
    return Row(
        header.line, [title if is_blank(unit) else f"{title} [{unit.strip('[]()')}]" for title, unit in pairs]
    )
