"""Models of the 21 cm power spectrum in redshift space, before any effect of the instrument."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.likelihoods.base import Nuisance
from eor_gp.reionization.signal import global_signal
from eor_gp.theory.prediction import Prediction

from .patchy import PatchySignal

SIGNALS = ("patchy", "linear")
BIAS_EXPONENT = 0.198  # as Mukherjee, Dey & Pal (2024) print it


class Signal(Protocol):
    @property
    def nuisance(self) -> Mapping[str, Nuisance]: ...

    def needs(self, k_max: float, z_max: float) -> Needs: ...

    def power(self, prediction: Prediction, nuisance: Values, z: Array, ln_k: Array, mu2: Array) -> Array:
        """P_21 in mK^2 Mpc^3. ln(k Mpc) and mu^2 are the true ones, of shape (samples or 1, z, modes)."""
        ...


@dataclass(frozen=True)
class LinearSignal:
    """Density fluctuations in uniformly ionized gas: Mukherjee, Dey & Pal (2024), Eqs. 10 and 11."""

    bias_exponent: float

    @property
    def nuisance(self) -> Mapping[str, Nuisance]:
        return {
            "beta0_HI": Nuisance(1.0, sd=0.025, label=r"\beta_0"),
            "beta1_HI": Nuisance(1.0, sd=0.025, label=r"\beta_1"),
        }

    def needs(self, k_max: float, z_max: float) -> Needs:
        return Needs(history=True, volume=False, k_max=k_max, z_max=z_max)

    def power(self, prediction: Prediction, nuisance: Values, z: Array, ln_k: Array, mu2: Array) -> Array:
        matter = prediction.spectra.power
        assert matter is not None
        exponent = self.bias_exponent * nuisance["beta1_HI"][:, None]
        bias = nuisance["beta0_HI"][:, None] * (0.904 + 0.135 * (1 + z) ** exponent)
        amplitude = (bias * global_signal(z, prediction.history))[..., None]
        kaiser = 1 + matter.growth_rate(z)[..., None] * mu2
        return (amplitude * kaiser) ** 2 * np.exp(matter.ln_power(ln_k, z))


def choose_signal(name: str, bias_exponent: float, z: Array, k: Array) -> Signal:
    if name == "linear":
        return LinearSignal(bias_exponent)
    if bias_exponent != BIAS_EXPONENT:
        message = "eor_ska.bias_exponent has no effect unless eor_ska.signal is 'linear'."
        raise InputError(message, name="eor_ska.bias_exponent")
    return PatchySignal(z, k)
