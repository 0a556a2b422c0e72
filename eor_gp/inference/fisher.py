"""Fisher forecasts: the curvature of the posterior when every data set is its noiseless mock."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.likelihoods.base import Mockable
from eor_gp.likelihoods.registry import find_likelihood

from .posterior import Posterior
from .run import Run
from .surrogate.training import needs_surrogate, stepped_surrogate
from .validation import refuse_idle_parameters, require_varied

_NUDGE = 1e-3  # of a standard deviation: small, since a GP's degeneracies are curved
_PASSES = 6
_GROWTH = 100.0  # of an axis in one pass, at most
_MISMATCH = 4.0  # between a step and its standard deviation, past which CLASS's derivatives are taken again


@dataclass(frozen=True, eq=False)
class Fisher:
    posterior: Posterior
    centre: dict[str, float]  # varied, then derived
    covariance: Array

    @property
    def sd(self) -> dict[str, float]:
        return dict(zip(self.centre, np.sqrt(np.diag(self.covariance)).tolist(), strict=True))


def mocked_posterior(run: Run) -> Posterior:
    """The posterior with each data set replaced by its noiseless mock at the central values."""
    kinds = {name: find_likelihood(name) for name in run.likelihoods}
    likelihoods = {
        name: kind.centred(options) if (kind := kinds[name]) and issubclass(kind, Mockable) else options
        for name, options in run.likelihoods.items()
    }
    posterior = Posterior(replace(run, likelihoods=likelihoods))
    for name, likelihood in posterior.likelihoods.items():
        if isinstance(likelihood, Mockable) and name not in posterior.mocks:
            posterior = posterior.with_mock(name)
    return posterior


def _curvature(posterior: Posterior, axes: Array) -> Array:
    """Along the rows of `axes`. A flat prior counts as the Gaussian of the same variance."""
    box, size = posterior.box, len(axes)
    first, second = np.triu_indices(size)
    signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])[..., None, None]
    points = box.start + _NUDGE * (signs[:, 0] * axes[first] + signs[:, 1] * axes[second])
    values = np.sum([*posterior.evaluate(points.reshape(-1, size)).values()], axis=0).reshape(4, -1)
    curvature = np.empty((size, size))
    curvature[first, second] = curvature[second, first] = [-1, 1, 1, -1] @ values / (2 * _NUDGE) ** 2
    return curvature + (axes * 12 / (box.upper - box.lower) ** 2) @ axes.T


def _unit_axes(posterior: Posterior) -> Array:
    """Rows that are independent steps of one standard deviation."""
    axes = np.diag(posterior.box.step)
    for done in range(_PASSES):
        if not np.isfinite(curvature := _curvature(posterior, axes)).all():
            if not done:
                raise InputError("The central values lie on the edge of what is possible. Move them inside.")
            break
        curvatures, turn = np.linalg.eigh(curvature)
        axes = (turn / np.sqrt(np.maximum(np.abs(curvatures), _GROWTH**-2))).T @ axes
        if done and 0.5 < curvatures[0] <= curvatures[-1] < 2:
            return axes
    name = posterior.names[np.argmax(np.abs(axes[0]) / posterior.box.step)]
    raise InputError(f"Nothing constrains {name!r}. Give it bounds or a prior, or fix it.", name=name)


def fisher_forecast(run: Run, parallel: Parallel = SERIAL) -> Fisher:
    """CLASS's derivatives are central differences, one step each way."""
    posterior = mocked_posterior(run)
    with run.located(), threadpool_limits(1), np.errstate(all="ignore"):
        require_varied(posterior)
        refuse_idle_parameters(posterior)
        for _ in range(2):
            if uses_class := needs_surrogate(posterior):
                posterior = posterior.with_solver(stepped_surrogate(posterior, posterior.box.start, parallel))
            axes, box = _unit_axes(posterior), posterior.box
            sd = np.linalg.norm(axes, axis=0)
            wrong = np.abs(np.log(sd / box.step)) > np.log(_MISMATCH)
            if not (uses_class and wrong.any()):
                break
            posterior = posterior.with_box(replace(box, step=np.where(wrong, sd, box.step)))
        values = posterior.evaluate(box.start + _NUDGE * np.vstack([0 * sd, axes, -axes]), run.derived)
    slopes = [np.subtract(*values[name][1:].reshape(2, -1)) / (2 * _NUDGE) for name in run.derived]
    axes = np.column_stack([axes, *slopes])
    centre = [*box.start.tolist(), *(float(values[name][0]) for name in run.derived)]
    return Fisher(posterior, dict(zip((*posterior.names, *run.derived), centre, strict=True)), axes.T @ axes)
