"""From a shipped name or a user's table to the rows that are to be fitted, and the words that label them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError

from .catalog import ShippedSets, shipped_sets, shipped_table
from .measurements import Labels, Series
from .names import Edit, SetName, cite_key, match_name
from .sources import Source, short_name
from .tables.cells import parse_range
from .tables.prose import refuse_unread_prose
from .tables.quantities import CONFIDENCE, REDSHIFT, REFERENCE, SIGMAS, Quantity, Vocabulary, spellings
from .tables.reading import read_table
from .tables.table import Column, TitledTable
from .tables.unread import unread_columns
from .tables.values import Reading

MAX_ROWS = 2000
MAX_REDSHIFT = 30.0

USE, INDEPENDENT, USABLE, ORIGIN, KEY, OVERLAPS = (
    Quantity(name, spellings(name), is_label=True)
    for name in ("use", "independent", "usable", "origin", "key", "overlaps")
)
_Z_MIN = Quantity("z_min", spellings("z|redshift", "min"), is_axis=True)
_Z_MAX = Quantity("z_max", spellings("z|redshift", "max"), is_axis=True)
_LABELS = (REFERENCE, USE, INDEPENDENT, USABLE, ORIGIN, KEY, OVERLAPS)
_ON = ("1", "1.0", "1,0", "true", "t", "yes", "y")
_OFF = ("0", "0.0", "0,0", "false", "f", "no", "n")

Data = TypeVar("Data", bound=Series)


def measurement_vocabulary(*quantities: Quantity) -> Vocabulary:
    """The `quantities`, with those that any table of measurements may have."""
    return Vocabulary([REDSHIFT, _Z_MIN, _Z_MAX, CONFIDENCE, SIGMAS, *_LABELS, *quantities])


class Redshifts(NamedTuple):
    """The redshifts of a table's rows.

    Attributes:
        z: One for each row. A range counts as its centre.
        used: The columns that give them.
        notes: What was assumed, for the user.
    """

    z: Array
    used: tuple[Column, ...]
    notes: tuple[str, ...]


class RedshiftRanges(NamedTuple):
    """The redshifts of a table's rows, with the range that each covers.

    Attributes:
        redshifts: Each row's own, or else the centre of its range.
        z_min: The lower end of each range. A row that has none has its redshift here.
        z_max: The upper end, likewise.
    """

    redshifts: Redshifts
    z_min: Array
    z_max: Array


@dataclass(frozen=True)
class Selection:
    """The rows that a source stands for.

    Attributes:
        name: What labels them.
        table: The rows that are switched on.
        shipped: Whether they come with the package.
        notes: What the user should know of how they were chosen.
        edition: The release that they come with, or "" for today's and for a user's.
    """

    name: str
    table: TitledTable
    shipped: bool
    notes: tuple[str, ...] = ()
    edition: str = ""

    def references(self) -> list[str]:
        """Each row's reference, or the selection's name."""
        return self.table.texts(REFERENCE, default=self.name)

    def redshifts(self) -> Redshifts:
        """Read the redshifts, from a column z, or else from z_min and z_max."""
        table = self.table
        ends = [table.labelling(_Z_MIN), table.labelling(_Z_MAX)]
        if ends[0] and ends[1] and not table.naming(REDSHIFT):
            low, high = (table.need(end).between(0, MAX_REDSHIFT) for end in (_Z_MIN, _Z_MAX))
            ends[1].refuse(high < low, f"is below {ends[0].label}.")
            note = f"Each row is taken at the centre of {ends[0].label} and {ends[1].label}."
            return Redshifts((low + high) / 2, (ends[0], ends[1]), (note,))
        column = table.need(REDSHIFT, "the redshift (z)")
        z, notes = column.positions()
        return Redshifts(column.require_between(z, 0, MAX_REDSHIFT), (column,), tuple(notes))

    def redshift_ranges(self) -> RedshiftRanges:
        """Read the redshifts with their ranges, from z_min and z_max or from cells such as `6.5-7.5`."""
        table = self.table
        redshifts = self.redshifts()
        z = redshifts.z
        if not table.naming(REDSHIFT):
            low, high = (table.need(end).numbers() for end in (_Z_MIN, _Z_MAX))
            return RedshiftRanges(redshifts._replace(notes=()), low, high)

        (column,) = redshifts.used
        in_cells = [parse_range(cell) for cell in column.cells]
        is_range = np.array([ends is not None for ends in in_cells])
        low, high = np.transpose([ends or (each, each) for ends, each in zip(in_cells, z, strict=True)])
        if is_range.any():
            column.require_between(high, 0, MAX_REDSHIFT)
            _, notes = table.select(~is_range).need(REDSHIFT).positions()
            redshifts = redshifts._replace(notes=tuple(notes))
        if not (table.labelling(_Z_MIN) and table.labelling(_Z_MAX)):
            return RedshiftRanges(redshifts, low, high)

        lows = table.need(_Z_MIN)
        highs = table.need(_Z_MAX)
        z_min = lows.require_between(lows.numbers(optional=True), 0, MAX_REDSHIFT)
        z_max = highs.require_between(highs.numbers(optional=True), 0, MAX_REDSHIFT)
        is_given = ~np.isnan(z_min)
        highs.refuse(is_given == np.isnan(z_max), f"and {lows.label} must both be given, or both be empty.")
        between = f"the range from {lows.label} to {highs.label}"
        column.refuse((z < z_min) | (z > z_max), f"is outside {between}.")
        column.refuse(is_given & is_range & ((low != z_min) | (high != z_max)), f"contradicts {between}.")
        return RedshiftRanges(
            redshifts._replace(used=(column, lows, highs)),
            z_min=np.where(is_given, z_min, low),
            z_max=np.where(is_given, z_max, high),
        )

    def labels(
        self, *parts: Reading | Redshifts, used: Sequence[Column | None] = (), notes: Sequence[str] = ()
    ) -> Labels:
        """Account for the whole table once it is read, and give the text that goes with its rows.

        Args:
            parts: What was read.
            used: Any other columns that were.
            notes: Any other notes for the user.

        Raises:
            InputError: If a column or comment that was not read may bear on what was.
        """
        table = self.table
        every_note = [*(table.record.notes if table.record else ()), *self.notes]
        every_note += [note for part in parts for note in part.notes]
        if not self.shipped:
            readings = [part for part in parts if isinstance(part, Reading)]
            columns = [
                *used,
                *(column for part in parts for column in part.used),
                *map(table.labelling, _LABELS),
            ]
            limits = np.any([np.zeros(len(table)), *(reading.bound for reading in readings)], axis=0)
            every_note += [f"{self.name}: {note}" for note in unread_columns(table, columns, limits=limits)]
            if readings:
                refuse_unread_prose(table, readings, table.others(columns))
        return Labels(
            name=self.name,
            references=tuple(self.references()),
            origins=tuple(table.texts(ORIGIN, default="supplied")),
            notes=tuple(dict.fromkeys([*every_note, *notes])),
        )


def _switched_on(table: TitledTable, *switches: Quantity) -> TitledTable:
    """The rows that none of the columns `switches` turns off."""
    for switch in switches:
        column = table.find(switch)
        if column is None:
            continue
        column.refuse([cell.lower() not in _ON + _OFF for cell in column.cells], "must be 1 or 0.")
        table = table.select([cell.lower() in _ON for cell in column.cells])
        if not len(table):
            raise table.error(f"the column {column.label!r} is 0 in every row, which leaves nothing to fit.")
    return table


def users_rows(source: Source, vocabulary: Vocabulary) -> Selection:
    """The rows of a user's table that are switched on."""
    table = _switched_on(read_table(source, vocabulary, max_rows=MAX_ROWS), USE, INDEPENDENT, USABLE)
    name = (table.record and table.record.name) or short_name(source)
    return Selection(name, table, shipped=False)


