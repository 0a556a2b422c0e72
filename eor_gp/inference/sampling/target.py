"""What the sampler is asked to sample."""

from dataclasses import dataclass

from eor_gp.base.arrays import Mask

from .box import Box, LogDensity


@dataclass(frozen=True, eq=False)
class Target:
    """A density, with what the sampler should know of it.

    Attributes:
        log_density: It is -inf outside the bounds, and NaN at an impossible point, which is counted.
        box: The bounds, and where to start.
        linear: Which parameters are close to Gaussian once the others are given. By default, none.
        on_surrogate: Whether it rests on the surrogate for CLASS. A point then costs a hundred times as
            much, and the density may differ a little when a run is resumed.
    """

    log_density: LogDensity
    box: Box
    linear: Mask | None = None
    on_surrogate: bool = False
