"""Constraints on the ionized fraction."""

import re
from dataclasses import dataclass, replace

import numpy as np

from eor_gp.base.errors import InputError

from .catalog import Selection, cite_key, is_file, match_name, open_source, shipped_table
from .columns import error_titles, read_values, reduced
from .history import IONIZED, NEUTRAL
from .measurements import Series
from .text import Source

QHII_SETS = ("qhii_modern", "qhii_paper", "qhii_alternatives")
_FRACTION = f"{IONIZED}|{NEUTRAL}|value"
_QHII_TITLES = [_FRACTION, *error_titles(_FRACTION)]


@dataclass(frozen=True, eq=False, kw_only=True)
class QData(Series):
    """Constraints on the volume-weighted ionized fraction."""


def qhii_names() -> list[str]:
    """The shipped sets that can be fitted, with each alternative swapped into the modern one."""
    return ["qhii_modern", "qhii_paper", *(f"qhii_modern+{paper}" for paper in _overlaps())]


def _overlaps() -> dict[str, list[str]]:
    """For each alternative paper, the papers of the modern set whose objects it reuses."""
    table = shipped_table("qhii_alternatives", _QHII_TITLES)
    rows = zip(table.texts("reference"), table.texts("overlaps"), strict=True)
    return {cite_key(paper): [cite_key(other) for other in others.split(";")] for paper, others in rows}


def load_qhii(source: Source) -> QData:
    """Ionized fractions from a file, a shipped set, or an edit like `qhii_modern+Davies2026`."""
    edited = re.fullmatch(r"(?i)(qhii_modern|qhii_paper)((?:[-+][a-z]+\+?[0-9]*)+)", str(source))
    if edited and not is_file(source, QHII_SETS):
        return _edited(load_qhii(edited[1]), edited[2])
    selection = open_source(source, QHII_SETS, _QHII_TITLES, "Q_HII data set")
    if (
        selection.table.find("overlaps")
        and len(papers := dict.fromkeys(map(cite_key, selection.references()))) > 1
    ):
        raise InputError(
            f"{source} holds several analyses of the same objects, which cannot be fitted together. "
            f"Swap one into the modern set, as in qhii_modern+Davies2026. It offers: {', '.join(papers)}."
        )
    return _fractions(selection)


def _fractions(selection: Selection) -> QData:
    table = selection.table
    neutral = table.find(NEUTRAL)
    wanted = "the ionized (Q) or neutral (x_HI) fraction"
    column = table.find(f"{IONIZED}|{NEUTRAL}") or table.need("value", wanted)
    reading = read_values(table, column, NEUTRAL if neutral else f"{IONIZED}|value")
    reading.within(0, 1, "is not a fraction from 0 to 1. If it is a percentage, put [%] in the title.")
    column.refuse(np.fmax(reading.err_lo, reading.err_hi) > 1, "has an error above 1. Is that in percent?")
    rows = reduced(reading.complement() if neutral else reading, edges=(0.0, 1.0))
    return QData(z=selection.redshifts(), **selection.labels(), **rows)


def _edited(data: QData, edits: str) -> QData:
    """Drop each -Paper. Add each +Paper of the alternatives in place of those whose objects it reuses."""
    name, overlaps, replaced_by = data.name, _overlaps(), dict[str, str]()
    for sign, paper in re.findall(r"([-+])([A-Za-z]+(?:\+?[0-9]+)?)", edits):
        present = [cite_key(reference) for reference in data.references]
        if sign == "-":
            paper = match_name(paper, present, f"paper in {name}:")
            data = data.without([key == paper for key in present])
        elif data.name != "qhii_modern":
            raise InputError(
                f"The alternatives are matched to qhii_modern, not {data.name}: write qhii_modern+{paper}."
            )
        else:
            paper = match_name(paper, overlaps, "alternative")
            replaced = overlaps[paper]
            if rivals := [replaced_by[key] for key in replaced if key in replaced_by]:
                raise InputError(f"{paper} and {rivals[0]} use the same objects. Swap in one of them.")
            replaced_by |= dict.fromkeys(replaced, paper)
            data = data.without([key in replaced for key in present]).joined(
                load_qhii(f"qhii_alternatives:{paper}")
            )
        name += sign + paper
        if not len(data):
            raise InputError(f"{name} leaves no measurements.")
    return replace(data, name=name).select(np.argsort(data.z, kind="stable"))
