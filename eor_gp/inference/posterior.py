"""A run made ready: its likelihoods with their data or mocks, its theory, and the checks on the set-up."""

import re
from collections.abc import Mapping
from fnmatch import fnmatch
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError, require_within, suggest
from eor_gp.likelihoods.base import Likelihood, Mockable
from eor_gp.likelihoods.prior import Prior, with_priors
from eor_gp.likelihoods.registry import PREFIX, build_likelihood, find_likelihood, shipped_likelihoods
from eor_gp.theory.choice import MODEL_PARAMETERS, choose_model
from eor_gp.theory.exact import OF_MATTER_POWER, class_derived
from eor_gp.theory.names import COSMOLOGICAL, REWRITTEN, require_plausible
from eor_gp.theory.pipeline import Prediction, Theory
from eor_gp.theory.spectra import Needs
from eor_gp.theory.surrogate.runs import ParallelClass

from .run import Run
from .sampling.box import Box

BATCH = 256  # samples evaluated together, few enough to stay in the processor's cache
_OF_THEORY = MODEL_PARAMETERS | set(COSMOLOGICAL)


class Posterior:
    """ln posterior of batches of points, whose columns are the run's varied parameters.

    With `host`, the run belongs to another sampler, which sees to the likelihoods and nuisance
    parameters that are not the pack's. A wrong set-up raises InputError here, before any sampling.
    """

    def __init__(self, run: Run, *, host: bool = False) -> None:
        self.run, self.names = run, tuple(parameter.name for parameter in run.varied)
        self.box = Box(
            *(np.array([getattr(p, key) for p in run.varied]) for key in ("start", "step", "lower", "upper"))
        )
        self.rejected = 0
        with run.located(), np.errstate(all="ignore"):
            self.likelihoods = _likelihoods(run, host)
            self.declared = {
                n: known for each in self.likelihoods.values() for n, known in each.nuisance.items()
            }
            self._check_roles(host)

            cosmo = [name for name in self.names if name in run.starts("cosmo")]
            fixed = {
                name: value
                for name, value in {**run.settings, **run.starts("cosmo")}.items()
                if name not in cosmo
            }
            self._adopt_priors(fixed, cosmo)
            derived = Needs(derived=frozenset(p.name for p in run.parameters if p.role == "derived"))
            self.needs = reduce(or_, (each.needs for each in self.likelihoods.values()), derived)
            self.theory = Theory(fixed, cosmo, self.needs)
            self._columns = [self.names.index(name) for name in cosmo]
            self._central = {name: known.default for name, known in self.declared.items()} | run.starts(
                "nuisance"
            )
            self._check_domains()
            self._check_priors()

            self.mocks: dict[str, dict[str, float]] = {}  # the parameter values behind each mock
            self._fiducials: dict[str, Prediction] = {}
            self._check_start()
            for name, likelihood in self.likelihoods.items():
                if isinstance(likelihood, Mockable) and likelihood.is_mock:
                    self.make_mock(name)
                elif isinstance(likelihood, Mockable) and likelihood.fiducial:
                    raise InputError(
                        f"{name} fits no mock, so its fiducial has no effect.", name=f"{name}.fiducial"
                    )

    @property
    def whitened(self) -> set[str]:
        """A GP's whitened coefficients, which no reader wants to see."""
        model = self.theory.model
        return {name for name, known in (model.parameters if model else {}).items() if known.unit_normal}

    def _check_roles(self, host: bool) -> None:
        for p in self.run.parameters:
            if p.role == "nuisance" and p.name in _OF_THEORY:
                problem = "belongs to the model, so its role must be 'cosmo', not 'nuisance'."
            elif p.role == "cosmo" and p.name in _OF_THEORY and p.name in self.run.settings:
                problem = "is both a parameter and in cosmo_arguments. Keep one."
            elif p.role == "cosmo" and self.run.source and re.fullmatch(REWRITTEN, p.name):
                problem = (
                    "is a parameter that MontePython turns into others in a way that eor-gp does not follow. "
                    "Vary CLASS's own parameters, and fix any in data.cosmo_arguments."
                )
            elif p.role == "cosmo" and p.name in self.declared:
                problem = "belongs to a likelihood, so its role must be 'nuisance', not 'cosmo'."
            elif not host and p.role == "nuisance" and p.name not in self.declared:
                hint = suggest(p.name, self.declared) if self.declared else ""
                problem = f"is used by no likelihood of this run. {hint}"
            elif not host and p.role == "derived_lkl":
                problem = "is derived by a likelihood that needs MontePython."
            else:
                continue
            raise InputError(f"{p.name!r} {problem}".strip(), name=p.name)

    def _adopt_priors(self, fixed: Mapping[str, Any], cosmo: list[str]) -> None:
        model = choose_model(fixed, [*fixed, *cosmo])
        if isinstance(prior := self.likelihoods.get(Prior.name), Prior):
            prior.adopt(model, self.declared, self.names)
        elif lacking := with_priors(model, self.declared, self.names):
            message = f"{lacking[0]!r} has a prior that is not flat. Add 'eor_prior' to the likelihoods."
            raise InputError(message, name="data.experiments")

    def _check_priors(self) -> None:
        """A Gaussian prior does not make a parameter vary, and takes no scale."""
        held, key = {*self.theory.parameters, *self._central, *self.theory.fixed}, f"{Prior.name}.gaussian"
        if not {*self.theory.varied} - MODEL_PARAMETERS:
            held |= {*COSMOLOGICAL}
        elif self.likelihoods.get(Prior.name):  # such as H0 where h is fixed
            fixed = {
                n for n, value in self.predict(self.box.start)[0].cosmology.items() if np.isscalar(value)
            }
            held |= fixed | ({"h", "H0"} if fixed & {"h", "H0"} else set())
        bounds = {p.name: (p.lower, p.upper) for p in self.run.varied}
        for name, (mean, sd) in self.run.likelihoods.get(Prior.name, {}).get("gaussian", {}).items():
            if name in held and name not in self.names:
                message = f"{name!r} has a Gaussian prior but does not vary. Declare it with a step above 0."
                raise InputError(message, name=key)
            lower, upper = bounds.get(name, (-np.inf, np.inf))
            try:
                require_within(repr(name), mean, lower - 5 * sd, upper + 5 * sd)
                require_plausible({name: mean}, {})
            except InputError as error:
                raise InputError(
                    f"The mean of {error} It is in physical units, with no scale.", name=key
                ) from None

    def _check_domains(self) -> None:
        require_plausible(self.run.starts("cosmo"), self.theory.parameters)
        known = self.theory.parameters
        for p in self.run.parameters:
            if p.name in known and p.role == "cosmo":
                for bound in (p.lower, p.upper):
                    if p.step and np.isfinite(bound):
                        require_plausible({p.name: bound}, known)

    def _check_start(self) -> None:
        """Let CLASS, if it is in the loop, object to a name now."""
        prediction = self.predict(self.box.start)[0]
        if not np.isfinite(prediction.background.ln_hubble).all():
            raise InputError(
                f"The cosmology at the starting values is impossible. {self.theory.exact.failure}"
            )
        for name in sorted(self.theory.needs.derived - OF_MATTER_POWER):
            if engine := prediction.classy(["thermodynamics"]):
                class_derived(engine, name, self.theory.own_derived)

    def make_mock(self, name: str, rng: np.random.Generator | None = None) -> None:
        """Make a likelihood fit its own prediction, from exact CLASS, at its fiducial values."""
        likelihood = self.likelihoods[name]
        assert isinstance(likelihood, Mockable)
        central = self.run.starts("cosmo") | self._central
        known = {*central, *self.theory.parameters}
        for wrong in likelihood.fiducial.keys() - known:
            message = (
                f"{name}.fiducial names {wrong!r}, which this run does not have. {suggest(wrong, known)}"
            )
            raise InputError(message, name=f"{name}.fiducial")
        self.mocks[name] = values = central | likelihood.fiducial
        cosmo = {key: value for key, value in values.items() if key not in self._central}
        if repr(cosmo) not in self._fiducials:
            theory = Theory({**self.run.settings, **cosmo}, (), self.needs)
            theory.solver = ParallelClass(theory.needs)
            self._fiducials[repr(cosmo)] = theory.predict()
        if not (prediction := self._fiducials[repr(cosmo)]).possible().all():
            raise InputError(
                f"No mock can be made for {name}: its fiducial values are impossible.", name=name
            )
        likelihood.simulate(prediction, {key: np.array([values[key]]) for key in self._central}, rng)

    def nuisance(self, values: Mapping[str, ArrayLike]) -> Values:
        """Every nuisance parameter: from `values` if it is there, and otherwise its central value."""
        return {name: np.atleast_1d(values.get(name, central)) for name, central in self._central.items()}

    def predict(self, points: ArrayLike) -> tuple[Prediction, Values]:
        """The prediction and the nuisance parameters for (samples, varied) `points`."""
        points = np.array(points, dtype=float, ndmin=2)
        varied = {name: points[:, self.names.index(name)] for name in self._central if name in self.names}
        return self.theory.predict(points[:, self._columns]), self.nuisance(varied)

    def evaluate(self, points: ArrayLike, derived: tuple[str, ...] = ()) -> dict[str, Array]:
        """ln L of each likelihood, and each of the `derived` parameters, at every point."""
        points = np.array(points, dtype=float, ndmin=2)
        results: dict[str, Array] = {name: np.empty(len(points)) for name in (*self.likelihoods, *derived)}
        with np.errstate(all="ignore"):
            for first in range(0, len(points), BATCH):
                rows = slice(first, first + BATCH)
                prediction, nuisance = self.predict(points[rows])
                for name, likelihood in self.likelihoods.items():
                    results[name][rows] = likelihood.loglike(prediction, nuisance)
                for name in derived:
                    results[name][rows] = prediction.derived(name)
        return results

    def __call__(self, points: ArrayLike, impossible: float = -np.inf) -> Array:
        """-inf outside the bounds. An impossible point is counted in `rejected`, and gets `impossible`."""
        points = np.array(points, dtype=float, ndmin=2)
        inside = np.all((points >= self.box.lower) & (points <= self.box.upper), axis=1)
        total = np.full(len(points), -np.inf)
        total[inside] = sum(self.evaluate(points[inside]).values())
        possible = total < np.inf
        self.rejected += len(total) - int(np.count_nonzero(possible))
        return np.where(possible, total, impossible)


def _likelihoods(run: Run, host: bool) -> dict[str, Likelihood]:
    built = {}
    for name, options in run.likelihoods.items():
        if kind := find_likelihood(name):
            built[name] = build_likelihood(kind, options)
        elif name.lower().startswith(PREFIX[:3]) and not host:
            raise InputError(
                f"There is no likelihood {name!r}. {suggest(name, shipped_likelihoods())}", name=name
            )
        elif not host:
            message = f"{name!r} is not a likelihood of eor-gp, so this run needs MontePython."
            raise InputError(f"{message} See `eor-gp montepython-setup --help`.", name=name)
    for name, likelihood in built.items():
        for pattern, reason in likelihood.conflicts.items():
            for other in run.likelihoods:
                if fnmatch(other, pattern):
                    raise InputError(f"{name} cannot be run with {other}: {reason}.", name=name)
    return built
