"""The errors of a fraction that lies near 0 or 1.

An edge squeezes the error that faces it. x_HI = 0.016 +0.025 -0.008 means a factor of 2 downwards, and does not
put x_HI = 0 a mere 2 sigma away. On that side, a model that lies d from the value has the pull

    ln(1 - k d) / ln(1 - k e)

where e is the error. This is the logarithmic form of Barlow (2004, arXiv:physics/0406120). Whatever the bend k,
the pull is 0 at the value and 1 at the end of the interval. With E the longer error, and D the distance to the edge,

    k = min((1 - D / REACH) (1 / e - 1 / E), 1 / D),  or 0 if a factor is negative.

1 / e - 1 / E is the bend that would make both errors equal. The first factor fades it out towards the middle, where
no edge is to blame for unequal errors. At k = 1 / D the side is a Gaussian in ln x_HI, or in ln Q. At k = 0 it is a
plain Gaussian, as the side away from the edge always is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eor_gp.base.arrays import Array
from eor_gp.datasets.measurements import Measurements

REACH = 0.25  # a row that is further from both edges is a plain split Gaussian

# Ionized regions keep about this share of their gas neutral, and recombination leaves about this share ionized.
# Measurements include both, and a model's Q neither.
RESIDUAL = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Edges:
    """How the edges at Q = 0 and 1 change the rows of a table.

    Attributes:
        centre: Where each row's pull is zero: (rows,).
        lowest: A model below this counts as lying here: (rows,). A row that is nearer still to the edge has its
            own centre here, so a measurement of residual gas only limits the model.
        highest: Likewise, from above.
        bent_rows: The indices of the rows that have a bend: (bent,).
        bend: k of each, which is negative for the edge at Q = 0: (bent,).
        scale: What takes ln(1 - k d) back to the unit of Q, so that the error's end stays put: (bent,).
    """

    centre: Array
    lowest: Array
    highest: Array
    bent_rows: NDArray[np.intp]
    bend: Array
    scale: Array

    @classmethod
    def of(cls, data: Measurements, reach: float = REACH) -> Self:
        """For the rows of `data` that lie within `reach` of an edge."""
        centre = data.centre
        faces_one = centre > 0.5
        distance = np.where(faces_one, 1 - centre, centre)
        is_near = (distance >= 0) & (distance < reach)
        facing_error = np.where(faces_one, data.err_hi, data.err_lo)
        other_error = np.where(faces_one, data.err_lo, data.err_hi)

        # A limit is never squeezed, since its errors hold NaN.
        is_squeezed = (facing_error > 0) & (facing_error < other_error)
        rows = np.flatnonzero(is_near & is_squeezed & (distance > 0))
        equalising_bend = 1 / facing_error[rows] - 1 / other_error[rows]
        nearness = 1 - distance[rows] / reach
        bend = np.minimum(nearness * equalising_bend, 1 / distance[rows])
        scale = facing_error[rows] / np.log1p(-bend * facing_error[rows])
        towards_edge = np.where(faces_one[rows], 1.0, -1.0)
        return cls(
            centre=centre,
            lowest=np.where(is_near & ~faces_one, np.minimum(centre, RESIDUAL), -np.inf),
            highest=np.where(is_near & faces_one, np.maximum(centre, 1 - RESIDUAL), np.inf),
            bent_rows=rows,
            bend=towards_edge * bend,
            scale=towards_edge * scale,
        )

    def residuals(self, model: Array) -> Array:
        """The model minus each row's centre, stretched so that plain Gaussians apply: (samples, rows)."""
        residuals = np.minimum(np.maximum(model, self.lowest), self.highest) - self.centre
        if len(self.bent_rows):
            plain = residuals[:, self.bent_rows]
            bent = self.bend * plain  # k d, which is positive on the side of the edge
            residuals[:, self.bent_rows] = np.where(bent > 0, self.scale * np.log1p(-bent), plain)
        return residuals
