"""The simulation's spectra, averaged over realizations, for batches of parameters."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base import formats
from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.linear import LinearCosmology
from eor_gp.base.storage import read_arrays
from eor_gp.reionization.emulator_tables import FOLDER
from eor_gp.reionization.signal import neutral_brightness

from . import network as model
from .ranges import PARAMETERS, zeta_ceiling
from .spectra import BINS, BinnedSpectra

WEIGHTS_FILE = "weights.npz"
_SLACK = 1e-9  # rounding does not put a value on the edge of the range outside it


@dataclass(frozen=True, eq=False)
class Emulated(BinnedSpectra):
    """Predictions in the shape of the broadcast parameters. Points that are not `inside` the range are NaN."""

    zeta: Array
    fcoll: Array  # mass-weighted mean collapsed fraction
    inside: Mask
    _inputs: Array
    _error_model: Array

    @cached_property
    def _errors(self) -> dict[str, Array]:
        terms = model.error_terms(self._inputs, self.Q_HI.ravel(), self.fcoll.ravel())
        relative = np.exp(terms @ self._error_model[:-1] + self._error_model[-1]).reshape(
            *self.Q_HI.shape, -1
        )
        auto, cross, matter = (relative[..., i * BINS : (i + 1) * BINS] for i in range(3))
        ionized = self.zeta * self.fcoll
        return {
            "auto": auto * self.auto,
            "cross": cross * np.sqrt(self.auto * self.matter),
            "matter": matter * self.matter,
            "Q_HI": np.where(ionized > 1.01, 0.0, relative[..., -1] * ionized),
        }

    def error(self, name: str) -> Array:
        """The standard error of a spectrum or observable at this Q_HI, or of `Q_HI` at this zeta."""
        errors = self._errors
        if name in errors:
            return errors[name]
        derived = {"delta2_21": "auto", "delta2_cross": "cross", "bias2": "cross", "delta2_matter": "matter"}
        if name not in derived:
            raise InputError(f"The emulator has no error for {name!r}. {suggest(name, [*errors, *derived])}")
        changed: dict[str, Any] = {derived[name]: errors[derived[name]]}
        return getattr(replace(self, **changed), name)


class Emulator:
    """Networks trained by `eor-gp train`. Get one from `load_emulator`."""

    def __init__(self, arrays: dict[str, Array], provenance: dict[str, Any]) -> None:
        design = provenance["design"]
        self.provenance = provenance
        self.k: Array = arrays["k"]
        self.k_mean: Array = arrays["k_mean"]
        self.box_size: float = design["box"]["size"]
        self.cell: float = self.box_size / design["box"]["cells"]
        self.ranges: dict[str, tuple[float, float]] = {
            key: tuple(both) for key, both in design["ranges"].items()
        }
        self.max_zeta: float = design["max_zeta"]
        self._low, self._high = np.array([self.ranges[name] for name in PARAMETERS]).T[..., None]
        self._matter, self._collapsed, self._neutral = (
            model.Network.stored(arrays, n) for n in model.NETWORKS
        )
        self._error_model = arrays["error_model"]

    def evaluate(
        self,
        *,
        zeta: ArrayLike | None = None,
        Q_HI: ArrayLike | None = None,
        z: ArrayLike = 7.0,
        log10_Mmin: ArrayLike = 9.0,
        Omega_m: ArrayLike = LinearCosmology.Omega_m,
        Omega_b: ArrayLike = LinearCosmology.Omega_b,
        h: ArrayLike = LinearCosmology.h,
        sigma8: ArrayLike = LinearCosmology.sigma8,
        n_s: ArrayLike = LinearCosmology.n_s,
        w0: ArrayLike = LinearCosmology.w0,
    ) -> Emulated:
        """Predict for broadcastable parameters, with either zeta or the mass-weighted Q_HI.

        This is the call for samplers: a point outside the trained range raises nothing, and is not `inside`.
        """
        source = Q_HI if zeta is None else zeta
        if source is None or (zeta is not None and Q_HI is not None):
            raise InputError("Give the emulator either zeta or Q_HI.")
        values = (z, log10_Mmin, Omega_m, Omega_b, h, sigma8, n_s, w0, source)
        try:
            shape = np.broadcast(*values).shape
            table = np.empty((len(values), *shape))
            for i, value in enumerate(values):
                table[i] = value
        except (TypeError, ValueError) as error:
            raise InputError(f"The emulator takes numbers, in shapes that broadcast: {error}") from error
        table = table.reshape(len(values), -1)
        given, points = table[-1], np.fmin(np.fmax(table[:-1], self._low), self._high)
        inside = (np.abs(points - table[:-1]) <= _SLACK).all(axis=0)

        inputs = model.features(points, self.cell)
        fcoll = model.decode_collapsed(inputs, self._collapsed(inputs))
        wanted = given if zeta is None else np.maximum(1 - given * fcoll, 0.0)
        least, most = self.ranges["Q_HI"]
        neutral = np.fmin(np.fmax(wanted, least), most)
        efficiency = (1 - neutral) / fcoll if zeta is None else given
        inside &= np.abs(neutral - wanted) <= _SLACK
        inside &= efficiency <= zeta_ceiling(points[1], self.max_zeta) * (1 + _SLACK)
        inside &= efficiency >= 0

        inputs[:, -1] = model.state(neutral)
        matter = model.decode_matter(inputs, self._matter(inputs))
        spectra = (*model.decode_neutral(neutral, matter, self._neutral(inputs)), matter)
        square = points[4] ** 2
        brightness = neutral_brightness(points[0], points[3] * square, points[2] * square)
        results = [brightness, neutral, *spectra, efficiency, fcoll]
        if not inside.all():
            for result in results:
                result[~inside] = np.nan
        shaped = [result.reshape(shape + result.shape[1:]) for result in (*results, inside)]
        fields: list[Any] = [self.k, self.k_mean, *shaped, inputs, self._error_model]
        return Emulated(*fields)

    def __call__(self, **parameters: Any) -> Emulated:
        """Like `evaluate`, but refuse parameters outside the trained range."""
        known = (*PARAMETERS, "zeta", "Q_HI")
        for name in parameters:
            if name not in known:
                raise InputError(f"The emulator has no parameter {name!r}. {suggest(name, known)}")
        result = self.evaluate(**parameters)
        if not result.inside.all():
            first, shape = int(np.argmin(result.inside)), result.inside.shape
            given = {name: value for name, value in parameters.items() if value is not None}
            point = {name: float(np.broadcast_to(value, shape).flat[first]) for name, value in given.items()}
            raise InputError(self._complaint(point) + (f" (point {first} of the batch)" if shape else ""))
        return result

    def _complaint(self, point: dict[str, float]) -> str:
        point = {"z": 7.0, "log10_Mmin": 9.0, **vars(LinearCosmology()), **point}
        for name, (low, high) in self.ranges.items():
            if name in point and not low - _SLACK <= point[name] <= high + _SLACK:
                return f"{name} = {point[name]:g} is outside the emulator's range, {low:g} to {high:g}."
        ceiling = float(zeta_ceiling(point["log10_Mmin"], self.max_zeta))
        limit = f"the emulator's range, 0 to {ceiling:g} for log10_Mmin = {point['log10_Mmin']:g}"
        if "Q_HI" in point:
            return f"Q_HI = {point['Q_HI']:g} at z = {point['z']:g} needs a zeta above {limit}."
        if not 0 <= point["zeta"] <= ceiling:
            return f"zeta = {point['zeta']:g} is outside {limit}."
        low, high = self.ranges["Q_HI"]
        return f"zeta = {point['zeta']:g} gives a Q_HI outside the emulator's range, {low:g} to {high:g}."


@cache
def _load(path: Path, _stamp: int) -> Emulator:
    try:
        return Emulator(*read_arrays(path, formats.EMULATOR_WEIGHTS))
    except KeyError as error:
        raise InputError(f"{path}: not the weights of an emulator (it lacks {error}).") from error


def load_emulator(path: str | Path | None = None) -> Emulator:
    """The shipped emulator, or that in the output folder (or weights file) of `eor-gp train`."""
    file = FOLDER if path is None else Path(path).absolute()
    if file.is_dir():
        file /= WEIGHTS_FILE
    if not file.is_file():
        raise InputError(f"There is no emulator at {file}. `eor-gp train` makes one.")
    return _load(file, file.stat().st_mtime_ns)
