"""The bounds of a run's parameters, and the distribution that its walkers start from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from eor_gp.base.arrays import Array
from eor_gp.base.parameters import Parameter

LogDensity = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Box:
    """Flat priors, and a starting distribution. Parameters bounded on both sides are sampled as probits."""

    start: Array
    step: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, varied: Mapping[str, Parameter]) -> Self:
        """The box of a run's varied parameters."""
        parameters = varied.values()
        return cls(
            start=np.array([each.default for each in parameters], dtype=float),
            step=np.array([each.step for each in parameters], dtype=float),
            lower=np.array([each.lower for each in parameters], dtype=float),
            upper=np.array([each.upper for each in parameters], dtype=float),
        )

    def physical(self, free: Array) -> tuple[Array, Array]:
        """The points that `free` stands for, and the log of the map's Jacobian."""
        bounded, points = np.isfinite(self.upper - self.lower), free.copy()
        points[..., bounded] = self.lower[bounded] + (self.upper - self.lower)[bounded] * scipy.special.ndtr(
            free[..., bounded]
        )
        return points, -0.5 * np.sum(free[..., bounded] ** 2, axis=-1)

    def free(self, points: Array) -> Array:
        bounded, free = np.isfinite(self.upper - self.lower), points.copy()
        share = (points[..., bounded] - self.lower[bounded]) / (self.upper - self.lower)[bounded]
        free[..., bounded] = scipy.special.ndtri(np.clip(share, 1e-12, 1 - 1e-12))
        return free

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """From the normal distribution of `start` and `step`, inside the bounds."""
        low, high = (
            scipy.special.ndtr((bound - self.start) / self.step) for bound in (self.lower, self.upper)
        )
        return self.start + self.step * scipy.special.ndtri(rng.uniform(low, high, (count, len(self.start))))

    def ln_start(self, points: Array) -> Array:
        return -0.5 * np.sum(((points - self.start) / self.step) ** 2, axis=-1)
