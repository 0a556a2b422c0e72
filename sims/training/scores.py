"""How an emulator compares with the held-out simulations."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from eor_gp.base.arrays import Array, Mask
from eor_gp.reionization.emulator import network as model
from eor_gp.reionization.emulator.emulator import Emulator
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator.spectra import PAPER_BINS, BinnedSpectra
from eor_gp.reionization.emulator_tables import HeldOut

from .campaign import MEASURED, Table
from .design import HELD_OUT_REDSHIFTS, Design
from .networks import inputs_of
from .regression import error_law

PAPER_ZETA = 40.0  # the end of the paper's prior


def compare(emulator: Emulator, table: Table) -> HeldOut:
    """Predict the spectra at each point's Q_HI, and Q_HI at its zeta. Points past the range are left out."""

    def predicted(rows: Table) -> Any:
        return emulator.evaluate(**{name: rows[name] for name in (*PARAMETERS, "Q_HI")})

    inside = predicted(table).inside
    table = {name: column[inside] for name, column in table.items()}
    emulated = predicted(table)
    zeta = (1 - table["Q_HI"]) / np.maximum(table["fcoll"], 1e-300)
    points = {name: table[name] for name in (*PARAMETERS, "fcoll")}
    points |= {"zeta": zeta, "predicted_Q_HI": np.maximum(1 - zeta * emulated.fcoll, 0)}
    spectra = BinnedSpectra.from_arrays(vars(emulated))
    return HeldOut(points, replace(spectra, **{name: table[name] for name in MEASURED}), spectra)


def relative_errors(held: HeldOut) -> dict[str, Array]:
    """The cross spectrum passes through zero, so its error is relative to sqrt(auto x matter)."""
    true, predicted = held.true, held.predicted
    auto = np.maximum(true.auto, 1e-300)
    return {
        "auto": (predicted.auto - true.auto) / auto,
        "cross": (predicted.cross - true.cross) / np.sqrt(auto * true.matter),
        "matter": predicted.matter / true.matter - 1,
    }


def fit_error_model(held: HeldOut, design: Design) -> Array:
    """The law of `Emulated.error`. It includes the held-out simulations' own noise."""
    Q_HI, fcoll = held.true.Q_HI, np.maximum(held.points["fcoll"], 1e-300)
    terms = model.error_terms(inputs_of(held.points | {"Q_HI": Q_HI}, design), Q_HI, fcoll)
    collapsed = (held.points["predicted_Q_HI"] - Q_HI) / np.maximum(1 - Q_HI, 1e-3)
    return np.hstack([error_law(terms, e) for e in (*relative_errors(held).values(), collapsed[:, None])])


def score(held: HeldOut, max_zeta: float) -> dict[str, Any]:
    """Median and 95th percentile of the errors in per cent, for subsets of the points, and R^2."""
    errors = {name: 100 * np.abs(error) for name, error in relative_errors(held).items()}
    Q_HI, zeta = held.true.Q_HI, held.points["zeta"]
    usual, middle = zeta <= max_zeta, (Q_HI > 0.05) & (Q_HI < 0.95)
    main, paper = usual & middle, zeta <= PAPER_ZETA

    def summary(rows: Mask, bins: slice | int = PAPER_BINS) -> dict[str, Any]:
        spread = {name: np.percentile(error[rows, bins], (50, 95)) for name, error in errors.items()}
        return {"points": int(rows.sum()), **spread}

    subsets = {
        "0.05 < Q_HI < 0.95": main,
        **{f"the same, z = {z:g}": main & (held.points["z"] == z) for z in HELD_OUT_REDSHIFTS},
        f"the same, but zeta > {max_zeta:g}": ~usual & middle,
        "Q_HI > 0.95": usual & (Q_HI >= 0.95),
        "Q_HI < 0.05": usual & (Q_HI <= 0.05),
    }
    scores: dict[str, Any] = {
        "subsets": {name: summary(rows) for name, rows in subsets.items() if rows.any()}
    }
    if main.sum() > 1:
        scores["bins"] = [{"k": k, **summary(main, i)} for i, k in enumerate(held.true.k)]
        scores["r2"] = {"Q_HI": r2_score(Q_HI[main], held.points["predicted_Q_HI"][main])}
        for name in ("delta2_21", "delta2_cross", "bias2"):
            pair = (np.abs(getattr(one, name)[main, PAPER_BINS]) for one in (held.true, held.predicted))
            scores["r2"][name] = r2_score(*pair)  # the mean of the bins' scores
    largest = {
        f"Q_HI, zeta <= {PAPER_ZETA:g}": (held.points["predicted_Q_HI"] - Q_HI)[paper],
        f"Q_HI, zeta <= {max_zeta:g}": (held.points["predicted_Q_HI"] - Q_HI)[usual],
        "Q_HI_volume": held.predicted.Q_HI_volume - held.true.Q_HI_volume,
    }
    scores["largest_error"] = {name: np.abs(error).max() for name, error in largest.items() if error.size}
    return scores
