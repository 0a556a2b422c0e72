"""Tables that describe their own columns: astropy's formats, numpy's, JSON, and tables in memory.

Each library is imported only when a file needs it.
"""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.datasets.text import read_text, require_size

from .grid import Grid, Line, Origin
from .header import with_units
from .markup import without_typography

_CDS_MARK = "Byte-by-byte Description of file"


def memory_grid(table: Any, origin: Origin, max_rows: int) -> Grid:
    """The cells of an astropy Table, a DataFrame, a dict of arrays, or an array with one row a line.

    Raises:
        InputError: If the columns are not flat and of one length, or are longer than `max_rows`.
    """
    titles, columns = _titles_and_columns(table, origin)
    shapes = {np.shape(column) for column in columns}
    if len(shapes) != 1 or len(np.shape(columns[0])) != 1 or not len(columns[0]):
        raise origin.error(None, f"needs flat columns of one length, but their shapes are {sorted(shapes)}.")
    if len(columns[0]) > max_rows:
        raise origin.error(None, f"more than the limit of {max_rows:,} rows.")
    if titles is not None:
        titles = with_units(titles, [_unit_text(column) for column in columns])

    comments = getattr(table, "meta", {}).get("comments", []) if hasattr(table, "colnames") else []
    descriptions = [getattr(getattr(column, "info", None), "description", None) for column in columns]
    prose = [Line(0, str(text)) for text in (*comments, *descriptions) if text]
    return Grid(
        origin, titles, None, [_cells(column) for column in columns], range(1, len(columns[0]) + 1), prose
    )


def _titles_and_columns(table: Any, origin: Origin) -> tuple[list[str] | None, list[Any]]:
    if isinstance(table, np.ndarray) and table.dtype.names is None:
        if table.ndim != 2:
            raise origin.error(None, f"an array of shape {table.shape}, but a table has two dimensions.")
        is_one_column_a_line = len(table) == 2 < table.shape[1]
        return None, list(table if is_one_column_a_line else table.T)
    if isinstance(table, np.ndarray):
        table = {name: table[name] for name in table.dtype.names or ()}
    elif hasattr(table, "colnames"):
        table = {name: table[name] for name in table.colnames}
    elif any(getattr(getattr(table, "index", None), "names", ())):  # a DataFrame that is indexed by z
        table = table.reset_index(allow_duplicates=True)
    titles = []
    columns = []
    for title, column in table.items():
        titles.append(without_typography(str(title)))
        if isinstance(column, list | tuple):
            column = np.array(column, dtype=object)
        columns.append(np.atleast_1d(column) if np.ndim(column) == 0 else column)
    return titles, columns


def _unit_text(column: Any) -> str:
    unit = getattr(column, "unit", None)
    return "" if unit is None else str(unit)


def _cells(column: Any) -> list[str]:
    """A column as text, from which every number comes back exactly. Masked cells are empty."""
    values = np.asarray(getattr(column, "unmasked", column))
    if values.dtype == np.float64:
        cells = list(map(repr, values.tolist()))
    else:
        texts = (
            value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values
        )
        cells = [" ".join(without_typography(text).split()) for text in texts]
    if isinstance(getattr(column, "mask", None), np.ndarray):
        for row in np.flatnonzero(column.mask):
            cells[row] = ""
    return cells


def read_npy(content: bytes) -> np.ndarray:
    """The array of an .npy file."""
    return np.load(io.BytesIO(content), allow_pickle=False)


def read_npz(content: bytes) -> Any:
    """The arrays of an .npz file by name, or its only array."""
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        arrays = dict(file)
    return next(iter(arrays.values())) if len(arrays) == 1 else arrays


def read_fits(content: bytes, origin: Origin) -> Any:
    """The one table of a FITS file."""
    from astropy.io import fits
    from astropy.table import Table

    with fits.open(io.BytesIO(content)) as file:
        tables = [part for part in file if isinstance(part, fits.BinTableHDU | fits.TableHDU)]
        if len(tables) != 1:
            raise origin.error(None, f"holds {len(tables)} FITS tables, where one is needed.")
        return Table.read(tables[0], unit_parse_strict="silent")


