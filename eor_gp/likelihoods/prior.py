"""eor_prior: every prior that is not flat.

A .param file holds flat priors only, so the rest reach MontePython and Cobaya as a likelihood.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from eor_gp.base.arrays import Array, Values, columns
from eor_gp.base.parameters import JointPrior, Parameter
from eor_gp.theory.prediction import Prediction

from .base import Likelihood


class Gaussian(NamedTuple):
    """A Gaussian prior, in its parameter's physical units."""

    mean: float
    sd: float


@dataclass(frozen=True)
class DeclaredPriors:
    """The priors that a run's model, observables and likelihoods put on the parameters that it varies.

    Attributes:
        varied: The names of those parameters.
        gaussians: For each of them that has one.
        joint: The factors that tie some of them to others.
    """

    varied: tuple[str, ...] = ()
    gaussians: Mapping[str, Gaussian] = field(default_factory=dict)
    joint: tuple[JointPrior, ...] = ()

    @classmethod
    def of(
        cls, parameters: Mapping[str, Parameter], joint: Sequence[JointPrior], varied: Collection[str]
    ) -> Self:
        """Pick, from all that is declared, what bears on the `varied` parameters."""
        gaussians = {
            name: Gaussian(parameter.default, parameter.sd)
            for name, parameter in parameters.items()
            if parameter.sd and name in varied
        }
        applied = tuple(prior for prior in joint if any(name in varied for name in prior.names))
        return cls(tuple(varied), gaussians, applied)

    @property
    def not_flat(self) -> list[str]:
        """The varied parameters that a run without eor_prior would sample wrongly."""
        tied = [name for prior in self.joint for name in prior.names if name in self.varied]
        return [*self.gaussians, *tied]


@dataclass(kw_only=True, eq=False)
class Prior(Likelihood):
    """The declared priors of a run, and the user's own Gaussians. It has no constant, and no chi-square.

    Attributes:
        gaussian: [mean, standard deviation] for any parameter that is varied or derived. It replaces a
            declared Gaussian on the same parameter.
        declared: No option: `with_declared` gives it.
    """

    name = "eor_prior"
    gaussian: dict[str, list[float]] = field(default_factory=dict)
    declared: DeclaredPriors = field(default_factory=DeclaredPriors, init=False)

    def __post_init__(self) -> None:
        well_formed = all(len(pair) == 2 and pair[1] > 0 for pair in self.gaussian.values())
        self.require(well_formed, "gaussian", "{name: [mean, sd > 0]}")

    def with_declared(self, declared: DeclaredPriors) -> Self:
        """The prior of one run: these options, and what that run's parts declare."""
        prior = type(self)(gaussian=self.gaussian)
        prior.declared = declared
        return prior

    @cached_property
    def gaussians(self) -> dict[str, Gaussian]:
        """Every Gaussian, the user's and the declared."""
        return {**self.declared.gaussians, **{name: Gaussian(*pair) for name, pair in self.gaussian.items()}}

    @cached_property
    def independent(self) -> dict[str, Gaussian]:
        """The Gaussians that are each on one varied parameter, and so can be drawn from."""
        return {name: prior for name, prior in self.gaussians.items() if name in self.declared.varied}

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        return self._ln_independent(prediction, nuisance) + self.ln_joint(prediction, nuisance)

    def ln_joint(self, prediction: Prediction, nuisance: Values) -> Array:
        """All but the `independent` Gaussians: the joint priors, and Gaussians on derived parameters."""
        total: Array = np.zeros(1)
        for name, prior in self.gaussians.items():
            if name not in self.independent:
                pull = (_value(name, prediction, nuisance) - prior.mean) / prior.sd
                total = total - 0.5 * pull**2
        for joint in self.declared.joint:
            total = total + joint.ln_density(prediction)
        return total

    def _ln_independent(self, prediction: Prediction, nuisance: Values) -> Array:
        values = {**prediction.values, **nuisance}
        values |= {
            name: _value(name, prediction, nuisance) for name in self.gaussian if name in self.independent
        }
        means, sds = self._independent_table
        pulls = (columns(values, tuple(self.independent)) - means) / sds
        return -0.5 * np.einsum("ni,ni->n", pulls, pulls)

    @cached_property
    def _independent_table(self) -> Array:
        """The means and the standard deviations of `independent`: (2, parameters)."""
        return np.array(list(self.independent.values())).reshape(-1, 2).T


def _value(name: str, prediction: Prediction, nuisance: Values) -> Array:
    return nuisance[name] if name in nuisance else prediction.derived(name)