def shipped_rows(name: SetName, vocabulary: Vocabulary) -> Selection:
    """The rows of a shipped table that are switched on, or all the usable ones of one paper in it."""
    table = shipped_table(name.stem, vocabulary, name.edition)
    whole = Selection(name.stem, table, shipped=True, edition=name.edition)
    if not name.paper:
        return replace(whole, table=_switched_on(whole.table, USE, INDEPENDENT))
    keys = [cite_key(reference) for reference in whole.references()]
    paper = match_name(name.paper, keys, f"paper in {name.stem}:")
    rows = whole.table.select([key == paper for key in keys])
    return replace(whole, name=f"{name.stem}:{paper}", table=_switched_on(rows, USABLE))


def _shadowed(source: Source) -> tuple[str, ...]:
    """A note if a file in the working directory is called as the shipped set `source` is."""
    if not Path(str(source)).is_file():
        return ()
    return (f"{source} is the shipped set. For the file of that name, write ./{source}.",)


def one_row(source: Source, sets: ShippedSets, vocabulary: Vocabulary) -> Selection:
    """The row of a key in a shipped table, or the only row of a user's.

    Raises:
        InputError: If `source` is no key or table, or the table has several rows.
    """
    name = sets.resolve(source)
    if name is None:
        selection = users_rows(source, vocabulary)
        if len(selection.table) > 1:
            raise selection.table.origin.error(
                selection.table.columns[0].lines[1],
                f"a second row, but one {sets.what} is fitted at a time. Keep one row, or mark it in a column "
                "titled use.",
            )
        return selection
    if name.paper or name.edits:
        raise InputError(f"{source}: {name.stem} is one {sets.what}, which has no papers to choose among.")
    table = shipped_table(shipped_sets(sets.kind, name.edition).keyed, vocabulary, name.edition)
    row = table.select([key == name.stem for key in table.texts(KEY)])
    return Selection(name.stem, row, shipped=True, notes=_shadowed(source))


