"""The one pipeline: a Theory takes batches of parameter values to Predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.cosmology import Background
from eor_gp.base.errors import InputError, suggest
from eor_gp.reionization.emulator.emulator import Emulated, Emulator, load_emulator
from eor_gp.reionization.gp import double_power_law
from eor_gp.reionization.history import HISTORY_PARAMETERS, History
from eor_gp.reionization.ionization import Sources
from eor_gp.reionization.models import BUBBLES, WEIGHTING, Z_PIVOT, Galaxies, Range
from eor_gp.reionization.weighting import volume_weighted

from . import analytic
from .bubbles import Z_BUBBLES, bounded, cmb_holds_cosmology, emulator_inputs, require_simulated
from .choice import MODEL_SETTINGS, OF_HISTORIES, choose_model, choose_weighting
from .exact import ExactClass
from .names import COSMOLOGICAL, class_arguments, require_plausible
from .spectra import SURROGATE, Cosmology, Needs, Solver, Spectra

# Freeing one large block teaches glibc to keep a batch's arrays in memory instead of handing them back
# to the system after every batch, which takes as long as the arithmetic.
np.empty(30_000_000, np.uint8)


class Theory:
    """`fixed` holds settings and fixed parameters; `varied` names the columns of the points to come.

    CLASS is used, through `solver`, only if a need or a parameter calls for it.
    """

    def __init__(
        self,
        fixed: Mapping[str, Any],
        varied: Sequence[str] = (),
        needs: Needs | None = None,
        solver: Solver | None = None,
    ) -> None:
        self.fixed, self.varied, needs = dict(fixed), tuple(varied), needs or Needs()
        self._choose_models(needs)
        emulators = [each for each in (self.emulator, self.patchy_z and load_emulator()) if each]
        # The conversion to volume covers fewer masses than the emulator.
        converts = self.weighting == "simulated" and needs.history
        parameters = {
            **(self.model.parameters if self.model else {}),
            **(BUBBLES | WEIGHTING if converts else WEIGHTING | BUBBLES),
        }
        self.parameters = bounded(parameters, emulators, cmb_holds_cosmology(fixed, varied, needs.l_max))
        self._divide(parameters)
        example = self._example(needs)
        if self.emulator:
            require_simulated(example, [name for name, _ in self._columns])

        self.own_derived = {*_FROM_BACKGROUND, *parameters, *example, *(_FROM_HISTORY if self.model else ())}
        optional = {
            "log10_rho_z1": "uv_z1" in parameters,
            "ln10^{10}A_s": "A_s" in example,
            "Q_HI": self.by_zeta,
        }
        self.own_derived |= {name for name, known in optional.items() if known}
        derived = (needs.derived | ({"sigma8"} if emulators else set())) - self.own_derived
        # CLASS's runs are cached by these needs, so the emulator's are left out.
        self.needs = replace(needs, derived=derived, bubbles=False, emulator="", patchy_z=frozenset())
        self.uses_class = self.needs.spectra or not analytic.is_analytic(example)
        self.exact = ExactClass(self.needs)
        self.solver = solver or self.exact

    def _choose_models(self, needs: Needs) -> None:
        """Of the history, of its weighting, and of the bubbles."""
        names = [*self.fixed, *self.varied]
        asked = needs.derived.intersection(HISTORY_PARAMETERS)
        evolves = bool({*OF_HISTORIES, *MODEL_SETTINGS}.intersection(names) or asked or needs.evolution)
        self.model = choose_model(self.fixed, names) if evolves or not needs.bubbles else None
        self.weighting = choose_weighting(self.fixed, names, self.model)
        if needs.sources and not isinstance(self.model, Galaxies):
            raise InputError(
                "UV data need a model with galaxies: set reio_model to 'gp', 'nodes' or 'evolving'."
            )
        if needs.history and self.model is None:
            raise InputError(
                "These likelihoods need a model of eor-gp or a table.", name="reio_parametrization"
            )
        # The neutral fraction at z = 7 follows from zeta if the run has that, and otherwise from its history.
        self.by_zeta = "zeta" in names or (needs.bubbles and not (evolves and self.model))
        self.emulator = load_emulator(needs.emulator or None) if needs.bubbles or self.by_zeta else None
        self.patchy_z = tuple(sorted(needs.patchy_z))

    def _divide(self, parameters: Mapping[str, Range]) -> None:
        """Tell the values of the models' `parameters` from the cosmology, which is all else."""
        fixed = self.fixed
        self._values = {
            name: _number(name, fixed.get(name, known.default)) for name, known in parameters.items()
        }
        ours = {*parameters, *MODEL_SETTINGS, SURROGATE} - (set() if self.model else {"reio_parametrization"})
        self._cosmology = {name: value for name, value in fixed.items() if name not in ours}
        for name in self._cosmology.keys() & COSMOLOGICAL:
            self._cosmology[name] = _number(name, self._cosmology[name]).item()
        require_plausible(fixed, parameters)
        self._columns = [(name, index) for index, name in enumerate(self.varied) if name not in ours]

    def _example(self, needs: Needs) -> Cosmology:
        try:
            return self.cosmology(np.ones((1, len(self.varied))))
        except InputError as error:
            if self.varied or not needs.bubbles:
                raise
            raise InputError(
                f"{error} The shipped mock of eor_z7 sets Omega_m, Omega_b, h and sigma8. Write the run in those, "
                "or fit a mock at its own values with eor_z7.mock = 'emulator'.",
                name="data.experiments",
            ) from error

    def cosmology(self, points: Array) -> Cosmology:
        return class_arguments(self._cosmology | {name: points[:, index] for name, index in self._columns})

    def background(self, cosmology: Cosmology) -> Background:
        if self._columns:
            return self._solve_background(cosmology)
        return self._fixed_background

    @cached_property
    def _fixed_background(self) -> Background:
        return self._solve_background(class_arguments(self._cosmology))

    def _solve_background(self, cosmology: Cosmology) -> Background:
        try:
            return self.solver.background(cosmology) if self.uses_class else analytic.background(cosmology)
        except InputError as error:
            if error.name is None or error.name not in cosmology:
                raise
            known, initial = {*COSMOLOGICAL, *self._values, *MODEL_SETTINGS} - {error.name}, error.name[0]
            # Of omega_b and Omega_b, the later is suggested: let it be the one that starts as was typed.
            hint = suggest(error.name, sorted(known, key=lambda name: name[0] == initial))
            hint = hint if hint.startswith("Did") else "Check its spelling, and that its output is asked for."
            raise InputError(
                f"Neither eor-gp nor CLASS reads {error.name!r}. {hint}", name=error.name
            ) from error

    def predict(self, points: ArrayLike = ((),)) -> "Prediction":
        """`points` is (samples, varied). Nothing is computed until it is asked for."""
        points = np.array(points, dtype=float, ndmin=2, order="F")
        return Prediction(self, points, self._values | dict(zip(self.varied, points.T, strict=True)))


