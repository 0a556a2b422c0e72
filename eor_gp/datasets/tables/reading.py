"""The reader of every table. A file's format is known by its contents, whatever its name."""

import csv
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.datasets.sources import MEMORY_NAME, Source, is_in_memory
from eor_gp.datasets.text import decode, read_bytes, require_size

from .grid import Grid, Origin
from .layout import lay_out, text_lines
from .markup import without_typography
from .quantities import Vocabulary
from .splitting import CELL_BREAK
from .stored import split_record
from .table import TitledTable

MAX_LINES = 500_000
MAX_LINE_LENGTH = 20_000

_BINARY_SIGNATURES = {
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "zip",
    b"SIMPLE  =": "FITS",
    b"\x89HDF\r\n": "HDF5",
    b"\xd0\xcf\x11\xe0": "xls",
}


def read_table(source: Source, vocabulary: Vocabulary, *, max_rows: int = MAX_LINES) -> TitledTable:
    """Read a user's table.

    Args:
        source: A file, an astropy Table, a DataFrame, a dict of arrays or an array.
        vocabulary: The quantities that its titles may name.
        max_rows: The most rows that it may have.

    Raises:
        InputError: If the source cannot be read, is too large, or is no table.

    Example:
        >>> from .quantities import REDSHIFT
        >>> table = read_table({"Redshift": [6, 7.5]}, Vocabulary([REDSHIFT]))
        >>> table.need(REDSHIFT).numbers().tolist()
        [6.0, 7.5]
    """
    if is_in_memory(source):
        from .formats import memory_grid

        return TitledTable.of(memory_grid(source, Origin(MEMORY_NAME, "row"), max_rows), vocabulary)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A table is a path, an astropy Table, a DataFrame or a dict of arrays, not {source!r:.60}."
        )
    content = read_bytes(source)
    binary = next((name for start, name in _BINARY_SIGNATURES.items() if content.startswith(start)), None)
    if binary is None and b"<VOTABLE" in content[:2000]:
        binary = "VOTable"
    if binary is None:
        return parse_table(decode(content, source), str(source), vocabulary, max_rows=max_rows)

    origin = Origin(str(source), "row")
    with _library_errors(origin, binary):
        grid = _binary_grid(content, binary, origin, vocabulary, max_rows)
    return _within_limit(TitledTable.of(grid, vocabulary), max_rows)


def parse_table(text: str, path: str, vocabulary: Vocabulary, *, max_rows: int = MAX_LINES) -> TitledTable:
    """Read the `text` of the file at `path`. The other arguments and the errors are those of `read_table`."""
    origin = Origin(path)
    if text.count("\n") > min(MAX_LINES, 10 * max_rows) + 1:
        raise origin.error(None, f"more than the limit of {max_rows:,} rows.")
    record, text = split_record(text, origin)
    grid = _described_grid(text, origin, max_rows)
    if grid is None:
        try:
            grid = _laid_out_grid(without_typography(text), origin, vocabulary)
        except csv.Error as error:
            raise origin.error(None, f"not a table ({error}).") from error
    return _within_limit(TitledTable.of(grid, vocabulary, record), max_rows)


def _within_limit(table: TitledTable, max_rows: int) -> TitledTable:
    if len(table) > max_rows:
        raise table.origin.error(None, f"more than the limit of {max_rows:,} rows.")
    return table


@contextmanager
def _library_errors(origin: Origin, format_name: str) -> Iterator[None]:
    """Turn whatever a format's library raises for a damaged file into an InputError."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about units, which the titles' grammar judges
            yield
    except InputError:
        raise
    except Exception as error:
        raise origin.error(None, f"cannot be read as {format_name} ({error!s:.200}).") from error


def _binary_grid(
    content: bytes, format_name: str, origin: Origin, vocabulary: Vocabulary, max_rows: int
) -> Grid:
    import io
    import zipfile

    from . import formats, sheets

    if format_name == "xls":
        raise origin.error(None, "an old or encrypted Excel file. Save it as .xlsx or CSV.")
    if format_name == "zip":
        archive = zipfile.ZipFile(io.BytesIO(content))
        require_size(sum(member.file_size for member in archive.infolist()), origin.name)
        if "xl/workbook.xml" in archive.namelist():
            return lay_out(sheets.workbook_lines(content, origin), vocabulary, origin, CELL_BREAK)
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise origin.error(None, "an archive that is neither .xlsx nor .npz. Save the table as CSV.")
        table = formats.read_npz(content)
    elif format_name == "npy":
        table = formats.read_npy(content)
    else:
        readers = {"FITS": formats.read_fits, "HDF5": formats.read_hdf5, "VOTable": formats.read_votable}
        table = readers[format_name](content, origin)
    return formats.memory_grid(table, origin, max_rows)


def _described_grid(text: str, origin: Origin, max_rows: int) -> Grid | None:
    """The cells of a text in a format that describes its columns, or None if it is in no such format."""
    opening = text[:100].lstrip()
    may_be_described = (
        opening.startswith(("# %ECSV", "|", "\\", "[", "{")) or "Byte-by-byte" in text[:100_000]
    )
    if not may_be_described and not origin.name.endswith(".dat"):
        return None
    from . import formats

    origin = Origin(origin.name, "row")
    format_name = formats.astropy_text_format(text)
    readme = formats.cds_readme(Path(origin.name))
    if format_name:
        with _library_errors(origin, format_name.upper()):
            table = formats.read_astropy_text(text, format_name)
    elif readme:
        with _library_errors(origin, "CDS"):
            table = formats.read_cds(Path(origin.name), readme)
    elif re.match(r'\[\s*\{|\{\s*"', opening):
        with _library_errors(origin, "JSON"):
            table = formats.read_json(text)
    else:
        return None
    return formats.memory_grid(table, origin, max_rows)


def _laid_out_grid(text: str, origin: Origin, vocabulary: Vocabulary) -> Grid:
    if text.lstrip().startswith("<") and "<table" in text.lower():
        from .sheets import html_lines

        return lay_out(html_lines(text, origin), vocabulary, origin, CELL_BREAK)
    for number, line in enumerate(text.split("\n"), start=1):
        if len(line) > MAX_LINE_LENGTH:
            raise origin.error(number, f"over {MAX_LINE_LENGTH:,} characters. A table has one row a line.")
    if "\\" in text:
        from .latex import is_latex, latex_lines

        if is_latex(text):
            return lay_out(latex_lines(text), vocabulary, origin, CELL_BREAK)
    return lay_out(text_lines(text), vocabulary, origin)
