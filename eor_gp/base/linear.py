"""Linear perturbations in a flat universe of matter and dark energy: growth, power spectrum and sigma(M)."""

import math
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .errors import InputError, require_within
from .kernels import kernel

CRITICAL_DENSITY = 2.7755e11  # h^2 Msun / Mpc^3
TOP_HAT_CUT = 10.9041  # kR of the window's third zero, where SCRIPT ends the variance integral
LIMITS = {
    "Omega_m": (0.05, 1.0),
    "Omega_b": (0.005, 0.2),
    "h": (0.3, 1.5),
    "sigma8": (0.01, 2.0),
    "n_s": (0.5, 1.5),
    "w0": (-3.0, 0.0),
}


@dataclass(frozen=True)
class LinearCosmology:
    """What the linear density field depends on. The defaults are the fiducial of Maity (2025)."""

    Omega_m: float = 0.308
    Omega_b: float = 0.0482
    h: float = 0.678
    sigma8: float = 0.829
    n_s: float = 0.961
    w0: float = -1.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            require_within(name, value, *LIMITS[name])
            object.__setattr__(self, name, float(value))
        if self.Omega_b >= self.Omega_m:
            raise InputError(f"Omega_b ({self.Omega_b:g}) must be less than Omega_m ({self.Omega_m:g}).")


@kernel(fastmath=True)
def _growth_slopes(f: float, g: float, u: float, dark: float, w0: float) -> tuple[float, float, float]:
    """d/dln a of f = D'/D, g = -D_2/D^2 and u = -D_2'/D^2, where `dark` is rho_DE / rho_m."""
    matter = 1.0 / (1.0 + dark)
    drag = 0.5 - 1.5 * w0 * (1.0 - matter)
    return 1.5 * matter - f * (f + drag), u - 2.0 * f * g, 1.5 * matter * (1.0 + g) - u * (drag + 2.0 * f)


@kernel(fastmath=True)
def growth(z: float, Omega_m: float, w0: float) -> tuple[float, float]:
    """D(z) with D(0) = 1, and the second-order ratio -D_2/D^2 (3/7 for matter alone). No radiation."""
    early, lead, ln_a = 8.0, 2.0, -math.log1p(z)
    # Start on the solution for a constant matter fraction; the error of that decays as 1 / D or faster.
    dark = (1.0 / Omega_m - 1.0) * math.exp(-3.0 * w0 * (ln_a - lead - early))
    source, drag = 1.5 / (1.0 + dark), 0.5 - 1.5 * w0 * dark / (1.0 + dark)
    f = 0.5 * (math.sqrt(drag * drag + 4.0 * source) - drag)
    g = source / (2.0 * f * (2.0 * f + drag) - source)
    u, ln_growth, second = 2.0 * f * g, 0.0, g
    for span, steps in ((early, 16), (lead, 6 + int(14 * math.exp(ln_a))), (-ln_a, 12 + int(-4.0 * ln_a))):
        step, ln_growth, second = span / steps, 0.0, g
        half, rise = 0.5 * step, math.exp(-1.5 * w0 * step)
        for _ in range(steps):
            f1, g1, u1 = _growth_slopes(f, g, u, dark, w0)
            dark *= rise
            f2, g2, u2 = _growth_slopes(f + half * f1, g + half * g1, u + half * u1, dark, w0)
            f3, g3, u3 = _growth_slopes(f + half * f2, g + half * g2, u + half * u2, dark, w0)
            dark *= rise
            f4, g4, u4 = _growth_slopes(f + step * f3, g + step * g3, u + step * u3, dark, w0)
            ln_growth += step * (f + step / 6.0 * (f1 + f2 + f3))
            f += step / 6.0 * (f1 + 2.0 * (f2 + f3) + f4)
            g += step / 6.0 * (g1 + 2.0 * (g2 + g3) + g4)
            u += step / 6.0 * (u1 + 2.0 * (u2 + u3) + u4)
    return math.exp(-ln_growth), second


