"""`eor-gp uv-density`: UV luminosity densities down to any magnitude, as a table."""

from pathlib import Path
from typing import TypedDict

from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.storage import to_json, write_text
from eor_gp.datasets.canonical import csv_text
from eor_gp.datasets.catalog import is_shipped
from eor_gp.datasets.sources import Source, is_in_memory
from eor_gp.datasets.tables.stored import Record
from eor_gp.datasets.uv.densities import load_uv

from .arguments import checked_arguments

_UNITS = "log10 of the UV luminosity density in erg/s/Hz/Mpc^3, with 1 sigma errors in dex."


class Densities(TypedDict):
    """What `uv_density` finds. Every array has shape (rows,).

    Attributes:
        name: The shipped set, or the user's file without its ending.
        M_trunc: The absolute magnitude of the faintest galaxies that are counted.
        z: The redshifts.
        log10_rho: log10 of the density in erg/s/Hz per comoving Mpc^3.
        err_lo: Its lower error in dex, at 1 sigma.
        err_hi: Its upper error.
        origin: How each row came about: "published", "digitised", "derived" or "supplied".
        reference: Each row's paper.
        notes: What was assumed, converted or left unread.
    """

    name: str
    M_trunc: float
    z: Array
    log10_rho: Array
    err_lo: Array
    err_hi: Array
    origin: tuple[str, ...]
    reference: tuple[str, ...]
    notes: tuple[str, ...]


@checked_arguments
def uv_density(
    source: Source, m_trunc: float | None = None, *, form: str = "schechter", output: str | Path | None = None
) -> Densities:
    """Give UV luminosity densities down to a limiting magnitude.

    Args:
        source: A shipped set, or a table of densities, of fitted functions or of bins.
        m_trunc: The faintest magnitude to count, from -20 to -8. By default the table's own, or else -17.
        form: The function that is fitted to bins: "schechter" or "dpl".
        output: A file for a table that `reconstruct` reads, or for JSON if its name ends in .json.

    Raises:
        InputError: If the source is wrong, or `output` is a folder or the source itself.

    Example:
        >>> uv_density("uv17_a")["log10_rho"][:2].tolist()
        [26.52, 26.3]
    """
    data = load_uv(source, m_trunc, form=form)
    result = Densities(
        name=data.name,
        M_trunc=data.m_trunc,
        z=data.z,
        log10_rho=data.value,
        err_lo=data.err_lo,
        err_hi=data.err_hi,
        origin=data.origins,
        reference=data.references,
        notes=data.notes,
    )
    if output is None:
        return result
    path = Path(output)
    if path.is_dir():
        raise InputError(f"{output} is a folder. The output must be a file.")
    is_file = not is_in_memory(source) and not is_shipped(source)
    if is_file and path.exists() and path.samefile(str(source)):
        raise InputError(f"{output} is the table being read. Choose another file for the output.")
    write_text(path, to_json(result) + "\n" if path.suffix.lower() == ".json" else density_table(result))
    return result


def density_table(result: Densities) -> str:
    """The result of `uv_density` as CSV, rounded for reading."""
    columns: dict[str, ArrayLike] = {
        "z": result["z"],
        "log10_rho": result["log10_rho"].round(4),
        "err_lo": [float(f"{error:.3g}") for error in result["err_lo"]],
        "err_hi": [float(f"{error:.3g}") for error in result["err_hi"]],
        "M_trunc": [result["M_trunc"]] * len(result["z"]),
        "origin": result["origin"],
        "reference": result["reference"],
    }
    return csv_text(columns, Record(name="", notes=result["notes"]), about=_UNITS)
