"""UV luminosity densities as a table, and the list of shipped data sets."""

import csv
import io
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.base.storage import to_json, write_text
from eor_gp.datasets.catalog import is_file
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.lya import load_lya, lya_keys
from eor_gp.datasets.qhii import load_qhii, qhii_names
from eor_gp.datasets.tau import load_tau, tau_keys
from eor_gp.datasets.text import Source
from eor_gp.datasets.uv.densities import UV_SETS, load_uv


def uv_density(
    source: Source, m_trunc: float | None = None, *, form: str = "schechter", output: Source | None = None
) -> dict[str, Any]:
    """log10 rho_UV down to `m_trunc`, from a shipped set or a table of densities, fits or bins.

    `output` gets a table that `reconstruct` reads, or JSON if its name ends in .json.
    """
    data = load_uv(source, m_trunc, form=form)
    result = {
        "name": data.name,
        "M_trunc": data.m_trunc,
        "z": data.z,
        "log10_rho": data.value,
        "err_lo": data.err_lo,
        "err_hi": data.err_hi,
        "origin": data.origins,
        "reference": data.references,
        "notes": data.notes,
    }
    if output is not None:
        path = Path(output)
        if path.is_dir():
            raise InputError(f"{output} is a folder. The output must be a file.")
        if is_file(source, UV_SETS) and path.exists() and path.samefile(Path(source).expanduser()):
            raise InputError(f"{output} is the table being read. Choose another file for the output.")
        write_text(path, to_json(result) + "\n" if path.suffix.lower() == ".json" else density_table(result))
    return result


def density_table(result: dict[str, Any]) -> str:
    """The result of `uv_density` as CSV."""
    text = io.StringIO()
    about = "log10 of the UV luminosity density in erg/s/Hz/Mpc^3, with 1 sigma errors in dex."
    text.writelines(f"# {line}\n" for line in (about, *result["notes"]))
    numbers, labels = ("z", "log10_rho", "err_lo", "err_hi"), ("origin", "reference")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*numbers, "M_trunc", *labels])
    for z, value, err_lo, err_hi, *texts in zip(*(result[title] for title in numbers + labels), strict=True):
        writer.writerow(
            [f"{z:g}", f"{value:.4f}", f"{err_lo:.3g}", f"{err_hi:.3g}", f"{result['M_trunc']:g}", *texts]
        )
    return text.getvalue()


def data_sets() -> list[dict[str, Any]]:
    """Every shipped data set: its quantity, name, number of points, range of redshift and references."""
    loaders: list[tuple[str, Any, Any]] = [
        ("uv", load_uv, UV_SETS),
        ("qhii", load_qhii, qhii_names()),
        ("tau", load_tau, tau_keys()),
        ("emissivity", load_emissivity, ["ndot_ion"]),
        ("lya", load_lya, lya_keys()),
    ]
    loaded = [(quantity, load(name)) for quantity, load, names in loaders for name in names]
    return [
        {
            "quantity": quantity,
            "name": data.name,
            "points": len(data.references),
            "z": [float(data.z.min()), float(data.z.max())] if hasattr(data, "z") else None,
            "references": list(dict.fromkeys(data.references)),
        }
        for quantity, data in loaded
    ]
