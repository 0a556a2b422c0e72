"""From the name of a shipped data set, or a user's path, to the rows of a table that are to be fitted."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, suggest

from .columns import CONFIDENCE, KIND
from .tables.cells import squeeze
from .tables.table import REDSHIFT, Table, read_table
from .text import Source

NONE = "none"  # in place of a data set's name, to fit no data of that kind
MAX_ROWS = 2000
MAX_REDSHIFT = 30.0
REFERENCE = r"ref(erence)?s?|citation|paper|authors?"
_SWITCHES = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n"), False),
}


@dataclass(frozen=True)
class Selection:
    """The rows that a source stands for, and the name that labels them."""

    name: str
    table: Table
    shipped: bool

    def labels(self) -> dict[str, Any]:
        """The text fields of `Measurements`."""
        origins = self.table.texts("origin", "supplied")
        return {"name": self.name, "references": tuple(self.references()), "origins": tuple(origins)}

    def references(self) -> list[str]:
        return self.table.texts(REFERENCE, self.name)

    def redshifts(self) -> Array:
        return self.table.need(REDSHIFT, "the redshift (z)").between(0, MAX_REDSHIFT)


def cite_key(reference: str) -> str:
    """`Mason2018` for "Mason+2018 ApJ 856,2"."""
    match = re.match(r"(.*?[0-9]{4}[a-z]?)\b", reference)
    return re.sub(r"[\W_]", "", match[1] if match else reference)


def match_name(name: str, known: Iterable[str], what: str) -> str:
    """The entry of `known` that `name` spells, whatever its letter case and punctuation."""
    spellings = {squeeze(entry.replace("+", "")): entry for entry in known}
    if (found := spellings.get(squeeze(name.replace("+", "")))) is None:
        raise InputError(f"Unknown {what} {name!r}. {suggest(name, spellings.values())}")
    return found


def is_file(source: Source, names: Collection[str]) -> bool:
    """Whether `source` is a user's path. Shipped names come first; `./name` reaches a file so called."""
    if isinstance(source, str) and source in names:
        return False
    try:
        exists = bool(str(source)) and Path(source).expanduser().exists()
    except (OSError, RuntimeError, ValueError):
        exists = False
    if not exists and re.search(r"[/\\]|\.[A-Za-z]+$", str(source)):
        stem = Path(source).stem
        raise InputError(
            f"{source}: no such file." + f" For the shipped set, write {stem}." * (stem in names)
        )
    return exists


def shipped_table(stem: str, known: Sequence[str]) -> Table:
    return _read(str(files("eor_gp.data") / "measurements" / f"{stem}.csv"), known)


def _read(path: Source, known: Sequence[str]) -> Table:
    common = [REDSHIFT, REFERENCE, KIND, CONFIDENCE, "use|usable|independent|origin|key"]
    return read_table(path, [*known, *common], max_rows=MAX_ROWS)


def switched_on(table: Table, *switches: str) -> Table:
    """The rows that none of the columns `switches` turns off."""
    for switch in switches:
        if column := table.find(switch):
            column.refuse([cell.lower() not in _SWITCHES for cell in column.cells], "must be 1 or 0.")
            table = table.select([_SWITCHES[cell.lower()] for cell in column.cells])
            if not table.rows:
                raise table.error(
                    f"the column {column.title!r} is 0 in every row, which leaves nothing to fit."
                )
    return table


def open_source(source: Source, names: Collection[str], known: Sequence[str], what: str) -> Selection:
    """The rows of a user's file, of a shipped table, or of one paper in it (`uv_jwst:McLeod2024`)."""
    if is_file(source, names):
        return Selection(Path(source).stem, switched_on(_read(source, known), "use", "independent"), False)
    stem, _, paper = str(source).partition(":")
    stem = match_name(stem, names, f"{what} or file")
    whole = Selection(stem, shipped_table(stem, known), True)
    if not paper:
        return replace(whole, table=switched_on(whole.table, "use", "independent"))
    keys = [cite_key(reference) for reference in whole.references()]
    paper = match_name(paper, keys, f"paper in {stem}:")
    return Selection(
        f"{stem}:{paper}", switched_on(whole.table.select([key == paper for key in keys]), "usable"), True
    )


def open_keyed(source: Source, stem: str, known: Sequence[str], what: str) -> Selection:
    """One row: that of a key in a shipped table, or the only one of a user's file."""
    table = shipped_table(stem, known)
    keys = table.texts("key")
    if not is_file(source, keys):
        key = match_name(str(source), keys, f"{what} or file")
        return Selection(key, table.select([entry == key for entry in keys]), True)
    selection = open_source(source, (), known, what)
    if len(selection.table) > 1:
        raise InputError(
            f"{source}, line {selection.table.rows[1].line}: a second row, but one {what} is "
            "fitted at a time. "
            "Keep one row, or mark it in a column titled use."
        )
    return selection


def is_none(source: object) -> bool:
    """Whether `source` asks for no data at all: it is None, or the word "none" in any letter case."""
    return source is None or (isinstance(source, str) and source.strip().lower() == NONE)
