"""How long to sample, and with which random numbers."""

from dataclasses import dataclass
from numbers import Integral, Real

from eor_gp.base.errors import InputError

ESS = 2000
MAX_STEPS = 40_000


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """The settings that every sampling command takes.

    Attributes:
        seed: Of the random numbers.
        ess: The effective samples that every parameter must reach. A run that converges has at least 800.
        max_steps: An unconverged run stops once it has evaluated the posterior 256 times as often as this.
    """

    seed: int = 0
    ess: float = ESS
    max_steps: int = MAX_STEPS

    def __post_init__(self) -> None:
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise InputError(f"seed must be a whole number from 0 up, not {self.seed!r}.")
        for name in ("ess", "max_steps"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and float(value) >= 1):
                raise InputError(f"{name} must be a number from 1 up, not {value!r}.")


DEFAULT_SAMPLING = Sampling()
