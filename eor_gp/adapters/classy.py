"""The pipeline behind classy's interface."""

import numbers
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
from classy_reio import CosmoComputationError, CosmoSevereError
from numpy.typing import ArrayLike

from eor_gp.base.cosmology import T_CMB
from eor_gp.base.errors import InputError
from eor_gp.base.identity import contents_named
from eor_gp.base.parts import Needs
from eor_gp.theory.choice import SHIPPED_PARAMETERS
from eor_gp.theory.class_run import class_derived
from eor_gp.theory.exact import Solver
from eor_gp.theory.pipeline import Theory
from eor_gp.theory.prediction import Prediction
from eor_gp.theory.records import muK_unit

__all__ = ["Class", "CosmoComputationError", "CosmoSevereError"]


class Options(TypedDict, total=False):
    """The keywords of `Class`."""

    needs: Needs
    solver: Solver


def _same(old: Any, new: Any) -> bool:
    return old is new or (
        old == new if isinstance(old, str | float | int) and np.isscalar(new) else np.array_equal(old, new)
    )


class Class:
    """classy's `Class`, which also takes the parameters of eor-gp's models, or a tabulated history.

    The history and what follows from it never wait for CLASS, which runs when `output` asks for
    spectra or when one of classy's other methods is called. `compute` also evaluates `needs`, with
    `solver` if there is one, which then gives the lensed spectra too.
    """

    def __init__(
        self, default: bool = False, *, needs: Needs | None = None, solver: Solver | None = None
    ) -> None:
        self.pars: dict[str, Any] = {"output": "tCl mPk"} if default else {}
        self._needs, self._solver = needs or Needs(), solver
        self._theory: Theory | None = None
        self._table: Any = None
        self._prediction: Prediction | None = None
        self.state = False  # whether the present parameters have been computed

    def set(self, *dictionary: Mapping[str, Any], **keywords: Any) -> bool:
        """Merge parameters into those already set."""
        given = dict(*dictionary, **keywords)
        if "reio_table_file" in given:  # the same name may hold another table by now
            table = contents_named(given["reio_table_file"])
            if table != self._table:
                self._table, self._theory = table, None
                self.struct_cleanup()
        if not all(name in self.pars and _same(self.pars[name], value) for name, value in given.items()):
            for name, value in given.items():
                self.pars[name] = value.copy() if isinstance(value, np.ndarray | list) else value
            self.struct_cleanup()
        return True

    def empty(self) -> None:
        self.pars = {}
        self.struct_cleanup()

    def struct_cleanup(self) -> None:
        self._prediction, self.state = None, False

    def _current_theory(self) -> Theory:
        """The last Theory if it still applies. A new one treats every number that has changed as varied."""
        old, pars = self._theory, self.pars
        varied = pars.keys() & SHIPPED_PARAMETERS
        if old is not None:
            changed = {name for name, value in old.fixed.items() if not _same(value, pars.get(name))}
            same_names = len(pars) == len(old.fixed) + len(old.varied) and all(
                name in pars for name in old.varied
            )
            if same_names and not changed:
                return old
            varied |= {name for name in (*old.varied, *changed) if isinstance(pars.get(name), float)}
        varied = {name for name in varied if isinstance(pars[name], numbers.Real)}
        fixed = {name: value for name, value in pars.items() if name not in varied}
        self._theory = Theory(fixed, sorted(varied), self._needs, self._solver)
        return self._theory

    @property
    def prediction(self) -> Prediction:
        """The pipeline's prediction for the present parameters, as a batch of one."""
        self.compute(["background"])
        assert self._prediction is not None
        return self._prediction

    def compute(self, level: list[str] | None = None) -> None:
        """Raises CosmoComputationError for an impossible point, and CosmoSevereError for wrong input."""
        if self.state or (level and self._prediction is not None):
            return
        try:
            with np.errstate(all="ignore"):
                theory = self._current_theory()
                prediction = self._prediction or theory.predict([self.pars[name] for name in theory.varied])
                possible = bool(prediction.possible().all())
                if possible and not (level or self._solver) and str(self.pars.get("output", "")).strip():
                    possible = prediction.classy() is not None
        except (InputError, OSError) as error:
            raise CosmoSevereError(str(error)) from error
        if not possible:
            raise CosmoComputationError(
                prediction.class_failure() or "These parameters describe no possible universe."
            )
        self._prediction, self.state = prediction, not level

    def _classy(self) -> Any:
        try:
            engine = self.prediction.classy(["thermodynamics"])
        except InputError as error:
            raise CosmoSevereError(str(error)) from error
        if engine is None:
            raise CosmoComputationError(self.prediction.class_failure())
        return engine

    def __getattr__(self, name: str) -> Any:
        """classy's other methods and structures, from a CLASS that was given this history."""
        from classy_reio import Class as Exact

        if name.startswith("_") or not hasattr(Exact, name):
            raise AttributeError(f"'Class' object has no attribute {name!r}")
        if callable(getattr(Exact, name)):
            return lambda *arguments, **keywords: getattr(self._classy(), name)(*arguments, **keywords)
        return getattr(self._classy(), name)

    def get_derived_parameter(self, name: str) -> float:
        prediction = self.prediction
        try:
            if name in prediction.theory.derived_names or name in prediction.theory.request.derived:
                return float(prediction.derived(name)[0])
            return class_derived(self._classy(), name)
        except InputError as error:
            raise CosmoSevereError(str(error)) from error

    def get_current_derived_parameters(self, names: list[str]) -> dict[str, float]:
        return {name: self.get_derived_parameter(name) for name in names}

    def lensed_cl(self, lmax: int = -1, nofail: bool = False) -> dict[str, Any]:
        needs = self._needs
        if not (self._solver and needs.all_cl and lmax <= needs.l_max):
            return self._classy().lensed_cl(lmax, nofail)
        ell, spectra = np.arange((needs.l_max if lmax < 0 else lmax) + 1), self.prediction.spectra.cl
        return {name: cl[0, ell] / muK_unit(name, self.T_cmb()) for name, cl in spectra.items()} | {
            "ell": ell
        }

    def T_cmb(self) -> float:
        if self.pars.keys() & {"Omega_g", "omega_g"}:
            return self._classy().T_cmb()
        return float(self.pars.get("T_cmb", T_CMB))

    def tau_reio(self) -> float:
        return self.get_derived_parameter("tau_reio")

    def z_reio(self) -> float:
        return self.get_derived_parameter("z_reio")

    def h(self) -> float:
        return self.get_derived_parameter("h")

    def Q_HII(self, z: ArrayLike) -> Any:
        """The mass-weighted ionized fraction of hydrogen, in the shape of `z`."""
        return self.prediction.history.Q(np.ravel(z))[0].reshape(np.shape(z))[()]