def _number(name: str, value: Any) -> Array:
    try:
        return np.array([float(value)])
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {value!r}.", name=name) from None


class Prediction:
    """Results have a leading sample axis, of length 1 if all samples agree, and NaN for an impossible point."""

    def __init__(self, theory: Theory, points: Array, values: Mapping[str, Array]) -> None:
        self.theory, self.points, self.values = theory, points, values
        self._patches: dict[tuple[float, ...], Emulated] = {}

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def cosmology(self) -> Cosmology:
        return self.theory.cosmology(self.points)

    @cached_property
    def background(self) -> Background:
        return self.theory.background(self.cosmology)

    @cached_property
    def sources(self) -> Sources:
        assert isinstance(self.theory.model, Galaxies)
        return self.theory.model.sources(self.values)

    @cached_property
    def history(self) -> History:
        assert self.theory.model is not None
        sources = self.sources if isinstance(self.theory.model, Galaxies) else None
        return self.theory.model.history(self.values, sources, self.background)

    @cached_property
    def spectra(self) -> Spectra:
        return self.theory.solver.spectra(self.cosmology, self.history if self.theory.model else None)

    @cached_property
    def emulator_inputs(self) -> dict[str, Array]:
        """The emulator's arguments, apart from the redshift and the state of the gas."""
        inputs = emulator_inputs(self.cosmology, self.background, self.derived("sigma8"))
        return inputs | {"log10_Mmin": self.values["log10_Mmin"]}

    def _emulate(self, emulator: Emulator, **inputs: Any) -> Emulated:
        """Where nothing varies, a point outside the emulator's range is a wrong set-up, and is refused."""
        return emulator.evaluate(**inputs) if self.theory.varied else emulator(**inputs)

    @cached_property
    def bubbles(self) -> Emulated:
        """The simulation's spectra at z = 7: (samples, bins)."""
        assert self.theory.emulator is not None
        state = {"zeta": self.values["zeta"]} if self.theory.by_zeta else {"Q_HI": self.derived("Q_HI")}
        return self._emulate(self.theory.emulator, z=Z_BUBBLES, **state, **self.emulator_inputs)

    def patches(self, z: Sequence[float]) -> Emulated:
        """The simulation's spectra at the history's Q(z): (samples, z, bins)."""
        if (key := tuple(z)) not in self._patches:
            inputs = {name: value[:, None] for name, value in self.emulator_inputs.items()}
            neutral = np.clip(1 - self.history.Q(key), 0, 1)
            self._patches[key] = self._emulate(load_emulator(), z=key, Q_HI=neutral, **inputs)
        return self._patches[key]

    def classy(self, levels: list[str] | None = None) -> Any:
        """Exact CLASS for a batch of one, computed up to `levels` (by default all); None if it fails."""
        return self.theory.exact.engine(self.cosmology, self.history if self.theory.model else None, levels)

    def volume_Q(self, z: ArrayLike) -> Array:
        """The ionized fraction of the volume, which is what measurements of Q_HII give."""
        Q = self.history.Q(z)
        return (
            Q
            if self.theory.weighting == "equal"
            else volume_weighted(Q, *map(self.values.__getitem__, WEIGHTING))
        )

    def derived(self, name: str) -> Array:
        if name not in self.theory.own_derived:
            return self.spectra.derived[name]
        if name == "Q_HI" and self.theory.by_zeta:
            return self.bubbles.Q_HI
        if name in _FROM_HISTORY:
            return _FROM_HISTORY[name](self.history)
        if name in _FROM_BACKGROUND:
            return _FROM_BACKGROUND[name](self.background)
        if name == "log10_rho_z1":
            return (
                self.values["log10_rho_pivot"]
                - double_power_law(Z_PIVOT, *map(self.values.__getitem__, _BEND))[:, 0]
            )
        if name == "ln10^{10}A_s":
            return np.log(1e10 * np.atleast_1d(self.cosmology["A_s"]))
        return self.values[name] if name in self.values else _numbers(name, self.cosmology[name])

    def possible(self) -> Mask:
        """Evaluate every declared need, and say for which samples all are finite."""
        needs, total = self.theory.needs, self.background.ln_hubble.sum(axis=1)
        if self.theory.model:
            total = total + self.history.ionized.cubics[:, 0, 0]
        possible = np.isfinite(total) & (self.spectra.finite() if needs.spectra else True)
        if self.theory.emulator and possible.any():
            possible = possible & self.bubbles.inside
        if self.theory.patchy_z and possible.any():
            possible = possible & self.patches(self.theory.patchy_z).inside.all(axis=1)
        return possible


def _numbers(name: str, value: Any) -> Array:
    return value if isinstance(value, np.ndarray) else _number(name, value)


_BEND = ("uv_a", "uv_b", "uv_z1")
_FROM_HISTORY: dict[str, Callable[[History], Array]] = {
    **{name: attrgetter(name) for name in HISTORY_PARAMETERS},
    "Q_HI": lambda history: 1 - history.Q(Z_BUBBLES)[:, 0],
}
_FROM_BACKGROUND: dict[str, Callable[[Background], Array]] = {
    "h": lambda background: background.h,
    "H0": lambda background: 100 * background.h,
    "omega_b": lambda background: background.omega_b,
    "omega_m": lambda background: background.omega_m,
    "Omega_m": lambda background: background.omega_m / background.h**2,
    "YHe": lambda background: background.Y_He,
}
