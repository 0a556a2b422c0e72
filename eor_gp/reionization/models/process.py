"""A Gaussian process in redshift as part of a model: its parameters, and its curve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eor_gp.base.arrays import Array, Values, columns
from eor_gp.base.parameters import Interest, Parameter
from eor_gp.reionization import gp

LOG10_LENGTH = Parameter(
    0.5,
    lower=0.0,
    upper=1.0,
    step=0.3,
    domain=(np.log10(gp.LENGTHS[0]), np.log10(gp.LENGTHS[1])),
    label=r"\log_{10} l",
    interest=Interest.LOW,
)
LOG10_AMPLITUDE = Parameter(
    -1.4, lower=-2.0, upper=float(np.log10(0.5)), step=0.4, label=r"\log_{10}\sigma_f", interest=Interest.LOW
)
_COEFFICIENT = Parameter(0.0, step=1.0, sd=1.0, interest=Interest.NONE, whitened=True)


@dataclass(frozen=True)
class Process:
    """A zero-mean GP, written as unit normal coefficients of its kernel's modes.

    Attributes:
        prefix: Begins the names of its parameters: `<prefix>_log10_length`, `<prefix>_log10_amplitude`,
            and the coefficients `<prefix>_u1`, `<prefix>_u2`, ...
        kernel: Its kernel.
        modes: The number of coefficients, if long lengths allow fewer than the kernel has.
        log10_length: The description of the kernel's length in redshift.
        log10_amplitude: The description of its standard deviation, in dex.
    """

    prefix: str
    kernel: gp.GPKernel = gp.RBF
    modes: int | None = None
    log10_length: Parameter = LOG10_LENGTH
    log10_amplitude: Parameter = LOG10_AMPLITUDE

    @property
    def length_name(self) -> str:
        """The name of the parameter that is log10 of the kernel's length."""
        return f"{self.prefix}_log10_length"

    @property
    def amplitude_name(self) -> str:
        """The name of the parameter that is log10 of the kernel's standard deviation."""
        return f"{self.prefix}_log10_amplitude"

    @cached_property
    def coefficient_names(self) -> tuple[str, ...]:
        """The names of the modes' coefficients, from the smoothest mode on."""
        count = self.modes or self.kernel.modes
        return tuple(f"{self.prefix}_u{mode}" for mode in range(1, count + 1))

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The length, the amplitude and the coefficients, by name."""
        coefficients = {
            name: replace(_COEFFICIENT, label=f"u_{{{mode}}}")
            for mode, name in enumerate(self.coefficient_names, start=1)
        }
        return {
            self.length_name: self.log10_length,
            self.amplitude_name: self.log10_amplitude,
            **coefficients,
        }

    def curve(self, values: Values) -> Array:
        """The process in dex: (samples, Z_GRID)."""
        amplitude = 10 ** values[self.amplitude_name][:, None]
        coefficients = columns(values, self.coefficient_names) * amplitude
        return self.kernel.process(coefficients, values[self.length_name])


@dataclass(frozen=True, kw_only=True)
class UVCurve:
    """How a GP enters a model's galaxies: log10 rho_UV(z) = mean(z) + process(z) - process(z_anchor).

    Attributes:
        process: The GP.
        z_anchor: The redshift at which the curve is its mean.
        mean: Takes redshifts (z,) and the model's parameters, and returns (samples, z) or (1, z).
        mean_names: The parameters that `mean` reads.
    """

    process: Process
    z_anchor: float
    mean: Callable[[Array, Values], Array]
    mean_names: tuple[str, ...]
