"""How far tau moves with each choice that a reconstruction makes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

AXES = ("model", "weighting", "uv")
# Other determinations of tau from the ionization history, with no large-scale CMB polarization.
PUBLISHED = (
    {"name": "arXiv:2508.21069", "tau": 0.0492, "err_lo": 0.0030, "err_hi": 0.0014},
    {"name": "arXiv:2601.09644", "tau": 0.0552, "err_lo": 0.0026, "err_hi": 0.0019},
)


def _extremes(shifts: Mapping[str, float]) -> dict[str, Any]:
    return {
        "down": -min([0.0, *shifts.values()]) + 0.0,
        "up": max([0.0, *shifts.values()]),
        "shifts": dict(shifts),
    }


def error_budget(runs: Sequence[Mapping[str, Any]], left_out: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The largest shifts of the median, down and up, when one choice of the first run is changed.

    The total adds them in quadrature to the 68% interval. Shifts from leaving out single measurements
    are listed but not added, since that interval already holds their scatter.
    """
    first, tau = runs[0], runs[0]["tau"]
    terms = {"statistical": {"down": tau["median"] - tau["lo68"], "up": tau["hi68"] - tau["median"]}}
    for axis in AXES:
        shifts = {
            run[axis]: run["tau"]["median"] - tau["median"]
            for run in reversed(runs)  # the earliest wins, if the first run has no UV set to match
            if [key for key in AXES if None not in (run[key], first[key]) and run[key] != first[key]]
            == [axis]
        }
        terms |= {axis: _extremes(shifts)} if shifts else {}
    total = {side: float(np.linalg.norm([term[side] for term in terms.values()])) for side in ("down", "up")}
    each = _extremes({row["label"]: row["shift"] for row in left_out})
    return {"tau": tau["median"], "terms": terms, "total": total, "measurements": each}
