"""A change of variables that takes the funnel out of a GP's posterior.

The larger the GP's amplitude, the more tightly the data hold its coefficients u. The sampler
therefore moves v, with u = mean + root v for the Gaussian that those data give u at the point's other
parameters. The Jacobian is exact, so the posterior is unchanged however rough that Gaussian is.
"""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.inference.posterior import Posterior
from eor_gp.reionization import gp
from eor_gp.reionization.ionization import grid_interpolator
from eor_gp.reionization.models.uv_curves import UV_PROCESS, Z_PIVOT

from .curve_data import CurveData, curve_data

_LOG10_LENGTHS = np.log10(gp.TABULATED_LENGTHS)  # the Gaussian is that of the nearest


class Conditioned:
    """The posterior in the sampler's variables. They are the run's own if it has no GP, or no data on it."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.box = posterior, posterior.box
        known = posterior.declared
        self.linear = np.array([name in known and known[name].whitened for name in posterior.names])
        self._columns = [
            posterior.names.index(name) for name in UV_PROCESS.coefficient_names if name in posterior.names
        ]
        with threadpool_limits(1), np.errstate(all="ignore"):
            if self._columns and (sets := [*curve_data(posterior)]):
                self._tabulate(sets)
            else:
                self._columns = []
        moved = np.isin(np.arange(len(posterior.names)), self._columns)
        standard = {"start": 0.0, "step": 1.0, "lower": -np.inf, "upper": np.inf}
        self.box = replace(
            self.box, **{key: np.where(moved, x, getattr(self.box, key)) for key, x in standard.items()}
        )

    def _tabulate(self, sets: list[CurveData]) -> None:
        """For each length, the principal axes of the data's precision on u, at unit amplitude."""
        self._z, self._centre, self._slopes = (
            np.hstack([getattr(each, part) for each in sets]) for part in ("z", "centre", "slopes")
        )
        basis = np.eye(gp.MODES)[[name in self.posterior.names for name in UV_PROCESS.coefficient_names]]
        modes = np.array([gp.whitened_process(basis, length[None]) for length in _LOG10_LENGTHS])
        designs = [modes @ (grid_interpolator(each.z) - grid_interpolator(Z_PIVOT)) for each in sets]
        weighted = np.dstack([design @ each.precision for design, each in zip(designs, sets, strict=True)])
        precisions, self._axes = np.linalg.eigh(weighted @ np.dstack(designs).transpose(0, 2, 1))
        self._precisions, self._design = np.maximum(precisions, 0), self._axes.transpose(0, 2, 1) @ weighted

    def _gaussian(self, variables: Array) -> tuple[Array, Array, Array]:
        """Its axes, and its mean and standard deviation along them. They do not depend on v."""
        values = self.posterior.predict(variables)[0].values
        nearest = np.rint((values["gp_log10_length"] - _LOG10_LENGTHS[0]) / np.diff(_LOG10_LENGTHS[:2]))
        nearest = np.clip(nearest, 0, len(_LOG10_LENGTHS) - 1).astype(int)
        mean = gp.double_power_law(
            np.append(self._z, Z_PIVOT), values["uv_a"], values["uv_b"], values["uv_z1"]
        )
        centre = self._centre + (variables - self.posterior.box.start) @ self._slopes
        residuals = centre - values["log10_rho_pivot"][:, None] - mean[:, :-1] + mean[:, -1:]

        amplitude, axes = 10 ** values["gp_log10_amplitude"][:, None], self._axes[nearest]
        variances = 1 / (1 + amplitude**2 * self._precisions[nearest])
        along = variances * amplitude * (self._design[nearest] @ residuals[:, :, None])[:, :, 0]
        return axes, along, np.sqrt(variances)

    def points(self, variables: Array) -> tuple[Array, Array]:
        """The run's parameters for (samples, varied) `variables`, and the log of the Jacobian."""
        if not self._columns:
            return variables, np.zeros(len(variables))
        (axes, mean, sd), points = self._gaussian(variables), variables.copy()
        along = mean + sd * (variables[:, None, self._columns] @ axes)[:, 0]
        points[:, self._columns] = (axes @ along[:, :, None])[:, :, 0]
        return points, np.log(sd).sum(axis=1)

    def variables(self, points: Array) -> Array:
        """The inverse of `points`."""
        if not self._columns:
            return points
        (axes, mean, sd), variables = self._gaussian(points), points.copy()
        along = ((points[:, None, self._columns] @ axes)[:, 0] - mean) / sd
        variables[:, self._columns] = (axes @ along[:, :, None])[:, :, 0]
        return variables

    def __call__(self, variables: Array, impossible: float = -np.inf) -> Array:
        points, jacobian = self.points(variables)
        return self.posterior(points, impossible) + jacobian
