"""Densities whose true distributions are known, for the sampler's tests and its benchmark."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from eor_gp.inference.sampling.box import Box
from eor_gp.inference.sampling.target import Target

LEVELS = (0.005, 0.025, 0.16, 0.5, 0.84, 0.975, 0.995)


def box(start, step, lower=-np.inf, upper=np.inf):
    return Box(*(np.array(side, float) for side in np.broadcast_arrays(start, step, lower, upper)))


@dataclass(frozen=True)
class Known:
    """A normalised density, and functions of its points that are uniform from 0 to 1 under it."""

    ln_density: Callable
    uniforms: Callable
    box: Box
    matrix: np.ndarray | None = None  # the sampler sees points @ matrix

    @property
    def target(self):
        return Target.of(self.seen_density, self.box)

    def seen_density(self, seen):
        ln_volume = 0.0 if self.matrix is None else np.linalg.slogdet(self.matrix)[1]
        return self.ln_density(self.plain(seen)) - ln_volume

    def plain(self, seen):
        return seen if self.matrix is None else seen @ np.linalg.inv(self.matrix)

    def rotated(self, seed):
        """The same in random axes, whose units range over six decades. It has no bounds."""
        rng = np.random.default_rng([7, seed])
        size = len(self.box.start)
        matrix = np.linalg.qr(rng.normal(size=(size, size)))[0] * 10 ** rng.uniform(-3, 3, size)
        seen = box(self.box.start @ matrix, np.sqrt(self.box.step**2 @ matrix**2))
        return replace(self, box=seen, matrix=matrix)

    def worst_error(self, samples):
        """The largest error of the weight below any of LEVELS, in the standard errors of `samples.ess` draws."""
        uniforms = np.column_stack(self.uniforms(self.plain(samples.values)))
        levels = np.array(LEVELS)[:, None]
        found = np.array([np.average(uniforms < level, axis=0, weights=samples.weights) for level in LEVELS])
        return np.max(np.abs(found - levels) / np.sqrt(levels * (1 - levels) / min(samples.ess, 2000)))


def of_normals(to_normals, ln_jacobian, limits):
    """The density under which `to_normals` of a point is unit normal."""

    def ln_density(x):
        normals = to_normals(x)
        return ln_jacobian(x) - 0.5 * np.sum(normals**2 + np.log(2 * np.pi), axis=1)

    return Known(ln_density, lambda x: special.ndtr(to_normals(x)).T, limits)


def ridge(dimensions, width, curve=np.square, pairs=1):
    """Each of the first `pairs` odd coordinates follows `curve` of the one before."""
    odd = np.arange(1, 2 * pairs, 2)

    def to_normals(x):
        normals = x.copy()
        normals[:, odd] = (x[:, odd] - curve(x[:, odd - 1])) / width
        return normals

    return of_normals(to_normals, lambda x: -pairs * np.log(width), box(np.zeros(dimensions), 0.3))


def funnel(dimensions=10):
    """Neal's: v has a standard deviation of 3, and the others a variance of exp(v)."""
    return of_normals(
        lambda x: np.column_stack([x[:, 0] / 3, x[:, 1:] * np.exp(-x[:, :1] / 2)]),
        lambda x: -np.log(3) - (dimensions - 1) * x[:, 0] / 2,
        box(np.zeros(dimensions), 1.0),
    )


def rosenbrock():
    """Four coordinates, each of which follows a parabola in the one before."""
    return of_normals(
        lambda x: np.column_stack([x[:, 0], (x[:, 1:] - 0.4 * x[:, :-1] ** 2) / 0.1]),
        lambda x: -3 * np.log(0.1),
        box(np.zeros(4), 0.3),
    )


def student(dimensions, freedom):
    """Student's t in several dimensions."""
    distribution = stats.multivariate_t(np.zeros(dimensions), df=freedom)

    def uniforms(x):
        return [*stats.t.cdf(x.T, freedom), stats.f.cdf(np.mean(x**2, axis=1), dimensions, freedom)]

    return Known(lambda x: np.atleast_1d(distribution.logpdf(x)), uniforms, box(np.zeros(dimensions), 1.0))


def ring(width=0.02):
    """A circle of radius 1, with the start on it."""

    def ln_density(x):
        radius = np.hypot(*x.T)
        return stats.norm.logpdf(radius, 1, width) - np.log(2 * np.pi * radius)

    def uniforms(x):
        return stats.norm.cdf(np.hypot(*x.T), 1, width), np.arctan2(*x.T) / (2 * np.pi) + 0.5

    return Known(ln_density, uniforms, box([1.0, 0.0], 0.1))


def two_modes(dimensions, widths, start, step, distance=6.0, share=0.7):
    """Gaussians at -distance/2 and +distance/2 in the first coordinate, in a flat prior from -5 to 5."""
    centres = np.outer([-0.5, 0.5], distance * np.eye(dimensions)[0])
    shares = (share, 1 - share)

    def ln_density(x):
        parts = [
            np.log(weight)
            - np.sum(0.5 * ((x - centre) / width) ** 2 + np.log(np.sqrt(2 * np.pi) * width), axis=1)
            for weight, centre, width in zip(shares, centres, widths, strict=True)
        ]
        return np.logaddexp(*parts)

    def uniforms(x):
        parts = zip(shares, centres, widths, strict=True)
        return sum(weight * special.ndtr((x - centre) / width) for weight, centre, width in parts).T

    return Known(ln_density, uniforms, box(start * np.eye(dimensions)[0], step, -5.0, 5.0))


def simplex(dimensions=8):
    """Flat where the coordinates, each from 0 to 1, are in rising order."""

    def ln_density(x):
        return np.where(np.all(np.diff(x, axis=1) > 0, axis=1), special.gammaln(dimensions + 1), -np.inf)

    ranks = np.arange(1, dimensions + 1)
    limits = box(ranks / (dimensions + 1), 0.3 / dimensions, 0.0, 1.0)
    return Known(ln_density, lambda x: stats.beta.cdf(x, ranks, dimensions + 1 - ranks).T, limits)
