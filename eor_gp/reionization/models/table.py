"""`table`: a fixed history, from a file or from lists."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.datasets.history import HistoryTable, history_table, read_history
from eor_gp.reionization.history import History
from eor_gp.reionization.tabulated import tabulated_history

from .base import Batch, Model

_CONTENTS = ("reio_table_file", "reio_table_Q", "reio_table_xe")  # a run gives one of these


@dataclass(frozen=True, eq=False)
class Tabulated(Model):
    """A history with no parameters.

    Attributes:
        table: Its rows.
    """

    name = "table"
    weighting = "equal"

    table: HistoryTable

    @classmethod
    def setting_names(cls) -> tuple[str, ...]:
        return (*_CONTENTS, "reio_table_z", "reio_table_quantity")

    @classmethod
    def for_run(cls, settings: Mapping[str, Any], names: Collection[str]) -> Model:
        contents = [name for name in _CONTENTS if name in settings]
        from_file = "reio_table_file" in settings
        from_lists = "reio_table_z" in settings
        if len(contents) != 1 or from_file == from_lists:
            raise InputError(
                "A table needs reio_table_file, or else reio_table_z with one of reio_table_Q and reio_table_xe.",
                name="reio_table",
            )
        if from_file:
            table = read_history(settings["reio_table_file"], settings.get("reio_table_quantity"))
            return TabulatedByVolume(table) if table.weighting == "volume" else cls(table)
        quantity = contents[0].removeprefix("reio_table_")
        return cls(history_table(_items(settings["reio_table_z"]), _items(settings[contents[0]]), quantity))

    def history(self, batch: Batch) -> History:
        return tabulated_history(self.table, batch.background)


class TabulatedByVolume(Tabulated):
    """A table that was converted from volume to mass, and is converted back for measurements of Q_HII."""

    weighting = "simulated"


def _items(column: Any) -> Any:
    """CLASS writes a list as text with commas."""
    return column.split(",") if isinstance(column, str) else column