@kernel(fastmath=True)
def eisenstein_hu(k: Array, Omega_m: float, Omega_b: float, h: float) -> Array:
    """The transfer function without wiggles at k in h/Mpc: Eisenstein & Hu (1998), Eqs. 26-31."""
    omega_m, baryons = Omega_m * h * h, Omega_b / Omega_m
    horizon = 44.5 * h * math.log(9.83 / omega_m) / math.sqrt(1.0 + 10.0 * (Omega_b * h * h) ** 0.75)
    alpha = 1.0 - baryons * (0.328 * math.log(431.0 * omega_m) - 0.38 * math.log(22.3 * omega_m) * baryons)
    transfer = np.empty_like(k)
    for i in range(k.size):
        gamma = Omega_m * h * (alpha + (1.0 - alpha) / (1.0 + (0.43 * k[i] * horizon) ** 4))
        q = k[i] * (2.728 / 2.7) ** 2 / gamma
        log = math.log(2.0 * math.e + 1.8 * q)
        transfer[i] = log / (log + (14.2 + 731.0 / (1.0 + 62.5 * q)) * q * q)
    return transfer


@kernel()
def lagrangian_radius(mass: Any, Omega_m: float, h: float) -> Any:
    """Radius in Mpc/h of the sphere that holds `mass`, in Msun, at mean density."""
    return np.cbrt(mass * h / (4.0 / 3.0 * math.pi * CRITICAL_DENSITY * Omega_m))


@cache
def top_hat_rule(nodes: int | None = None) -> tuple[Array, Array]:
    """Points x and weights such that sigma^2(R) = sum(weights * Delta^2(x / R)).

    The default resolves baryon wiggles. With `nodes`, the Gauss rule: 18 are enough for a smooth spectrum.
    """
    ln_x, step = np.linspace(math.log(1e-5), math.log(TOP_HAT_CUT), 500, retstep=True)
    x = np.exp(ln_x)
    window = np.where(x < 1e-2, 1 - x * x / 10, 3 * (np.sin(x) - x * np.cos(x)) / x**3)
    weights = window**2 * step
    if nodes is None:
        return x, weights
    # Golub & Welsch (1969), for polynomials in ln x under the measure x W^2.
    measure = weights * x
    basis = np.linalg.qr(np.sqrt(measure)[:, None] * np.vander(ln_x / 5, nodes, increasing=True))[0]
    roots, vectors = np.linalg.eigh(basis.T @ (ln_x[:, None] * basis))
    return np.exp(roots), vectors[0] ** 2 * measure.sum() / np.exp(roots)


@dataclass(frozen=True, eq=False)
class LinearSpectrum:
    """The matter spectrum at z = 0, scaled to sigma8: Eisenstein & Hu's, or that of a `table`.

    The table holds rising k in h/Mpc and P(k) in any unit. Past its ends it follows Eisenstein & Hu's shape.
    """

    cosmology: LinearCosmology
    table: tuple[Array, Array] | None = None

    def _smooth(self, k: Array) -> Array:
        c = self.cosmology
        return k**c.n_s * eisenstein_hu(k.ravel(), c.Omega_m, c.Omega_b, c.h).reshape(k.shape) ** 2

    def _shape(self, k: Array) -> Array:
        if self.table is None:
            return self._smooth(k)
        known, power = self.table
        return self._smooth(k) * np.interp(k, known, power / self._smooth(known))

    def _shape_variance(self, radius: ArrayLike) -> Array:
        x, weights = top_hat_rule()
        k = x / np.asarray(radius)[..., None]
        return (k**3 * self._shape(k)) @ weights / (2 * math.pi**2)

    @cached_property
    def _amplitude(self) -> float:
        return self.cosmology.sigma8**2 / float(self._shape_variance(8.0))

    def power(self, k: ArrayLike) -> Array:
        """P(k) in (Mpc/h)^3, at k in h/Mpc."""
        return self._amplitude * self._shape(np.asarray(k, float))

    def variance(self, mass: ArrayLike) -> Array:
        """sigma^2 in a top hat that holds `mass`, in Msun."""
        c = self.cosmology
        radius = lagrangian_radius(np.array(mass, float, ndmin=1), c.Omega_m, c.h)
        return self._amplitude * self._shape_variance(radius).reshape(np.shape(mass))
