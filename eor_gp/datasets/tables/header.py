"""Finding the line that titles a text table's columns, and the units under it."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from .cells import LEVEL, is_blank, looks_numeric, parse_quoted
from .grid import Line
from .markup import plain
from .quantities import Vocabulary
from .splitting import COMMENT_MARK, SEPARATORS, SPACES, numeric_places, split_cells, split_comment
from .titles import parse_title
from .units import SYMBOLS

_MAX_LENGTH = 5000  # characters of a header
_MAX_WORDS = 12  # of a header whose titles have spaces in them, and only spaces between them
_SENTENCE_WORDS = {"and", "are", "against", "for", "from", "is", "of", "the", "versus", "vs", "vs.", "with"}


class Header(NamedTuple):
    """A line read as titles.

    Attributes:
        line: The line.
        titles: One for each column.
        familiar: How many of them are understood.
        fits: Whether there are as many as the rows have cells.
    """

    line: Line
    titles: list[str]
    familiar: int
    fits: bool

    @property
    def is_comment(self) -> bool:
        """Whether the line is a comment."""
        return bool(COMMENT_MARK.match(self.line.text))

    @property
    def rank(self) -> tuple[bool, bool, int, bool]:
        """What orders the candidates for the header. The best is the greatest."""
        is_plain = not self.is_comment
        return self.fits and self.familiar > 0, is_plain and self.familiar > 1, self.familiar, is_plain


def read_header(line: Line, separator: str, widths: Collection[int], vocabulary: Vocabulary) -> Header | None:
    """Read a line as titles, or give None if it cannot be a header.

    A comment must be no sentence, and have one title for each column, one of them familiar. A plain line
    needs only two familiar titles, or else the right number of titles.

    Args:
        line: The line.
        separator: That of the rows. A header may have another.
        widths: The numbers of cells that the rows have.
        vocabulary: The quantities to expect.
    """
    if len(line.text) > _MAX_LENGTH:
        return None
    is_comment = bool(COMMENT_MARK.match(line.text))
    shares_separator = separator != SPACES and separator in line.text
    best = None
    for titles in _ways_to_cut(line.text, separator, widths, vocabulary):
        if is_comment and _SENTENCE_WORDS.intersection(title.lower() for title in titles):
            continue
        familiar = sum(parse_title(title, vocabulary).is_familiar for title in titles)
        may_have_short_rows = (
            shares_separator and familiar > 1 and (not is_comment or len(titles) > min(widths))
        )
        fits = len(titles) in widths or may_have_short_rows
        is_header = fits and familiar > 0
        if not is_comment and not is_header:
            is_header = familiar > 1 or (fits and all(titles) and not any(map(looks_numeric, titles)))
        header = Header(line, titles, familiar, fits)
        if is_header and (best is None or header.rank > best.rank):
            best = header
        if best and best.fits and (best.familiar == len(best.titles) or (shares_separator and familiar > 1)):
            break
    return best


def _ways_to_cut(
    text: str, separator: str, widths: Collection[int], vocabulary: Vocabulary
) -> Iterator[list[str]]:
    mark = COMMENT_MARK.match(text)
    if mark:
        opening_quotes = '"' * mark[0].count('"')
        text = opening_quotes + re.sub(r"(?i)^\s*(columns?|fields)\s*[:=]", "", text[mark.end() :])
    text, _ = split_comment(text)
    if text.lstrip().startswith("1:"):  # CLASS numbers its titles
        yield [title.strip(" \t,;") for title in re.split(r"(?<![^\s,;])[0-9]+:", text)[1:]]
    for other in dict.fromkeys((separator, *SEPARATORS)):
        if other != SPACES and other in text:
            titles = split_cells(text, other)
            yield titles
            if other == separator and len(titles) in widths:
                return
    word_with_unit = r'"[^"]*"|(?:\[[^]]*]|\([^)]*\)|\$[^$]*\$|\S)+(?:\s+(?:\[[^]]*]|\([^)]*\)))*'
    words = [word.strip('"') for word in re.findall(word_with_unit, text)]
    yield words
    aligned = re.split(r"\s{2,}", text.strip())
    yield aligned
    if len(aligned) in widths:
        return
    for width in sorted(widths):
        if width < len(words) <= _MAX_WORDS:
            yield from _phrases(words, width, vocabulary)


def _phrases(words: list[str], width: int, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """The way to join `words` into `width` titles, such as "neutral fraction", if one way is the best."""
    ways: dict[int, list[list[str]]] = {}  # by the number of familiar titles
    for cuts in combinations(range(1, len(words)), width - 1):
        groups = [words[start:end] for start, end in pairwise((0, *cuts, len(words)))]
        if all(parse_title(" ".join(group), vocabulary).is_familiar for group in groups if len(group) > 1):
            titles = [" ".join(group) for group in groups]
            familiar = sum(parse_title(title, vocabulary).is_familiar for title in titles)
            ways.setdefault(familiar, []).append(titles)
    if ways and len(ways[max(ways)]) == 1:
        yield ways[max(ways)][0]


def qualifies_numbers(text: str, vocabulary: Vocabulary) -> bool:
    """Whether a heading, such as "Upper limits" or "Neutral fractions", may say what numbers mean."""
    title = parse_title(re.sub(r"(?<=[a-z]{3})s\b", "", text), vocabulary)
    is_value = title.quantity and title.quantity.is_measured and len(title.name) > 1
    stated = (
        title.bound,
        title.confidence,
        title.truncation,
        title.logarithm,
        title.percent,
        title.weighting,
    )
    return bool(is_value or any(stated) or re.search(r"10\^|[0-9]e[-+]?[0-9]", plain(text)))


def with_upper_titles(
    upper: Sequence[str], titles: Sequence[str], vocabulary: Vocabulary
) -> list[str] | None:
    """Join the two rows of a header, or give None if the `upper` one is only a heading or a remark.

    They are joined if no fewer titles are then familiar, or if the upper row may say what the numbers mean.
    """
    first = next((place for place, title in enumerate(titles) if title), 0)  # where a heading would stand
    if len(upper) != len(titles) or not any(upper[first + 1 :]) or numeric_places(upper):
        return None
    joined = [f"{top} {bottom}".strip() for top, bottom in zip(upper, titles, strict=True)]
    gained = sum(
        parse_title(new, vocabulary).is_familiar - parse_title(old, vocabulary).is_familiar
        for new, old in zip(joined, titles, strict=True)
    )
    if gained >= 0 or any(qualifies_numbers(cell, vocabulary) for cell in upper[first + 1 :]):
        return joined
    return None


def is_row_of_units(cells: Sequence[str], numeric: Collection[int]) -> bool:
    """Whether a row under the header goes on with the titles, in a table with these `numeric` columns."""
    over_numbers = [plain(cell) for place, cell in enumerate(cells) if place in numeric]
    start_of_unit = rf"(?i)[(\[]?\s*(10\^|10[-+]|1e[-+0-9]|1 ?/|{LEVEL})"
    for cell in over_numbers:
        if looks_numeric(cell) and (parse_quoted(cell) or not re.match(start_of_unit, cell)):
            return False
    return not all(map(is_blank, over_numbers)) and not all(map(looks_numeric, over_numbers))


def is_comment_of_units(cells: Sequence[str]) -> bool:
    """Whether a comment under the header gives units, and is no sentence with as many words."""

    def is_unit(cell: str) -> bool:
        words = re.findall(r"[A-Za-z]+", re.sub(r"[0-9]e[-+0-9]|x ?10", "", cell))
        return cell[:1] in "([" or is_blank(cell) or all(word.lower() in SYMBOLS for word in words)

    return all(map(is_unit, cells)) and not numeric_places(cells)


def with_units(titles: Sequence[str], units: Sequence[str]) -> list[str]:
    """Each title, followed by its unit in brackets if it has one."""
    joined = []
    for title, unit in zip(titles, units, strict=True):
        if is_blank(unit) or plain(unit) in ("", "(-)"):
            joined.append(title)
        elif plain(unit).startswith("[") or not plain(title):
            joined.append(f"{title} {unit}".strip())
        else:
            joined.append(f"{title} [{unit}]")
    return joined
