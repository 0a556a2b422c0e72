"""eor_prior: every prior that is not flat."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from eor_gp.base.arrays import Array, Values, columns
from eor_gp.reionization.models import Model
from eor_gp.theory.pipeline import Prediction
from eor_gp.theory.spectra import Needs

from .base import Likelihood, Nuisance

_SLOPES = ("uv_a", "uv_b")


def implied_gaussians(
    model: Model | None, nuisance: Mapping[str, Nuisance], varied: Collection[str]
) -> dict[str, tuple[float, float]]:
    """The mean and standard deviation of each varied parameter to which its owner gives a Gaussian prior."""
    priors = {
        name: (0.0, 1.0) for name, known in (model.parameters if model else {}).items() if known.unit_normal
    }
    priors |= {name: (known.default, known.sd) for name, known in nuisance.items() if known.sd}
    return {name: prior for name, prior in priors.items() if name in varied}


def with_priors(model: Model | None, nuisance: Mapping[str, Nuisance], varied: Collection[str]) -> list[str]:
    """The varied parameters that a run without eor_prior would sample wrongly."""
    return [*implied_gaussians(model, nuisance, varied), *(name for name in _SLOPES if name in varied)]


@dataclass(kw_only=True, eq=False)
class Prior(Likelihood):
    """Unit normals on GP coefficients, uv_b >= uv_a, nuisance priors, and the user's own Gaussians."""

    name = "eor_prior"
    gaussian: dict[str, list[float]] = field(default_factory=dict)  # name: [mean, standard deviation]

    def __post_init__(self) -> None:
        pairs = self.gaussian.values()
        self.require(
            all(len(pair) == 2 and pair[1] > 0 for pair in pairs), "gaussian", "{name: [mean, sd > 0]}"
        )
        self.adopt(None, {}, ())

    def adopt(self, model: Model | None, nuisance: Mapping[str, Nuisance], varied: Collection[str]) -> None:
        """Take on the priors that this run's model and likelihoods declare. The user's replace them."""
        self.gaussians = implied_gaussians(model, nuisance, varied)
        self.gaussians |= {name: (mean, sd) for name, (mean, sd) in self.gaussian.items()}
        self._means, self._sds = np.array([*self.gaussians.values()]).reshape(-1, 2).T
        self._ordered = any(name in varied for name in _SLOPES)
        self._derived = frozenset(self.gaussian.keys() - {*nuisance})

    @property
    def needs(self) -> Needs:
        return Needs(derived=self._derived)

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        values = {
            **prediction.values,
            **nuisance,
            **{name: prediction.derived(name) for name in self._derived},
        }
        pulls = (columns(values, tuple(self.gaussians)) - self._means) / self._sds
        ln_prior = -0.5 * np.einsum("ni,ni->n", pulls, pulls)
        return np.where(values["uv_b"] >= values["uv_a"], ln_prior, -np.inf) if self._ordered else ln_prior
