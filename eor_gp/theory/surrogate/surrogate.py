"""A stand-in for CLASS, trained on the cosmologies and histories of one run.

Full runs, all with the central history, give the dependence on cosmology. Quick runs at low l, all in
the central cosmology, give that on the history, apart from the damping exp(-2 tau), which is exact.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cache import all_finite
from eor_gp.base.cosmology import Z_MAX, Background
from eor_gp.base.errors import InputError
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.base.parts import Cosmology
from eor_gp.base.progress import console
from eor_gp.reionization.history import History
from eor_gp.theory import analytic
from eor_gp.theory.class_run import each_sample
from eor_gp.theory.exact import EXACT, ExactClass, Task, full_run
from eor_gp.theory.pipeline import Theory
from eor_gp.theory.prediction import TABLE_ARGUMENTS, Prediction
from eor_gp.theory.records import Record, as_background, as_spectra
from eor_gp.theory.request import OF_MATTER_POWER, ClassRequest
from eor_gp.theory.spectra import Spectra

from .interpolation import Kernel, whitening
from .runs import LOW_L, LOW_L_NAMES, low_l_run

MAX_RUNS = 600  # of either kind
MAX_FAILURES = 40

# A history's coordinates are its optical depths above these redshifts, roughly as matter alone gives them.
_EDGES = np.expm1(np.linspace(0, np.log1p(Z_MAX), 401))
_Z = (_EDGES[1:] + _EDGES[:-1]) / 2
_LEVELS = np.append(0.0, np.geomspace(3, 41, 31) - 1)
_TO_DEPTHS = (_Z[:, None] > _LEVELS) * (0.002 * np.diff((1 + _EDGES) ** 1.5))[:, None]
_DEPTH_UNIT = 0.02  # a step in them that Planck can just see


class _Part:
    """Runs of one kind, and the interpolation between them."""

    def __init__(
        self, kernel: Kernel, run: Callable[[list[dict[str, Any]]], list[Record]], first: Record
    ) -> None:
        self.kernel, self._run, self.failures = kernel, run, 0
        self.tables = {name: values[None] for name, values in first.items()}  # later rows are differences

    def __len__(self) -> int:
        return 1 + len(self.kernel.points)

    def learn(self, points: Array, arguments: Callable[[int], dict[str, Any]]) -> None:
        """Run those of `points` that are needed to cover them all, but give up on those around a failure."""
        left = np.flatnonzero(np.isfinite(points).all(axis=1))
        while self.failures < MAX_FAILURES:
            rows = left[self.kernel.wanted(points[left], MAX_RUNS - len(self))]
            if not len(rows):
                return
            found = self._run([arguments(row) for row in rows])
            good = [all_finite(each) for each in found]
            self.kernel.add(points[rows[good]])
            for name, table in self.tables.items():
                new = [each[name] - table[0] for each, kept in zip(found, good, strict=True) if kept]
                self.tables[name] = np.array([*table, *new])
            left, self.failures = np.setdiff1d(left, rows), self.failures + good.count(False)
            left = left[~self.kernel.nearer_to(points[rows[np.logical_not(good)]], points[left])]

    def at(self, name: str, weights: Array) -> Array:
        table = self.tables[name]
        return (weights @ table.reshape(len(table), -1)).reshape(len(weights), *table.shape[1:])


class Surrogate:
    """A Solver for `theory`, exact at the point `centre`.

    Asked for a point outside its region, it learns that point, or else calls CLASS. An engine that sets
    `extrapolates` takes on that duty for the points that it keeps.
    """

    is_exact: ClassVar[bool] = False

    def __init__(self, theory: Theory, centre: Array, parallel: Parallel = SERIAL) -> None:
        self.request, self.extrapolates = theory.request, False
        self.exact = ExactClass(parallel, cached=True)
        prediction = theory.with_solver(self.exact).predict(centre)
        self._varied_inputs = [*prediction.varied_inputs, *TABLE_ARGUMENTS]
        self._history = prediction.history if theory.model else None
        self._centre = next(each_sample(prediction.cosmology))
        self._varied = [name for name, value in prediction.cosmology.items() if isinstance(value, np.ndarray)]
        self._by_distance = bool({"h", "H0"} & {*self._varied}) and not any(
            isinstance(self._centre.get(name), str)
            for name in ("m_ncdm", "deg_ncdm", "YHe", "N_ur", "w0_fld")
        )
        if self._history and not np.isfinite(self._history.tau_reio).all():
            raise InputError("The history at the central values is impossible.")
        self._table = self._history.class_table(0) if self._history else {}

        self._last: tuple[Cosmology, Array] = {}, np.empty((1, 0))
        origin = self._cosmology_coordinates(prediction.cosmology)[0]
        first = self._full_runs([self._centre])[0]
        self.cosmologies = _Part(Kernel(origin, np.eye(len(origin))), self._full_runs, first)
        self.histories: _Part | None = None
        if self._history and (self.request.l_max or set(self.request.derived) - OF_MATTER_POWER):
            kernel = Kernel(_depths(self._history)[0], np.eye(len(_LEVELS)) / _DEPTH_UNIT)
            self.histories = _Part(kernel, self._low_l_runs, self._low_l_runs([self._table])[0])
        if not all(all_finite(part.tables) for part in self.parts):
            prediction.classy()
            raise InputError(
                f"CLASS cannot compute the spectra at the central values. {prediction.class_failure()}"
            )
        self.theory = theory.with_solver(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"exact": ExactClass(cached=True)}

    @property
    def parts(self) -> list[_Part]:
        return [self.cosmologies, *([self.histories] if self.histories else [])]

    def _records(self, task: Task, inputs: list[dict[str, Any]], kind: str) -> list[Record]:
        return self.exact.records(
            task,
            inputs,
            self.request,
            self._varied_inputs,
            f"Training the surrogate on {len(inputs)} {kind}" * (len(inputs) > 2),
        )

    def _low_l_runs(self, tables: list[dict[str, Any]]) -> list[Record]:
        return self._records(low_l_run, [self._centre | table for table in tables], "histories")

    def _full_runs(self, cosmologies: list[dict[str, Any]]) -> list[Record]:
        """Each C_l is split into its shape and the log of its undamped amplitude."""
        records = self._records(full_run, [each | self._table for each in cosmologies], "cosmologies")
        ell = np.arange(self.request.l_max + 1.0)
        for found in records if self.request.l_max else ():
            history = self._history and replace(
                self._history, background=as_background(found["background"][None])
            )
            sizes = [
                np.linalg.norm(found[name] * ell ** (2 + name.count("p"))) for name in self.request.cl_names
            ]
            found |= {
                name: found[name] / size for name, size in zip(self.request.cl_names, sizes, strict=True)
            }
            found["ln_size"] = np.log(sizes) + self._damping(history)[0]
        return records

    def _damping(self, history: History | None) -> Array:
        """(samples, spectra): what reionization takes from ln C_l at high l."""
        tau = history.tau_reio if history else np.zeros(1)
        return np.outer(tau, [0 if "p" in name else 2 for name in self.request.cl_names])

    def _cosmology_coordinates(self, cosmology: Cosmology) -> Array:
        """The varied arguments. The CMB sees h through a distance, which therefore takes its place."""
        if self._last[0] is cosmology:
            return self._last[1]
        columns = {name: np.atleast_1d(cosmology[name]) for name in self._varied}
        if "A_s" in columns:
            columns["A_s"] = np.log(columns["A_s"])
        if self._by_distance:
            far = analytic.background(cosmology).rough_cmb_distance()
            columns["h" if "h" in columns else "H0"] = np.log(far)
        found = np.column_stack(np.broadcast_arrays(*columns.values())) if columns else np.empty((1, 0))
        self._last = cosmology, found
        return found

    def _learn_cosmologies(self, cosmology: Cosmology) -> None:
        samples = list(each_sample(cosmology))
        self.cosmologies.learn(self._cosmology_coordinates(cosmology), samples.__getitem__)

    def _coordinates(self, points: Array) -> list[Array]:
        """Those of each of `parts`, for the theory's `points`."""
        cosmologies, histories = [], []
        for first in range(0, len(points), 256):
            batch = self.theory.predict(points[first : first + 256])
            cosmologies.append(self._cosmology_coordinates(batch.cosmology))
            histories += [_depths(batch.history)] if self.histories else []
        found = (np.vstack(rows) for rows in (cosmologies, histories) if rows)
        return [x if len(x) == len(points) else np.tile(x[0], (len(points), 1)) for x in found]

    def focus(self, points: Array, spread: float = 1.0) -> None:
        """Measure cosmologies by the scatter of `points`, which is `spread` standard deviations."""
        coordinates = self._cosmology_coordinates(self.theory.cosmology(points))
        self.cosmologies.kernel.rescale(spread * whitening(coordinates[np.isfinite(coordinates).all(axis=1)]))

    def cover(self, points: Array) -> None:
        """Train until the surrogate holds at all `points`."""
        self._learn_cosmologies(self.theory.cosmology(points))
        if self.histories:
            self.histories.learn(
                self._coordinates(points)[1],
                lambda row: self.theory.predict(points[row]).history.class_table(0),
            )

    def holds(self, points: Array) -> Mask:
        pairs = zip(self.parts, self._coordinates(points), strict=True)
        return np.all([part.kernel.holds(coordinates) for part, coordinates in pairs], axis=0)

    def is_central(self, points: Array) -> bool:
        """Whether the centre lies among `points`, as it must for cosmology and history to separate."""
        scaled = [
            part.kernel.scaled(x) for part, x in zip(self.parts, self._coordinates(points), strict=True)
        ]
        return all(np.linalg.norm(x.mean(axis=0)) < 2 + np.linalg.norm(x.std(axis=0)) for x in scaled)

    def sharpen(self, factor: float) -> None:
        """Expect `factor` times the curvature, so that the next `cover` adds runs."""
        for part in self.parts:
            part.kernel.rescale(part.kernel.transform, part.kernel.length / factor)

    def release(self) -> None:
        """End the training: from now on it needs no workers, and never extrapolates."""
        self.exact, self.extrapolates = ExactClass(cached=True), False

    def serves(self, cosmology: Cosmology, history: History | None = None) -> bool:
        """Whether the surrogate may answer, once it has learnt what it can."""
        if self.extrapolates:
            return True
        given, central = (
            {"output": "", **each} for each in (cosmology, self._centre)
        )  # MontePython adds that
        if changed := [
            name
            for name in {*given, *central}
            if name not in given
            or name not in central
            or not (name in self._varied or _same(given[name], central[name]))
        ]:
            _notify(f"The surrogate was trained with another {min(changed)!r}, so exact CLASS is used.")
            return False
        coordinates = self._cosmology_coordinates(cosmology)
        if not (inside := self.cosmologies.kernel.holds(coordinates).all()):
            self._learn_cosmologies(cosmology)
            inside = self.cosmologies.kernel.holds(coordinates).all()
        if inside and history and self.histories and not self.histories.kernel.holds(_depths(history)).all():
            self.histories.learn(_depths(history), history.class_table)
            inside = self.histories.kernel.holds(_depths(history)).all()
        return bool(inside)

    def background(self, cosmology: Cosmology, request: ClassRequest) -> Background:
        if not self.serves(cosmology):
            return EXACT.background(cosmology, request)
        weights = self.cosmologies.kernel.weights(self._cosmology_coordinates(cosmology))
        return as_background(self.cosmologies.at("background", weights))

    def spectra(self, prediction: Prediction) -> Spectra:
        cosmology = prediction.cosmology
        history = prediction.history if prediction.theory.model else None
        if not self.serves(cosmology, history):
            return EXACT.spectra(prediction)
        part, names = self.cosmologies, self.request.cl_names
        weights = part.kernel.weights(self._cosmology_coordinates(cosmology))
        found = {
            name: part.at(name, weights) for name in part.tables.keys() & {"derived", "power", "ln_size"}
        }
        if names:
            sizes = np.exp(found["ln_size"] - self._damping(history))
            found |= {name: part.at(name, weights * sizes[:, [i]]) for i, name in enumerate(names)}
        if history and self.histories:
            self._add_history(found, history, self.histories)
        return as_spectra(found, self.request)

    def _add_history(self, found: Record, history: History, part: _Part) -> None:
        weights = part.kernel.weights(_depths(history))
        weights[:, 0] = 0
        found["derived"] = found["derived"] + part.at("derived", weights)
        low, central = slice(2, min(LOW_L, self.request.l_max) + 1), self.cosmologies.tables
        growth = {  # of each field's amplitude, from that of the undamped central run
            name[0]: np.sqrt(found[name][:, low] / (central[name][0, low] * np.exp(central["ln_size"][0, i])))
            for i, name in enumerate(self.request.cl_names)
            if name in ("tt", "ee", "bb")
        }
        for name, change in zip(LOW_L_NAMES, part.at("cl", weights).swapaxes(0, 1), strict=True):
            if name in found:
                found[name][:, low] += change[:, low] * growth[name[0]] * growth[name[1]]


@cache
def _notify(message: str) -> None:
    """Print each message once."""
    console.print(message)


def _depths(history: History) -> Array:
    return history.Q(_Z) @ _TO_DEPTHS


def _same(given: Any, central: Any) -> bool:
    if isinstance(given, float | np.ndarray) and not isinstance(central, str):
        return bool(np.all(np.abs(given - central) <= 1e-12 * np.abs(central)))
    return bool(given == central)
