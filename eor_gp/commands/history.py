"""`eor-gp history`: the optical depth, midpoint and CMB spectra of a tabulated history."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.identity import by_content
from eor_gp.base.parts import Needs
from eor_gp.base.progress import progress
from eor_gp.base.storage import write_columns, write_json
from eor_gp.reionization.history import HISTORY_PARAMETERS
from eor_gp.reionization.models.table import Tabulated
from eor_gp.reionization.tabulated import tabulated_history, tail_scale
from eor_gp.theory.pipeline import Theory
from eor_gp.theory.prediction import Prediction

L_MAX = 2500


def _lensed(prediction: Prediction) -> Mapping[str, Array]:
    if not prediction.possible().all():
        raise InputError(f"CLASS cannot compute this history: {prediction.class_failure()}")
    return {name: cl[0] for name, cl in prediction.spectra.cl.items()}


def write_spectra(
    table: Mapping[str, Any], cosmology: Mapping[str, Any], folder: Path, name: str, l_max: int
) -> float:
    """Run a table through CLASS, beside a tanh of the same tau; write cl.txt and figures. Returns CLASS's tau."""
    from eor_gp.figures.spectra import draw_electrons, draw_polarization  # matplotlib is slow to import

    ours = Theory({**cosmology, **table}, needs=Needs(l_max=l_max)).predict()
    with progress("Running CLASS"):
        cl = _lensed(ours)
        write_columns(folder / "cl.txt", {"l": np.arange(2, l_max + 1), **{key: cl[key][2:] for key in cl}})
        tau = float(ours.classy().tau_reio())
        step = Theory({**cosmology, "tau_reio": ours.history.tau_reio[0]}, needs=Needs(l_max=l_max)).predict()
        if step.possible().all():  # no tanh gives the most extreme optical depths
            twin = f"tanh with the same optical depth, {tau:.4f}"
            draw_polarization({name: cl["ee"], twin: _lensed(step)["ee"]}, folder / "cl_ee")
            draw_electrons({name: ours.history, twin: step.history}, folder / "xe")
    return tau


def history(
    file: Path | str,
    quantity: str | None = None,
    *,
    output: Path | str | None = None,
    cosmology: Mapping[str, Any] | None = None,
    l_max: int = L_MAX,
) -> dict[str, Any]:
    """tau_reio, z_reio, delta_z and z_end of a table; and with `output`, its spectra and figures there.

    `cosmology` holds any of CLASS's parameters; the rest are fiducial.
    """
    table = {"reio_table_file": str(file), "reio_table_quantity": quantity}
    prediction = Theory({**(cosmology or {}), **table}).predict()
    with np.errstate(all="ignore"):
        if not prediction.possible().all():
            raise InputError(f"This cosmology is impossible: {cosmology}. {prediction.class_failure()}")
    result: dict[str, Any] = {name: float(prediction.derived(name)[0]) for name in HISTORY_PARAMETERS}

    assert isinstance(prediction.theory.model, Tabulated)
    rows, background = prediction.theory.model.table, prediction.background
    result |= {"tau_extension": 0.0, "remarks": [*rows.notes]}
    if scale := tail_scale(rows, background):
        added = result["tau_reio"] - float(tabulated_history(rows, background, tail=False).tau_reio[0])
        result["tau_extension"] = added
        result["remarks"].append(
            f"The table ends partly ionized, at z={rows.z[-1]:g}. Beyond that Q falls by a factor e "
            f"every {scale:.2f} in z, which adds {added:.2g} to tau."
        )
    if output is not None:
        folder = Path(output)
        with output_folder(folder, by_content(prediction.theory.fixed) | {"l_max": l_max}):
            result["class_tau_reio"] = write_spectra(table, cosmology or {}, folder, Path(file).name, l_max)
            write_json(folder / "summary.json", formats.HISTORY_SUMMARY, result)
    return result
