"""The Bayesian evidence, from the sampler's importance weights, and again by bridge sampling."""

from dataclasses import dataclass

import numpy as np

from eor_gp.inference.evidence import bridged_ln_integral, ln_evidence
from eor_gp.inference.fit import Fit
from eor_gp.inference.resampling import more_draws

_DRAWS = 20_000  # for a fit that has no integral of its own


@dataclass(frozen=True)
class Evidence:
    """The mean over the prior of exp(-chi^2 / 2), so only runs on the same data can be compared."""

    ln_z: float  # by importance sampling
    error: float
    bridge: float  # ln Z by bridge sampling
    bridge_error: float

    @property
    def consistent(self) -> bool:
        return abs(self.ln_z - self.bridge) < max(0.1, 3 * float(np.hypot(self.error, self.bridge_error)))

    def over(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.ln_z - other.ln_z,
            float(np.hypot(self.error, other.error)),
            self.bridge - other.bridge,
            float(np.hypot(self.bridge_error, other.bridge_error)),
        )


def evidence(fit: Fit, seed: int = 0) -> Evidence:
    """Both estimates of a fit's ln Z. Raises InputError if its prior cannot be normalised."""
    weighted = fit if fit.ln_integral else more_draws(fit, _DRAWS, seed)
    ln_z = ln_evidence(weighted, seed)
    assert weighted.ln_integral
    ln_volume = weighted.ln_integral.value - ln_z.value
    bridged = bridged_ln_integral(fit, seed)
    return Evidence(ln_z.value, ln_z.error, bridged.value - ln_volume, bridged.error)
