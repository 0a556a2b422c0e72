"""How an emulator compares with the held-out simulations."""

from dataclasses import replace
from typing import NotRequired, TypedDict

import numpy as np
from sklearn.metrics import r2_score

from eor_gp.base.arrays import Array, Mask
from eor_gp.reionization.emulator.emulator import Emulator
from eor_gp.reionization.emulator.encoding import error_terms
from eor_gp.reionization.emulator.features import features_of
from eor_gp.reionization.emulator.spectra import OBSERVABLES, PAPER_BINS, BinnedSpectra
from eor_gp.reionization.emulator_tables import HeldOut

from .campaign import MEASURED, SimulatedPoints
from .design import HELD_OUT_REDSHIFTS
from .regression import error_law

PAPER_ZETA = 40.0  # the end of the paper's prior


class ErrorPercentiles(TypedDict):
    """The median and the 95th percentile of each spectrum's `relative_errors`, in per cent, over some `points`."""

    points: int
    auto: Array
    cross: Array
    matter: Array


class BinErrors(ErrorPercentiles):
    """The same in the single bin with centre `k`, in h/Mpc."""

    k: float


class Scores(TypedDict):
    """The result of `train`: the emulator's errors on the held-out simulations.

    The main points are those with 0.05 < Q_HI < 0.95 and zeta up to the campaign's `max_zeta`. `bins` and `r2`
    are there if at least two points are.

    Attributes:
        subsets: Errors in the paper's six bins, by a description of the points. The first is of the main points.
        bins: Errors of the main points in each of the ten bins.
        r2: R^2 of the main points for "Q_HI", and for each of the paper's observables as a mean over its bins.
        largest_error: The largest absolute errors of Q_HI at a given zeta, and of Q_HI_volume at a given Q_HI.
    """

    subsets: dict[str, ErrorPercentiles]
    bins: NotRequired[list[BinErrors]]
    r2: NotRequired[dict[str, float]]
    largest_error: dict[str, float]


def predict_held_out(emulator: Emulator, points: SimulatedPoints) -> HeldOut:
    """Predict the spectra at each point's Q_HI, and Q_HI at its zeta. Points outside the range are left out."""
    points = points.select(emulator.evaluate(**points.parameters, Q_HI=points.Q_HI).inside)
    emulated = emulator.evaluate(**points.parameters, Q_HI=points.Q_HI)
    zeta = (1 - points.Q_HI) / np.maximum(points.fcoll, 1e-300)
    predicted_Q_HI = np.maximum(1 - zeta * emulated.fcoll, 0)
    predicted = BinnedSpectra.from_arrays(emulated.arrays())
    return HeldOut(
        points=points.parameters | {"fcoll": points.fcoll, "zeta": zeta, "predicted_Q_HI": predicted_Q_HI},
        true=replace(predicted, **{name: getattr(points, name) for name in MEASURED}),
        predicted=predicted,
    )


def relative_errors(held: HeldOut) -> dict[str, Array]:
    """The errors of "auto", "cross" and "matter", each of shape (points, BINS).

    The cross spectrum passes through zero, so its error is relative to sqrt(auto x matter).
    """
    true_auto = np.maximum(held.true.auto, 1e-300)
    return {
        "auto": (held.predicted.auto - held.true.auto) / true_auto,
        "cross": (held.predicted.cross - held.true.cross) / np.sqrt(true_auto * held.true.matter),
        "matter": held.predicted.matter / held.true.matter - 1,
    }


def fit_error_model(held: HeldOut, cell: float) -> Array:
    """`Emulator.error_model`, for cells `cell` Mpc/h wide. It includes the held-out simulations' own noise."""
    Q_HI = held.true.Q_HI
    terms = error_terms(features_of(held.points, cell), Q_HI, np.maximum(held.points["fcoll"], 1e-300))
    errors = relative_errors(held)
    fcoll_error = (held.points["predicted_Q_HI"] - Q_HI) / np.maximum(1 - Q_HI, 1e-3)
    in_order = (errors["auto"], errors["cross"], errors["matter"], fcoll_error[:, None])
    return np.hstack([error_law(terms, residuals) for residuals in in_order])


def score(held: HeldOut, max_zeta: float) -> Scores:
    """Sum up the errors on the held-out points of a campaign with this `max_zeta`."""
    errors = relative_errors(held)
    Q_HI = held.true.Q_HI
    usual_zeta = held.points["zeta"] <= max_zeta
    patchy = (Q_HI > 0.05) & (Q_HI < 0.95)
    main = usual_zeta & patchy
    subsets = {
        "0.05 < Q_HI < 0.95": main,
        **{f"the same, z = {z:g}": main & (held.points["z"] == z) for z in HELD_OUT_REDSHIFTS},
        f"the same, but zeta > {max_zeta:g}": patchy & ~usual_zeta,
        "Q_HI > 0.95": usual_zeta & (Q_HI >= 0.95),
        "Q_HI < 0.05": usual_zeta & (Q_HI <= 0.05),
    }
    scores = Scores(
        subsets={
            name: _percentiles(errors, rows, PAPER_BINS) for name, rows in subsets.items() if rows.any()
        },
        largest_error=_largest_errors(held, max_zeta),
    )
    if main.sum() > 1:
        scores["bins"] = [{"k": k, **_percentiles(errors, main, i)} for i, k in enumerate(held.true.k)]
        scores["r2"] = _r_squared(held, main)
    return scores


def _percentiles(errors: dict[str, Array], rows: Mask, bins: slice | int) -> ErrorPercentiles:
    def of(name: str) -> Array:
        return np.percentile(100 * np.abs(errors[name][rows, bins]), (50, 95))

    return ErrorPercentiles(points=int(rows.sum()), auto=of("auto"), cross=of("cross"), matter=of("matter"))


def _r_squared(held: HeldOut, rows: Mask) -> dict[str, float]:
    scores = {"Q_HI": r2_score(held.true.Q_HI[rows], held.points["predicted_Q_HI"][rows])}
    for name in OBSERVABLES:
        true = np.abs(getattr(held.true, name)[rows, PAPER_BINS])
        predicted = np.abs(getattr(held.predicted, name)[rows, PAPER_BINS])
        scores[name] = r2_score(true, predicted)
    return scores


def _largest_errors(held: HeldOut, max_zeta: float) -> dict[str, float]:
    Q_HI_error = held.points["predicted_Q_HI"] - held.true.Q_HI
    errors = {
        f"Q_HI, zeta <= {limit:g}": Q_HI_error[held.points["zeta"] <= limit]
        for limit in (PAPER_ZETA, max_zeta)
    }
    errors["Q_HI_volume"] = held.predicted.Q_HI_volume - held.true.Q_HI_volume
    return {name: float(np.abs(error).max()) for name, error in errors.items() if error.size}
