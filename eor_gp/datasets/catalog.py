"""The shipped data sets, and the one rule that tells their names from paths.

Text that spells a shipped name is that set, whatever files there are. Anything else is a path, so
`./uv_modern` reaches a file of that name. The sets are defined in `data/measurements/catalog.json`.
"""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eor_gp import data
from eor_gp.base.errors import InputError, suggest

from .names import SetName, parse_name
from .sources import Source
from .tables.quantities import Vocabulary
from .tables.reading import parse_table
from .tables.table import TitledTable

NONE = "none"  # in place of a data set's name, to fit no data of that kind
_FOLDER = Path(data.__file__).with_name("measurements")


class Part(NamedTuple):
    """The rows that a combined set takes from a table.

    Attributes:
        rows: Their name, such as `uv17_b:Bouwens2021`.
        z_min: The redshift above which they are taken.
        z_max: The redshift below which they are taken.
    """

    rows: str
    z_min: float = 0.0
    z_max: float = float("inf")


class ShippedSets(NamedTuple):
    """The shipped data of one kind.

    Attributes:
        what: What messages call one of its sets.
        tables: The sets that are each one table.
        combinations: The sets that join parts of tables.
        alternatives: For a set, the table of the papers that `+Paper` can swap into it.
        keyed: The table in which each row is a set, or "" if there is none.
        keys: The names of those rows.
    """

    what: str
    tables: tuple[str, ...]
    combinations: Mapping[str, tuple[Part, ...]]
    alternatives: Mapping[str, str]
    keyed: str
    keys: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The name of every set."""
        return (*self.combinations, *self.tables, *self.keys)

    def resolve(self, source: Source) -> SetName | None:
        """Tell a shipped name from a user's table.

        Returns:
            The parsed name, or None if `source` is a path or a table in memory.

        Raises:
            InputError: If it is text that is neither a name nor the path of a file.
        """
        if not isinstance(source, str):
            return None
        name = parse_name(source, self.names)
        if name or (source and os.path.exists(os.path.expanduser(source))):  # noqa: PTH110, PTH111 (never raise)
            return name
        if re.search(r"[/\\]|\.[A-Za-z]\w*$", source):
            stem = Path(source).stem
            hint = f" For the shipped set, write {stem}." if stem in self.names else ""
            raise InputError(f"{source}: no such file.{hint}")
        stem = source.partition(":")[0]
        raise InputError(f"Unknown {self.what} or file {stem!r}. {suggest(stem, self.names)}")


@cache
def _definitions() -> dict[str, dict]:
    return json.loads((_FOLDER / "catalog.json").read_bytes())


@cache
def shipped_sets(kind: str) -> ShippedSets:
    """The shipped sets of a kind of data: "uv", "qhii", "tau", "emissivity", "igm" or "lya"."""
    definition = _definitions()[kind]
    keyed = definition.get("keyed", "")
    rows = [line for line in _text(keyed).splitlines() if not line.startswith("#")][1:] if keyed else []
    combinations = definition.get("combinations", {})
    return ShippedSets(
        what=definition["what"],
        tables=tuple(definition.get("tables", ())),
        combinations={name: tuple(Part(**part) for part in parts) for name, parts in combinations.items()},
        alternatives=definition.get("alternatives", {}),
        keyed=keyed,
        keys=tuple(row.partition(",")[0] for row in rows),
    )


def _text(stem: str) -> str:
    return (_FOLDER / f"{stem}.csv").read_text(encoding="utf-8")


@cache
def shipped_table(stem: str, vocabulary: Vocabulary) -> TitledTable:
    """The shipped table `stem`.csv, with its titles read in `vocabulary`."""
    return parse_table(_text(stem), str(_FOLDER / f"{stem}.csv"), vocabulary)


def is_shipped(source: object) -> bool:
    """Whether `source` is the name of shipped data of any kind, and so no path."""
    return isinstance(source, str) and any(
        parse_name(source, shipped_sets(kind).names) for kind in _definitions()
    )


def is_none(source: object) -> bool:
    """Whether `source` asks for no data at all: it is None, or the word "none" in any letter case."""
    return source is None or (isinstance(source, str) and source.strip().lower() == NONE)
