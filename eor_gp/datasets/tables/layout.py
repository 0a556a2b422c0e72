"""Where the header, the rows and the notes of a text table are, however it was saved.

Every line under the header is a row, unless it is a comment, continues the titles, or is plainly a note.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .cells import is_blank, is_numeric, looks_numeric, parse_number
from .grid import Grid, Line, Origin
from .header import (
    Header,
    is_comment_of_units,
    is_row_of_units,
    qualifies_numbers,
    read_header,
    with_units,
    with_upper_titles,
)
from .markup import plain
from .quantities import REDSHIFT, REFERENCE, Vocabulary
from .splitting import (
    CELL_BREAK,
    COMMENT_MARK,
    SEPARATORS,
    SPACES,
    choose_separator,
    numeric_places,
    split_cells,
    split_comment,
)
from .titles import parse_title

_SAMPLE_SIZE = 40  # rows that settle the separator and the columns of numbers
_MAX_PREAMBLE = 300  # lines that are searched for a header
_MAX_LISTED = 5  # skipped lines that a note quotes
_WORDS_PER_NUMBER = 4  # a line with fewer may be a damaged row
_RULE_CHARACTERS = '-=+:_,;|&"` \t\f\v\0'
_LABELLED_NOTE = r'(?i)[\s"]*((notes?|sources?|references|credits?) ?[:.]|table [A-Z]?[0-9])'


class _Row(NamedTuple):
    line: Line
    cells: list[str]


class _Shape(NamedTuple):
    """What most of a table's rows look like.

    Attributes:
        separator: What stands between cells.
        width: The number of cells.
        numeric: The indices of those that hold numbers.
    """

    separator: str
    width: int
    numeric: set[int]

    def is_met_by(self, cells: Sequence[str]) -> bool:
        """Whether `cells` have numbers in most of the places where the rows do."""
        return 2 * len(numeric_places(cells) & self.numeric) > len(self.numeric)


def text_lines(text: str) -> list[Line]:
    """Number the lines of a text. A quoted cell with a line break in it is put on one line."""
    if '"' in text:
        broken_row = r'(?m)^[^#"\n]*(?:"[^"\n]*"[^"\n]*)*(?<![^,;\t\n])"[^"\n]+\n[^"]{0,1000}"(?![^,;\t\n]).*'
        text = re.sub(broken_row, lambda row: row[0].replace("\n", " ") + "\n" * row[0].count("\n"), text)
    return list(map(Line._make, enumerate(text.split("\n"), start=1)))


def lay_out(
    lines: Sequence[Line], vocabulary: Vocabulary, origin: Origin, separator: str | None = None
) -> Grid:
    """Find the titles and the cells of a text table.

    Args:
        lines: The text.
        vocabulary: The quantities to expect, by which the header is known.
        origin: The file, for messages.
        separator: What stands between cells. By default it is found from the rows.

    Raises:
        InputError: If there are no numbers, a row has the wrong number of cells, or there are two headers.
    """
    comments, content = _comments_and_content(lines)
    rows, shape = _split_rows(content, separator, origin)
    first = next((index for index, row in enumerate(rows) if shape.is_met_by(row.cells)), 0)
    widths = Counter(len(row.cells) for row in rows[first:])
    above = [line for line in comments if line.number < content[first].number]
    preamble = sorted(above + content[:first], key=lambda line: line.number)
    header = _find_header(preamble, shape.separator, widths, vocabulary, origin)
    if header is None or len(rows) == shape.width:
        transposed = _transposed(above, rows, shape, vocabulary, origin)
        if transposed:
            return transposed

    titles = None
    skipped = []
    if header:
        skipped = preamble[: preamble.index(header.line)]
        skipped = [line for line in skipped if not COMMENT_MARK.match(line.text)]
        rows = rows[len(skipped) + (not header.is_comment) :]
        titles = ["", *header.titles] if _has_untitled_index(header, rows) else header.titles
        shape = shape._replace(width=len(titles))
        if skipped and not header.is_comment and shape.separator != SPACES:
            upper = split_cells(skipped[-1].text, shape.separator)
            joined = with_upper_titles(upper, titles, vocabulary)
            if joined:
                titles = joined
                skipped.pop()
        titles, rows = _with_lower_titles(titles, header, comments, rows, shape)
    rows, notes = _without_notes(rows, shape, vocabulary, origin)
    skipped += notes + _check_comments(comments, header, rows, shape, vocabulary, origin)

    prose = [line for line in comments if not (header and line == header.line)]
    grid = Grid(
        origin=origin,
        titles=titles,
        header_line=(header or rows[0]).line.number,
        columns=[],
        lines=[row.line.number for row in rows],
        prose=prose + skipped + _closing_comments(rows),
        notes=_listed(skipped),
    )
    return _with_columns(grid, rows, shape, vocabulary)


def _comments_and_content(lines: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """The comments, and the other lines that are not empty or rules."""
    comments: list[Line] = []
    content: list[Line] = []
    for line in lines:
        core = line.text.strip(_RULE_CHARACTERS)
        if not core or (len(core) < 6 and core.lower().startswith("sep") and "=" in line.text):
            continue
        is_comment = core[0] in "#%!/" and COMMENT_MARK.match(line.text)
        (comments if is_comment else content).append(line)
    return comments, content


def _split_rows(content: Sequence[Line], separator: str | None, origin: Origin) -> tuple[list[_Row], _Shape]:
    """The cells of every line, and the shape that a sample of them has."""
    texts = [split_comment(line.text)[0] for line in content]
    sampled = slice(None, None, -1 - len(content) // _SAMPLE_SIZE)  # from the end, where the rows are
    separator = separator or choose_separator(texts[sampled])
    rows = [_Row(line, split_cells(text, separator)) for line, text in zip(content, texts, strict=True)]

    places = [numeric_places(row.cells) for row in rows[sampled]]
    counts = Counter(place for in_row in places for place in in_row)
    if not counts:
        found = f" Line {content[-1].number} reads {_shown(content[-1])}." if content else ""
        raise origin.error(None, f"no rows of numbers.{found}")
    numeric = {place for place, count in counts.items() if 2 * count >= max(counts.values())}
    widths = Counter(len(row.cells) for row, in_row in zip(rows[sampled], places, strict=True) if in_row)
    return rows, _Shape(separator, width=widths.most_common(1)[0][0], numeric=numeric)


def _closing_comments(rows: Sequence[_Row]) -> list[Line]:
    lines = (Line(row.line.number, split_comment(row.line.text)[1]) for row in rows if "#" in row.line.text)
    return [line for line in lines if line.text]


def _find_header(
    preamble: Sequence[Line], separator: str, widths: Counter[int], vocabulary: Vocabulary, origin: Origin
) -> Header | None:
    """The line above the numbers that best names their columns; of equally good ones, the lowest."""
    best = None
    for line in reversed(preamble[-_MAX_PREAMBLE:]):
        if best and all(best.rank[:2]) and COMMENT_MARK.match(line.text):
            continue
        header = read_header(line, separator, widths, vocabulary)
        if header and best and header.rank == best.rank and header.familiar == len(header.titles):
            _require_same_titles(best, header, vocabulary, origin)
        if header and (best is None or header.rank > best.rank):
            best = header
    return best


def _require_same_titles(
    header: Header | None, other: Header, vocabulary: Vocabulary, origin: Origin
) -> None:
    def meanings(titles: Sequence[str]) -> list[object]:
        return [parse_title(title, vocabulary)._replace(text="", name="") for title in titles]

    if header is None or meanings(header.titles) != meanings(other.titles):
        raise origin.error(
            other.line.number,
            f"{_shown(other.line)} is a second header. Are several tables stacked? Keep one in a file.",
        )


def _has_untitled_index(header: Header, rows: Sequence[_Row]) -> bool:
    """Whether the table is a printed DataFrame, whose first column counts the rows under no title."""
    if header.is_comment or not header.line.text.startswith("  "):
        return False
    width = len(header.titles) + 1
    return all(len(row.cells) == width and row.cells[0] == str(index) for index, row in enumerate(rows))


def _with_lower_titles(
    titles: list[str], header: Header, comments: Sequence[Line], rows: list[_Row], shape: _Shape
) -> tuple[list[str], list[_Row]]:
    """The titles with the units that stand under them, and the rows that follow those."""
    below = [line for line in comments if header.line.number < line.number < rows[0].line.number]
    for line in below[:1]:
        text = re.sub(r"(?i)^\s*units?\s*[:=]", "", COMMENT_MARK.sub("", line.text, count=1))
        units = split_cells(text, shape.separator)
        if len(units) == shape.width and is_comment_of_units(units):
            titles = with_units(titles, units)

    column_numbers = [f"({number})" for number in range(1, shape.width + 1)]
    start = 0
    for row in rows[:-1]:
        cells = row.cells + [""] * (shape.width - len(row.cells)) * (shape.separator != SPACES)
        is_rdb_types = shape.separator == "\t" and all(
            cell.lstrip("0123456789") in ("N", "S") for cell in cells
        )
        if is_rdb_types or [plain(cell) for cell in cells] == column_numbers:
            start += 1
        elif len(cells) == shape.width and any(cells[1:]) and is_row_of_units(cells, shape.numeric):
            titles = with_units(titles, cells)
            start += 1
        else:
            break
    return titles, rows[start:]


def _is_note(row: _Row, shape: _Shape) -> bool:
    """Whether a line is words about the table. A damaged row must not pass for that."""
    over_numbers = [cell for place, cell in enumerate(row.cells) if place in shape.numeric]
    if over_numbers and all(map(is_numeric, over_numbers)) and len(over_numbers) == len(shape.numeric):
        return False
    if re.match(_LABELLED_NOTE, row.line.text):
        return True
    if any(map(looks_numeric, over_numbers)):
        return False
    if len(row.cells) == shape.width and sum(map(bool, row.cells)) > 1:
        return False
    for other in SEPARATORS.replace(shape.separator, ""):
        cells = row.line.text.split(other)
        if len(cells) == shape.width and numeric_places([cell.strip() for cell in cells]):
            return False
    words = re.findall(r"(?<![#\w])[^\W\d_]{2,}(?!\w)", row.line.text)
    decimals = re.findall(r"[0-9][.,][0-9]", row.line.text)
    return len(words) >= max(1, _WORDS_PER_NUMBER * len(decimals))


def _without_notes(
    rows: list[_Row], shape: _Shape, vocabulary: Vocabulary, origin: Origin
) -> tuple[list[_Row], list[Line]]:
    """The rows of data, and the notes above and below them and the headings among them."""
    start = 0
    end = len(rows)
    while end > start + 1 and _is_note(rows[end - 1], shape):
        end -= 1
    while start < end - 1 and _is_note(rows[start], shape):
        start += 1
    data: list[_Row] = []
    headings = rows[:start]
    for row in rows[start:end]:
        is_alone = shape.separator != SPACES and row.cells.count("") == len(row.cells) - 1
        is_heading = is_alone and row is not rows[end - 1] and _is_note(row, shape)
        (headings if is_heading else data).append(row)
    for heading in headings:
        if qualifies_numbers(" ".join(heading.cells), vocabulary):
            why = "may change the meaning of the rows under it. Say that in the columns."
            raise origin.error(heading.line.number, f"the heading {_shown(heading.line)} {why}")
    return data, [row.line for row in headings + rows[end:]]


def _check_comments(
    comments: Sequence[Line],
    header: Header | None,
    rows: Sequence[_Row],
    shape: _Shape,
    vocabulary: Vocabulary,
    origin: Origin,
) -> list[Line]:
    """Refuse a comment that is a second header or may be a row. Returns the rows that are commented out."""
    top = header.line.number if header else rows[0].line.number
    left_out = []
    for line in comments:
        if line.number <= top:
            continue
        cells = split_cells(COMMENT_MARK.sub("", line.text, count=1), shape.separator)
        if len(cells) >= shape.width and shape.is_met_by(cells):
            starts_with_text = 0 not in shape.numeric and shape.separator != CELL_BREAK
            if starts_with_text and not re.match(r"\s*#(?![0-9])", line.text):
                raise origin.error(
                    line.number,
                    f"{_shown(line)} may be a row or a comment. Start a row with a letter, or a comment with '# '.",
                )
            left_out.append(line)
        elif rows[0].line.number < line.number < rows[-1].line.number:
            other = read_header(line, shape.separator, [shape.width], vocabulary)
            if other and other.familiar > 1:
                _require_same_titles(header, other, vocabulary, origin)
    return left_out


def _transposed(
    comments: Sequence[Line], rows: Sequence[_Row], shape: _Shape, vocabulary: Vocabulary, origin: Origin
) -> Grid | None:
    """The table that numpy.savetxt makes of a list of columns, with a line for each title. Or None."""
    if not comments or not 1 < len(rows) <= shape.width or shape.width < 3:
        return None
    numbers = [[parse_number(cell) for cell in row.cells] for row in rows]
    if any(len(row) != shape.width or None in row for row in numbers):
        return None
    header = read_header(comments[-1], shape.separator, [len(rows)], vocabulary)
    if not header or header.familiar != len(rows) or len(header.titles) != len(rows):
        return None
    if parse_title(header.titles[0], vocabulary).quantity is not REDSHIFT:
        return None
    along_line = np.diff(np.array(numbers[0], dtype=float))
    down_column = np.diff(np.array([row[0] for row in numbers], dtype=float))
    is_sorted_downwards = (down_column > 0).all() or (down_column < 0).all()
    if not (along_line > 0).all() or (len(rows) == shape.width and is_sorted_downwards):
        return None
    return Grid(
        origin=origin,
        titles=header.titles,
        header_line=header.line.number,
        columns=[row.cells for row in rows],
        lines=[rows[0].line.number] * shape.width,
        prose=comments[:-1],
        notes=["Each line was read as a column, as numpy.savetxt writes a list of arrays."],
    )


def _with_columns(grid: Grid, rows: Sequence[_Row], shape: _Shape, vocabulary: Vocabulary) -> Grid:
    """The grid with the cells of `rows`, which must all have the table's width."""
    if shape.separator == "\t" and any("" in row.cells for row in rows):  # tabs repeated to line columns up
        packed = [[cell for cell in row.cells if cell] for row in rows]
        titles = grid.titles and [title for title in grid.titles if title]
        if {len(cells) for cells in packed} == {len(titles or packed[0])}:
            return grid._replace(titles=titles, columns=list(zip(*packed, strict=True)))
    starts_with_reference = bool(
        grid.titles and parse_title(grid.titles[0], vocabulary).quantity is REFERENCE
    )
    fitted = [
        row.cells
        if len(row.cells) == shape.width
        else _fitted(row, shape, starts_with_reference, grid.origin)
        for row in rows
    ]
    return grid._replace(columns=list(zip(*fitted, strict=True)))


