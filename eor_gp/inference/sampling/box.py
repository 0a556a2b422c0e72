"""The bounds of a run's parameters, and the distribution that its walkers start from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.parameters import Parameter

LogDensity = Callable[[Array], Array]  # from (samples, parameters) to (samples,)

_NEAREST_TO_BOUND = 1e-12  # of the range. A point on a bound has no finite probit.


@dataclass(frozen=True, eq=False)
class Box:
    """Flat priors, and a normal distribution of starting points inside them.

    Attributes:
        start: Its mean: (parameters,), like the others.
        step: Its standard deviations.
        lower: The lower bounds, -inf where there is none.
        upper: The upper bounds.

    Example:
        >>> box = Box.of({"x": Parameter(0.5, lower=0.0, upper=1.0, step=0.1)})
        >>> box.contains(np.array([[0.2], [1.2]]))
        array([ True, False])
    """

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

    @property
    def bounded(self) -> Mask:
        """Which parameters have two bounds."""
        return np.isfinite(self.upper - self.lower)

    def with_columns(self, columns: Mask | list[int], **changes: ArrayLike) -> Self:
        """The same box, with new values of `start`, `step`, `lower` or `upper` for some parameters."""
        changed = {field: getattr(self, field).copy() for field in changes}
        for field, values in changes.items():
            changed[field][columns] = values
        return replace(self, **changed)

    def widened(self) -> Self:
        """The same box, with a starting distribution that is flat between two bounds, and else ten times as wide."""
        return replace(self, step=np.where(self.bounded, 100 * (self.upper - self.lower), 10 * self.step))

    def contains(self, points: Array) -> Mask:
        """Which of (samples, parameters) `points` lie within the bounds."""
        return np.all((points >= self.lower) & (points <= self.upper), axis=-1)

    def free(self, points: Array) -> Array:
        """(..., parameters) `points`, with each parameter that has two bounds as the probit of its place."""
        bounded = self.bounded
        place = (points[..., bounded] - self.lower[bounded]) / (self.upper - self.lower)[bounded]
        free = points.copy()
        free[..., bounded] = scipy.special.ndtri(np.clip(place, _NEAREST_TO_BOUND, 1 - _NEAREST_TO_BOUND))
        return free

    def physical(self, free: Array) -> Array:
        """The inverse of `free`."""
        bounded = self.bounded
        widths = (self.upper - self.lower)[bounded]
        points = free.copy()
        points[..., bounded] = self.lower[bounded] + widths * scipy.special.ndtr(free[..., bounded])
        return points

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(count, parameters) starting points."""
        below_lower = scipy.special.ndtr((self.lower - self.start) / self.step)
        below_upper = scipy.special.ndtr((self.upper - self.start) / self.step)
        levels = rng.uniform(below_lower, below_upper, (count, len(self.start)))
        return self.start + self.step * scipy.special.ndtri(levels)

    def ln_start(self, points: Array) -> Array:
        """The log density of `draw` at points within the bounds, up to a constant."""
        return -0.5 * np.sum(((points - self.start) / self.step) ** 2, axis=-1)