def load_series(
    source: Source, sets: ShippedSets, vocabulary: Vocabulary, read: Callable[[Selection], Data]
) -> Data:
    """Load a user's table, or whatever a name of `names.parse_name` asks for.

    Args:
        source: The name or table.
        sets: The shipped data of this kind.
        vocabulary: The quantities of its tables.
        read: Turns the rows of one table into data.

    Raises:
        InputError: If the name or the table is wrong.
    """
    name = sets.resolve(source)
    if name is None:
        return read(users_rows(source, vocabulary))
    sets = shipped_sets(sets.kind, name.edition)

    def load(rows: str) -> Data:
        stem, _, paper = rows.partition(":")
        return read(shipped_rows(SetName(stem, paper, edition=name.edition), vocabulary))

    if name.stem in sets.combinations:
        data = _combined(name, sets, load)
    else:
        data = read(shipped_rows(name, vocabulary))
    if name.edits:
        data = _edited(data, name.edits, sets, vocabulary, load)
    return replace(data, notes=_shadowed(source) + data.notes)


def _combined(name: SetName, sets: ShippedSets, load: Callable[[str], Data]) -> Data:
    parts = sets.combinations[name.stem]
    if name.paper:
        raise InputError(
            f"{name.stem} is no single table. Take one paper from a table, as in {parts[-1].rows}."
        )
    pieces = []
    for part in parts:
        rows = load(part.rows)
        pieces.append(rows.select((rows.z > part.z_min) & (rows.z < part.z_max)))
    data = pieces[0]
    for piece in pieces[1:]:
        data = data.joined(piece)
    return replace(data, name=name.stem)


def overlaps(alternatives: str, vocabulary: Vocabulary, edition: str = "") -> dict[str, list[str]]:
    """For each paper in the shipped table `alternatives`, the papers whose objects it reuses."""
    table = shipped_table(alternatives, vocabulary, edition)
    rows = zip(table.texts(REFERENCE), table.texts(OVERLAPS), strict=True)
    return {cite_key(paper): [cite_key(other) for other in others.split(";")] for paper, others in rows}


def _edited(
    data: Data, edits: Sequence[Edit], sets: ShippedSets, vocabulary: Vocabulary, load: Callable[[str], Data]
) -> Data:
    """Drop each -Paper, and put each +Paper in place of those whose objects it reuses."""
    stem = data.name
    name = stem
    replaced_by: dict[str, str] = {}
    for sign, typed in edits:
        present = [cite_key(reference) for reference in data.references]
        if sign == "-":
            paper = match_name(typed, present, f"paper in {name}:")
            data = data.without([key == paper for key in present])
        else:
            alternatives = _alternatives(stem, typed, sets)
            reused = overlaps(alternatives, vocabulary, sets.edition)
            paper = match_name(typed, reused, "alternative")
            rivals = [replaced_by[key] for key in reused[paper] if key in replaced_by]
            if rivals:
                raise InputError(f"{paper} and {rivals[0]} use the same objects. Swap in one of them.")
            replaced_by |= dict.fromkeys(reused[paper], paper)
            data = data.without([key in reused[paper] for key in present]).joined(
                load(f"{alternatives}:{paper}")
            )
        name += sign + paper
        if not len(data):
            raise InputError(f"{name} leaves no measurements.")
    return replace(data, name=name).select(np.argsort(data.z, kind="stable"))


def _alternatives(stem: str, paper: str, sets: ShippedSets) -> str:
    """The table from which `paper` can be swapped into the set `stem`."""
    if stem in sets.alternatives:
        return sets.alternatives[stem]
    if not sets.alternatives:
        raise InputError(f"{stem} has no alternatives to swap in. -Paper leaves a paper out.")
    other = next(iter(sets.alternatives))
    raise InputError(f"The alternatives are matched to {other}, not {stem}: write {other}+{paper}.")
