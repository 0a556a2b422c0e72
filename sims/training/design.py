"""Which simulations a campaign runs: a Sobol sequence over a parameter box."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import qmc

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within, suggest
from eor_gp.base.linear import COSMOLOGY_LIMITS, LinearCosmology
from eor_gp.reionization.emulator.ranges import Ranges, zeta_ceiling
from eor_gp.sims.simulation import LOG10_MMIN, REDSHIFTS, Box, require_resolved

Part = Literal["training", "held-out"]
PARTS: tuple[Part, Part] = ("training", "held-out")

# The prior of Maity (2025), widened in z, Omega_b and Q_HI.
DEFAULT_RANGES: Ranges = {
    "z": (5.0, 12.0),
    "log10_Mmin": (7.0, 12.0),
    "Omega_m": (0.2, 0.4),
    "Omega_b": (0.04, 0.06),
    "h": (0.6, 0.8),
    "sigma8": (0.7, 0.9),
    "n_s": (0.9, 1.0),
    "w0": (-2.0, 0.0),
    "Q_HI": (0.0, 1.0),
}
SHAPE = ("Omega_m", "Omega_b", "h", "n_s")  # these need new displacements
EPOCH = ("z", "sigma8", "w0")  # these only rescale them
HELD_OUT_REDSHIFTS = (6.0, 7.0, 9.0, 12.0)
# Of every CYCLE training tasks, those after BROAD take w0 from the top fifth of its range. Near w0 = 0
# the fields are at their most nonlinear, and an even design leaves the largest errors there.
BROAD, CYCLE = 320, 416
LEAST_NEUTRAL = 0.005  # maps of less neutral boxes are slow, and their signal is next to nothing


class Epoch(NamedTuple):
    """One density field, and for each of its maps log10_Mmin and a quantile of Q_HI."""

    parameters: dict[str, float]
    sources: list[tuple[float, float]]


class Task(NamedTuple):
    """Simulations that share their displacements: one fixed-amplitude pair for each seed."""

    shape: dict[str, float]
    seeds: list[tuple[int, ...]]
    epochs: list[Epoch]


@dataclass(frozen=True)
class Design:
    """Task i is the same however many are run, so a campaign can be extended."""

    box: Box = field(default_factory=Box)
    ranges: Ranges = field(default_factory=dict)
    max_zeta: float = 1000.0
    seed: int = 1
    epochs: int = 3  # (z, sigma8, w0) for each training cosmology
    sources: int = 3  # (log10_Mmin, Q_HI) for each epoch
    held_out_pairs: int = 10

    def __post_init__(self) -> None:
        limits = {**COSMOLOGY_LIMITS, "z": REDSHIFTS, "log10_Mmin": LOG10_MMIN, "Q_HI": (0.0, 1.0)}
        for name, (low, high) in self.ranges.items():
            if name not in DEFAULT_RANGES:
                hint = (
                    "Set the largest zeta with max-zeta." if name == "zeta" else suggest(name, DEFAULT_RANGES)
                )
                raise InputError(f"There is no range {name!r}. {hint}")
            for value in (low, high):
                require_within(name, value, *limits[name])
            if low > high:
                raise InputError(f"The range of {name} must rise, but runs from {low:g} to {high:g}.")
        ranges = {
            name: tuple(map(float, self.ranges.get(name, both))) for name, both in DEFAULT_RANGES.items()
        }
        object.__setattr__(self, "ranges", ranges)
        require_within("The largest zeta", self.max_zeta, 1, 1e6)
        require_within("The seed", self.seed, 0, 2**63)
        for name in ("epochs", "sources", "held_out_pairs"):
            require_within(name, getattr(self, name), 1, 50)
        lightest = LinearCosmology(ranges["Omega_m"][0], ranges["Omega_b"][1], ranges["h"][1])
        require_resolved(lightest, self.box.cell, ranges["log10_Mmin"][1])

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def _scaled(self, names: tuple[str, ...], unit: Array) -> dict[str, float]:
        return {
            name: float(np.interp(u, (0, 1), self.ranges[name])) for name, u in zip(names, unit, strict=True)
        }

    def task(self, part: Part, index: int) -> Task:
        """Held-out tasks have their own sequence and seeds, and add fixed redshifts to one free epoch."""
        stream, (z_low, z_high) = (self.seed, PARTS.index(part)), self.ranges["z"]
        fixed: list[dict[str, float]] = [{}] * self.epochs
        if part == "held-out":
            fixed = [{}] + [{"z": z} for z in HELD_OUT_REDSHIFTS if z_low <= z <= z_high]
        width = len(EPOCH) + 2 * self.sources
        sobol = qmc.Sobol(len(SHAPE) + len(fixed) * width, seed=np.random.default_rng(stream))
        point = (sobol.fast_forward(index) if index else sobol).random()[0]
        units = point[len(SHAPE) :].reshape(-1, width)
        if part == "training" and index % CYCLE >= BROAD:
            units[:, EPOCH.index("w0")] = 0.8 + 0.2 * units[:, EPOCH.index("w0")]
        epochs = [
            Epoch(
                self._scaled(EPOCH, unit[: len(EPOCH)]) | given,
                [
                    (float(np.interp(mass, (0, 1), self.ranges["log10_Mmin"])), float(quantile))
                    for mass, quantile in unit[len(EPOCH) :].reshape(-1, 2)
                ],
            )
            for given, unit in zip(fixed, units, strict=True)
        ]
        pairs = self.held_out_pairs if part == "held-out" else 1
        seeds: list[tuple[int, ...]] = [(*stream, index, pair) for pair in range(pairs)]
        return Task(self._scaled(SHAPE, point[: len(SHAPE)]), seeds, epochs)

    def neutral_fraction(self, quantile: ArrayLike, log10_Mmin: ArrayLike, fcoll: ArrayLike) -> Array:
        """Q_HI among the values that zeta can reach with a mean collapsed fraction `fcoll`, densest near 1."""
        least, most = self.ranges["Q_HI"]
        reach = 1 - zeta_ceiling(log10_Mmin, self.max_zeta) * np.asarray(fcoll)
        lowest = np.minimum(np.maximum(reach, max(least, LEAST_NEUTRAL)), most)
        first, last = (np.log((q + 0.15) / (1.04 - q)) for q in (lowest, most))
        odds = np.exp(first + np.asarray(quantile) * (last - first))
        return np.minimum((1.04 * odds - 0.15) / (1 + odds), most)
