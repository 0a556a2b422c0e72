"""The pipeline as a Cobaya theory, `eor_class`, and a Cobaya class for each likelihood of the pack."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.log import LoggedError
from cobaya.theories.classy import classy as CobayaClass
from cobaya.theories.cosmo import BoltzmannBase

from eor_gp.base.errors import InputError
from eor_gp.base.parameters import Parameter
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.likelihoods.registry import build_likelihood, find_likelihood
from eor_gp.theory.choice import SHIPPED_PARAMETERS
from eor_gp.theory.prediction import Prediction

from . import classy
from .hosted_surrogate import class_options

_PREDICTION = "eor_prediction"


class eor_class(CobayaClass):
    """Cobaya's `classy`, with `eor_gp.Class` inside, so that stock likelihoods see the history too."""

    speed = 1000

    def initialize(self) -> None:
        BoltzmannBase.initialize(self)
        self.classy_module, self.classy = classy, classy.Class()
        self.derived_extra: list[str] = []
        self.extra_args.setdefault("output", "")

    @classmethod
    def is_installed(cls, **_: Any) -> bool:
        return True

    def get_can_provide_params(self) -> list[str]:
        return [*super().get_can_provide_params(), "delta_z", "z_end", "Q_HI"]

    def get_can_support_params(self) -> list[str]:
        return [*super().get_can_support_params(), *sorted(SHIPPED_PARAMETERS - {"tau_reio", "z_reio"})]

    def must_provide(self, **requirements: Any) -> None:
        requirements.pop(_PREDICTION, None)
        super().must_provide(**requirements)

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        pack = [each for each in provider.model.likelihood.values() if isinstance(each, PackLikelihood)]
        try:
            posterior = Posterior(self._run(provider.model, pack), host=True)
            options = class_options(posterior)
        except InputError as error:
            raise LoggedError(self.log, "%s", error) from None
        self.extra_args.update(posterior.run.settings)
        self.classy = classy.Class(**options)
        for each in pack:
            each.posterior = posterior
        for name, values in posterior.mocks.items():
            self.log.info("%s fits a noiseless mock at %s", name, values)

    def _run(self, model: Any, pack: list["PackLikelihood"]) -> Run:
        """The model as a Run, whose central values are the centres of the reference distributions."""
        prior, table = model.prior, model.parameterization
        spreads = [
            pdf if isinstance(ref, float) else ref for ref, pdf in zip(prior.ref_pdf, prior.pdf, strict=True)
        ]
        fixed = np.array([ref if isinstance(ref, float) else np.nan for ref in prior.ref_pdf])
        centre = np.where(np.isnan(fixed), [spread.mean() for spread in spreads], fixed)
        shifted = centre + np.diag([spread.std() for spread in spreads])
        central, *others = (dict(table.to_input(point)) for point in (centre, *shifted))
        bounds = dict(zip(table.sampled_params(), prior.bounds(), strict=True))

        def described(names: Iterable[str], role: str) -> Iterator[tuple[str, Parameter]]:
            for name in names:
                step = float(np.linalg.norm([other[name] - central[name] for other in others]))
                lower, upper = bounds.get(name, (-np.inf, np.inf))
                parameter = Parameter(float(central[name]), lower=lower, upper=upper, step=step, role=role)
                yield self.translate_param(name), parameter

        for name, count in Counter(each.pack_name for each in pack).items():
            if count > 1:
                raise InputError(
                    f"{name} is listed {count} times. Put its data in one table, and list it once."
                )
        nuisance = dict.fromkeys(name for each in pack for name in each.input_params)
        derived = [(self.translate_param(name), Parameter(role="derived")) for name in self.output_params]
        parameters = dict(
            [*described(self.input_params, "cosmo"), *described(nuisance, "nuisance"), *derived]
        )
        stock: dict[str, Any] = {name: {} for name, each in model.likelihood.items() if each not in pack}
        likelihoods = stock | {each.pack_name: each.options for each in pack}
        return Run(parameters, dict(self.extra_args), likelihoods).anchored(Path.cwd())

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        if super().calculate(state, want_derived, **values) is False:
            return False
        state[_PREDICTION] = self.classy.prediction
        return True

    def get_eor_prediction(self) -> Prediction:
        return self.current_state[_PREDICTION]


class PackLikelihood(Likelihood):
    pack_name: str
    pack_options: tuple[str, ...]
    posterior: Posterior

    def initialize(self) -> None:
        given = {option: getattr(self, option) for option in self.pack_options}
        self.options = {option: value for option, value in given.items() if value is not None}
        kind = find_likelihood(self.pack_name)
        assert kind is not None
        try:
            self._nuisance = [*build_likelihood(kind, self.options).nuisance]
        except InputError as error:
            raise LoggedError(self.log, "%s", error) from None

    def get_requirements(self) -> dict[str, None]:
        return {_PREDICTION: None}

    def get_can_support_params(self) -> list[str]:
        return self._nuisance

    def logp(self, **_: float) -> float:
        # eor_prior reads the other likelihoods' nuisance parameters, so take all from the provider.
        nuisance = self.posterior.nuisance(self.provider.params)
        with np.errstate(all="ignore"):
            value = self.posterior.likelihoods[self.pack_name].loglike(
                self.provider.get_eor_prediction(), nuisance
            )[0]
        return float(value) if np.isfinite(value) else -np.inf

    def check_cache_and_compute(
        self, params_values_dict: Any, dependency_params: Any = None, **options: Any
    ) -> bool:
        """Never from the cache, for the same reason."""
        return super().check_cache_and_compute(
            params_values_dict, dependency_params, **options | {"cached": False}
        )


@cache
def __getattr__(name: str) -> type[PackLikelihood]:
    """`eor_gp.adapters.cobaya.eor_x` is the likelihood eor_x, with its options."""
    if not (kind := find_likelihood(name)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    options = {f.name: None if f.default is MISSING else f.default for f in fields(kind) if f.init}
    identity = {
        "pack_name": name,
        "pack_options": tuple(options),
        "__module__": __name__,
        "__doc__": kind.__doc__,
    }
    return type(name, (PackLikelihood,), options | identity)
