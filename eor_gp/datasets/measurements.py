"""The data that the likelihoods fit, from the shipped sets or from a user's tables."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base.errors import InputError

from .catalog import Selection, cite_key, is_file, match_name, open_keyed, open_source, shipped_table
from .columns import LOG, error_titles, read_values, reduced
from .global_spectrum import Spectrum, load_spectrum
from .history import IONIZED, NEUTRAL
from .rows import Measurements, Series
from .tables.cells import parse_quoted
from .tables.table import Source
from .uv.densities import UVData, load_uv

__all__ = [
    "LyaData",
    "Measurements",
    "QData",
    "Series",
    "Spectrum",
    "UVData",
    "load_emissivity",
    "load_lya",
    "load_qhii",
    "load_spectrum",
    "load_tau",
    "load_uv",
    "lya_keys",
    "qhii_names",
    "tau_keys",
]

QHII_SETS = ("qhii_modern", "qhii_paper", "qhii_alternatives")
_FRACTION = f"{IONIZED}|{NEUTRAL}|value"
_QHII_TITLES = [_FRACTION, *error_titles(_FRACTION)]
_TAU = r"tau(reio|e|cmb)?|opticaldepth|value"
_TAU_RANGE = (0.005, 0.3)
_NDOT = rf"{LOG}(ndot|dotn|nion|emissivity)(ion|dot)?"
_LYA_RANGES = {
    "z_star": (1.0, 7.0),
    "k_star": (1e-4, 0.2),
    "delta2": (1e-3, 10.0),
    "delta2_err": (1e-6, 10.0),
    "n": (-4.0, 0.0),
    "n_err": (1e-6, 10.0),
    "corr": (-0.9999, 0.9999),
}
_LYA_TITLES = [name.replace("_", "") for name in _LYA_RANGES]


@dataclass(frozen=True, eq=False, kw_only=True)
class QData(Series):
    """Constraints on the volume-weighted ionized fraction."""


@dataclass(frozen=True, kw_only=True)
class LyaData:
    """Amplitude and slope of the linear matter power at `z_star` and `k_star` (s/km), jointly Gaussian."""

    name: str
    references: tuple[str, ...]
    origins: tuple[str, ...]
    z_star: float
    k_star: float
    delta2: float
    delta2_err: float
    n: float
    n_err: float
    corr: float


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


def tau_keys() -> list[str]:
    return shipped_table("tau", [_TAU]).texts("key")


def load_tau(source: Source) -> Measurements:
    """One optical depth: a key of `tau_keys()`, a file, or text like `0.054+-0.007`, `0.054+0.008-0.006`."""
    typed = str(source).strip().replace("\u2212", "-")
    if parse_quoted(typed) or (re.match(r"[0-9.]*[0-9]\s*[-+\u00b1(]", typed) and not Path(source).is_file()):
        return _typed_tau(typed)
    selection = open_keyed(source, "tau", [_TAU, *error_titles(_TAU)], "tau")
    reading = read_values(selection.table, selection.table.need(_TAU, "the optical depth (tau)"), _TAU)
    reading.within(*_TAU_RANGE, f"is outside {_TAU_RANGE[0]} to {_TAU_RANGE[1]}.")
    reading.column.refuse(
        np.fmax(reading.err_lo, reading.err_hi) > _TAU_RANGE[1], "has an error in another unit."
    )
    return Measurements(**selection.labels(), **reduced(reading, edges=(0.0, np.inf)))


def _typed_tau(text: str) -> Measurements:
    quoted = parse_quoted(text)
    if not quoted or quoted.bound or not all(0 < error <= _TAU_RANGE[1] for error in quoted[1:3]):
        raise InputError(
            f"tau = {text!r} needs a value and its errors, as in 0.054+-0.007 or 0.054+0.008-0.006."
        )
    if not _TAU_RANGE[0] <= quoted.value <= _TAU_RANGE[1]:
        raise InputError(f"tau = {text!r} is outside {_TAU_RANGE[0]} to {_TAU_RANGE[1]}.")
    return Measurements.measured(
        *np.array(quoted[:3])[:, None], name=text, references=(text,), origins=("supplied",)
    )


def load_emissivity(source: Source = "ndot_ion") -> Series:
    """log10 of the ionizing emissivity, in photons/s per comoving Mpc^3."""
    selection = open_source(source, ["ndot_ion"], [_NDOT, *error_titles(_NDOT)], "emissivity data set")
    column = selection.table.need(_NDOT, "the emissivity (log10_ndot, or ndot [1e51/s/Mpc^3])")
    reading = read_values(selection.table, column, _NDOT).in_log10()
    reading.within(47, 54, "is not near 1e51 photons/s/Mpc^3. Title it log10_ndot, or ndot [1e51/s/Mpc^3].")
    return Series(z=selection.redshifts(), **selection.labels(), **reduced(reading))


def lya_keys() -> list[str]:
    return shipped_table("lya_compressed", _LYA_TITLES).texts("key")


def load_lya(source: Source = "desi_dr1") -> LyaData:
    """A compressed Lyman-alpha constraint: a key of `lya_keys()`, or a one-row file with the same columns."""
    selection = open_keyed(source, "lya_compressed", _LYA_TITLES, "Lyman-alpha constraint")
    values: dict[str, Any] = {
        name: float(selection.table.need(title, name).between(*limits)[0])
        for (name, limits), title in zip(_LYA_RANGES.items(), _LYA_TITLES, strict=True)
    }
    return LyaData(**selection.labels(), **values)