def _fitted(row: _Row, shape: _Shape, starts_with_reference: bool, origin: Origin) -> list[str]:
    """The cells of a row that has too many or too few, if there is one way to make them fit."""
    if shape.separator == SPACES:
        cells = _rejoined(row, shape.width, starts_with_reference)
    else:
        cells = split_cells(row.line.text, shape.separator)  # what looked like a comment may be text
        if len(cells) != shape.width:
            cells = row.cells
        if not any(cells[shape.width :]):
            cells = (cells + [""] * shape.width)[: shape.width]
    if len(cells) == shape.width:
        return cells
    advice = {
        SPACES: " Write - in an empty cell, and put quotes round text that has spaces.",
        ",": " Put quotes round a cell that holds a comma, or separate the cells with semicolons.",
    }
    raise origin.error(
        row.line.number,
        f"{_shown(row.line)} has {len(row.cells)} cells, but the table has {shape.width} columns."
        + advice.get(shape.separator, ""),
    )


def _rejoined(row: _Row, width: int, starts_with_reference: bool) -> list[str]:
    """The cells between spaces, with the parts of a reference or of `0.5 +0.1 -0.2` put together again."""
    if len(row.cells) < width:
        return row.cells
    text, _ = split_comment(row.line.text)
    aligned = re.split(r"\s{2,}|\t", text.strip())
    if len(aligned) == width:
        return aligned
    cells = split_cells(re.sub(r"(?<=[0-9]) (\+[0-9.]+) ?(-[0-9.]+)", r"\1\2", text), SPACES)
    surplus = len(cells) - width
    if surplus <= 0:
        return cells
    words = cells[: surplus + 1]
    if starts_with_reference and all(
        re.fullmatch(r"(19|20)[0-9]{2}", word) for word in words if is_numeric(word)
    ):
        return [" ".join(words), *cells[surplus + 1 :]]
    if cells[width - 1][:1].isalpha() and not is_blank(cells[width - 1]):
        return [*cells[: width - 1], " ".join(cells[width - 1 :])]
    return row.cells


def _shown(line: Line) -> str:
    return repr(line.text.replace(CELL_BREAK, " ").strip()[:80])


def _listed(skipped: Sequence[Line]) -> list[str]:
    """The note that tells the user which lines were not read."""
    if not skipped:
        return []
    listed = [f"line {line.number}, {_shown(line)}" for line in sorted(skipped)[:_MAX_LISTED]]
    if len(skipped) > _MAX_LISTED:
        listed.append(f"and {len(skipped) - _MAX_LISTED} more")
    return [f"Not read as data: {'; '.join(listed)}."]
