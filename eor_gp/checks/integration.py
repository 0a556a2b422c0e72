"""Two estimates of a fit's evidence, each from its samples."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.evidence import bridged_ln_integral
from eor_gp.inference.fit import Fit
from eor_gp.inference.priors import RunPrior

_NEGLIGIBLE = 0.1  # a difference in ln Z
_SIGNIFICANT = 3  # standard errors


@dataclass(frozen=True)
class Evidence:
    """ln Z, the log of the mean likelihood over the prior. Only runs on the same data can be compared.

    Attributes:
        ln_z: From the sampler's importance weights or, for a fit without those, from a bridge of its own.
        error: Its standard error.
        bridge: From new draws, by bridge sampling.
        bridge_error: Its standard error.
    """

    ln_z: float
    error: float
    bridge: float
    bridge_error: float

    @property
    def consistent(self) -> bool:
        """Whether the two estimates agree."""
        allowed = max(_NEGLIGIBLE, _SIGNIFICANT * hypot(self.error, self.bridge_error))
        return abs(self.ln_z - self.bridge) < allowed

    def over(self, other: "Evidence") -> "Evidence":
        """This evidence divided by an independent one."""
        return Evidence(
            ln_z=self.ln_z - other.ln_z,
            error=hypot(self.error, other.error),
            bridge=self.bridge - other.bridge,
            bridge_error=hypot(self.bridge_error, other.bridge_error),
        )


@batch_arithmetic()
def evidence(fit: Fit, seed: int = 0) -> Evidence:
    """Both estimates, for the fit's normalised prior.

    Raises:
        InputError: If that prior cannot be normalised.
    """
    with fit.posterior.run.located():
        ln_volume = RunPrior(fit.posterior).ln_volume(np.random.default_rng(seed))
    weighted = fit.ln_integral or bridged_ln_integral(fit, seed + 1)
    bridged = bridged_ln_integral(fit, seed)
    return Evidence(
        ln_z=float(weighted.value - ln_volume),
        error=float(weighted.error),
        bridge=float(bridged.value - ln_volume),
        bridge_error=float(bridged.error),
    )