def read_hdf5(content: bytes, origin: Origin) -> Any:
    """The one table of an HDF5 file, or its data sets as columns."""
    import h5py
    from astropy.table import Column, Table

    with h5py.File(io.BytesIO(content)) as file:
        names: list[str] = []
        file.visit(names.append)
        sets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        require_size(sum(data.nbytes for data in sets), origin.name)
        if any(data.external or data.is_virtual for data in sets):
            raise origin.error(None, "keeps its numbers in other files. Save them in one.")
        sets = [data for data in sets if not data.name.endswith("__table_column_meta__")]
        if len(sets) == 1:
            return Table.read(file, format="hdf5", path=sets[0].name) if sets[0].dtype.names else sets[0][()]
        if len({data.parent.name for data in sets}) != 1 or any(data.dtype.names for data in sets):
            raise origin.error(None, f"holds no table, or several: {', '.join(names)[:200]}. Keep one.")
        columns = {}
        for data in sets:
            unit = data.attrs.get("unit", data.attrs.get("units"))
            unit = unit.decode() if isinstance(unit, bytes) else unit
            columns[data.name.rpartition("/")[2]] = Column(np.atleast_1d(data[()]), unit=unit)
        return columns


def read_votable(content: bytes, origin: Origin) -> Any:
    """The one table of a VOTable file."""
    from astropy.table import Table

    if re.search(rb"STREAM[^>]*\bhref", content):
        raise origin.error(None, "keeps its numbers at another address. Save them in the file.")
    return Table.read(io.BytesIO(content), format="votable", use_names_over_ids=True)


def read_json(text: str) -> Mapping[str, Any]:
    """The columns of a JSON list of records, or of an object with a list or mapping for each column."""
    import json

    content = json.loads(text)
    if isinstance(content, list):
        titles = dict.fromkeys(title for record in content for title in record)
        return {title: [record.get(title) for record in content] for title in titles}
    if content and all(isinstance(column, dict) for column in content.values()):
        rows = dict.fromkeys(row for column in content.values() for row in column)
        return {title: [column.get(row) for row in rows] for title, column in content.items()}
    return content


def astropy_text_format(text: str) -> str | None:
    """astropy's name for the format of a text that describes its columns: "ecsv", "cds" or "ipac". Or None."""
    if text.startswith("# %ECSV"):
        return "ecsv"
    if _CDS_MARK in text[:100_000]:
        return "cds"
    types_or_data = r"(?:\| *(?:double|float|real|int|long|char|date|[dfrilc]) *\|| +[^\s|][^|\n]*(?:\n|\Z))"
    if text[:1] in "|\\" and re.match(rf"(?:\\.*\n)*\|.*\|[ \t]*\n{types_or_data}", text):
        return "ipac"
    return None


def read_astropy_text(text: str, format_name: str) -> Any:
    """The table of an ECSV, CDS, MRT or IPAC text."""
    from astropy.io import ascii

    return ascii.read(text.rstrip("\n").split("\n"), format=format_name, guess=False)


def cds_readme(path: Path) -> Path | None:
    """The ReadMe beside a file that describes its columns, as CDS publishes tables, or None."""
    readme = path.expanduser().with_name("ReadMe")
    if path.suffix != ".dat" or not readme.is_file():
        return None
    described = re.findall(rf"{_CDS_MARK}:(.*)", read_text(readme))
    return readme if path.name in " ".join(described).replace(",", " ").split() else None


def read_cds(path: Path, readme: Path) -> Any:
    """The table of a CDS file whose columns are described in `readme`."""
    from astropy.io import ascii

    return ascii.read(path.expanduser(), readme=str(readme), format="cds", guess=False)
