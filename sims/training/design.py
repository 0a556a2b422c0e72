"""Which simulations a campaign runs: a Sobol sequence over ranges of the parameters."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import qmc

from eor_gp.base.arguments import number_list, real_number, whole_number
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError, require_within, suggest
from eor_gp.base.linear import COSMOLOGY_LIMITS, DrawnCosmology
from eor_gp.reionization.emulator.ranges import Ranges, zeta_ceiling
from eor_gp.sims.box.collapse import LOG10_MMIN_LIMITS, require_resolved
from eor_gp.sims.box.geometry import REDSHIFT_LIMITS, Box, checked_seed
from eor_gp.sims.box.realization import RESCALING

Part = Literal["training", "held-out"]
PARTS: tuple[Part, Part] = ("training", "held-out")

# The shipped emulator's: the prior of Maity (2025), widened in z, Omega_b and Q_HI.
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
HELD_OUT_REDSHIFTS = (6.0, 7.0, 9.0, 12.0)
# In every cycle of training tasks, those after the evenly spread ones take w0 from the top fifth of its range.
# Near w0 = 0 the fields are at their most nonlinear, and an even design leaves the largest errors there.
TASKS_PER_CYCLE = 416
_EVEN_TASKS_PER_CYCLE = 320

_LIMITS = {**COSMOLOGY_LIMITS, "z": REDSHIFT_LIMITS, "log10_Mmin": LOG10_MMIN_LIMITS, "Q_HI": (0.0, 1.0)}
_PER_TASK = ("Omega_m", "Omega_b", "h", "n_s")  # these need new displacements
_PER_EPOCH = ("z", *RESCALING)  # these do not
_LEAST_NEUTRAL = 0.005  # maps of less neutral boxes are slow, and their signal is next to nothing
_MAX_COUNT = 50  # of epochs, maps or pairs


@dataclass(frozen=True)
class PlannedMap:
    """One ionization map.

    Attributes:
        log10_Mmin: log10 of the lightest halo's mass in Msun.
        quantile: From 0 to 1. `Design.neutral_fraction` turns it into Q_HI once the collapsed fraction is known.
    """

    log10_Mmin: float
    quantile: float


@dataclass(frozen=True)
class Epoch:
    """One density field.

    Attributes:
        parameters: z, sigma8 and w0.
        maps: The maps that are made of it.
    """

    parameters: dict[str, float]
    maps: list[PlannedMap]


@dataclass(frozen=True)
class Task:
    """The simulations of one cosmology, which share their displacements.

    Attributes:
        cosmology: Omega_m, Omega_b, h and n_s.
        seeds: One for each fixed-amplitude pair of boxes.
        epochs: The density fields that are made of each box.
    """

    cosmology: dict[str, float]
    seeds: list[tuple[int, ...]]
    epochs: list[Epoch]


@dataclass(frozen=True, kw_only=True)
class Design:
    """The plan of a campaign. Task i is the same however many are run, so a campaign can be extended.

    Attributes:
        box: The size and resolution of every simulation.
        ranges: (low, high) by parameter. Those that are left out take their `DEFAULT_RANGES`.
        max_zeta: The largest zeta for heavy haloes. See `zeta_ceiling`.
        seed: Of the Sobol sequences and the boxes.
        epochs: The (z, sigma8, w0) of each training cosmology.
        maps_per_epoch: The (log10_Mmin, Q_HI) of each epoch.
        held_out_pairs: The fixed-amplitude pairs that are averaged for each held-out point.

    Raises:
        InputError: If a value or range is wrong, or the cells are too small for the heaviest log10_Mmin.

    Example:
        >>> task = Design(ranges={"w0": (-1, -1)}).task("training", 0)
        >>> [epoch.parameters["w0"] for epoch in task.epochs]
        [-1.0, -1.0, -1.0]
    """

    box: Box = field(default_factory=Box)
    ranges: Ranges = field(default_factory=dict)
    max_zeta: float = 1000.0
    seed: int = 1
    epochs: int = 3
    maps_per_epoch: int = 3
    held_out_pairs: int = 10

    def __post_init__(self) -> None:
        checked = {
            "ranges": _complete_ranges(self.ranges),
            "max_zeta": real_number("The largest zeta", self.max_zeta, 1, 1e6),
            "seed": checked_seed(self.seed),
            "epochs": whole_number("epochs", self.epochs, 1, _MAX_COUNT),
            "maps_per_epoch": whole_number(
                "sources, the maps of each epoch,", self.maps_per_epoch, 1, _MAX_COUNT
            ),
            "held_out_pairs": whole_number("held_out_pairs", self.held_out_pairs, 1, _MAX_COUNT),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        # This corner has the lightest cells, and the largest share of baryons.
        corner = DrawnCosmology(
            Omega_m=min(self.ranges["Omega_m"]), Omega_b=max(self.ranges["Omega_b"]), h=max(self.ranges["h"])
        )
        require_resolved(corner, self.box.cell, max(self.ranges["log10_Mmin"]))

    def record(self) -> dict[str, Any]:
        """The design as it is stored in JSON."""
        return {
            "sources" if name == "maps_per_epoch" else name: value for name, value in asdict(self).items()
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Design":
        """The design that `record` stored."""
        return cls(
            box=Box(**record["box"]),
            ranges=record["ranges"],
            max_zeta=record["max_zeta"],
            seed=record["seed"],
            epochs=record["epochs"],
            maps_per_epoch=record["sources"],
            held_out_pairs=record["held_out_pairs"],
        )

    def task(self, part: Part, index: int) -> Task:
        """The task of this `index`, from 0.

        Held-out tasks have their own sequence and seeds. They have one free epoch, and one at each of the
        `HELD_OUT_REDSHIFTS` that is in the range.
        """
        stream = (self.seed, PARTS.index(part))
        set_by_epoch: list[dict[str, float]] = [{}] * self.epochs
        pairs = 1
        if part == "held-out":
            z_low, z_high = self.ranges["z"]
            set_by_epoch = [{}] + [{"z": z} for z in HELD_OUT_REDSHIFTS if z_low <= z <= z_high]
            pairs = self.held_out_pairs

        # One point of the unit cube holds the cosmology, and then a row of numbers for each epoch.
        row_length = len(_PER_EPOCH) + 2 * self.maps_per_epoch
        sobol = qmc.Sobol(len(_PER_TASK) + len(set_by_epoch) * row_length, seed=np.random.default_rng(stream))
        if index:
            sobol.fast_forward(index)
        point = sobol.random()[0]
        rows = point[len(_PER_TASK) :].reshape(-1, row_length)
        if part == "training" and index % TASKS_PER_CYCLE >= _EVEN_TASKS_PER_CYCLE:
            w0_column = _PER_EPOCH.index("w0")
            rows[:, w0_column] = 0.8 + 0.2 * rows[:, w0_column]

        return Task(
            cosmology=self._scaled(_PER_TASK, point[: len(_PER_TASK)]),
            seeds=[(*stream, index, pair) for pair in range(pairs)],
            epochs=[self._epoch(row, preset) for row, preset in zip(rows, set_by_epoch, strict=True)],
        )

    def neutral_fraction(self, quantile: ArrayLike, log10_Mmin: ArrayLike, fcoll: ArrayLike) -> Array:
        """Q_HI among the values that the allowed zeta can reach, most densely near 1. The arguments broadcast.

        Args:
            quantile: 0 gives the least of those values, and 1 the largest.
            log10_Mmin: log10 of the lightest halo's mass in Msun.
            fcoll: The mean collapsed fraction.
        """
        least, most = self.ranges["Q_HI"]
        reachable = 1 - zeta_ceiling(log10_Mmin, self.max_zeta) * np.asarray(fcoll)
        lowest = np.minimum(np.maximum(reachable, max(least, _LEAST_NEUTRAL)), most)
        # The values are spread evenly in the logarithm of these softened odds.
        ln_odds_low = np.log((lowest + 0.15) / (1.04 - lowest))
        ln_odds_high = np.log((most + 0.15) / (1.04 - most))
        odds = np.exp(ln_odds_low + np.asarray(quantile) * (ln_odds_high - ln_odds_low))
        return np.minimum((1.04 * odds - 0.15) / (1 + odds), most)

    def in_range(self, name: str, unit: ArrayLike) -> Array:
        """The values that lie the fractions `unit` of the way through the range of the parameter `name`."""
        return np.interp(unit, (0, 1), self.ranges[name])  # type: ignore[arg-type]

    def _scaled(self, names: tuple[str, ...], units: Array) -> dict[str, float]:
        return {name: float(self.in_range(name, unit)) for name, unit in zip(names, units, strict=True)}

    def _epoch(self, row: Array, preset: dict[str, float]) -> Epoch:
        parameters = self._scaled(_PER_EPOCH, row[: len(_PER_EPOCH)])
        maps = [
            PlannedMap(log10_Mmin=float(self.in_range("log10_Mmin", mass)), quantile=float(quantile))
            for mass, quantile in row[len(_PER_EPOCH) :].reshape(-1, 2)
        ]
        return Epoch(parameters | preset, maps)


def _complete_ranges(given: Ranges) -> Ranges:
    """A caller's ranges, checked, and the defaults of the others."""
    if not isinstance(given, Mapping):
        raise InputError(f"ranges must map names to (low, high), as in {{'z': (6, 8)}}, not {given!r}.")
    ranges = dict(DEFAULT_RANGES)
    for name, ends in given.items():
        if name not in DEFAULT_RANGES:
            hint = (
                "Set the largest zeta with max-zeta."
                if name == "zeta"
                else suggest(str(name), DEFAULT_RANGES)
            )
            raise InputError(f"There is no range {name!r}. {hint}")
        values = number_list(f"Each end of the range of {name}", ends)
        if len(values) != 2:
            raise InputError(f"The range of {name} must be (low, high), not {ends!r}. Equal ends fix it.")
        low, high = values
        require_within(name, low, *_LIMITS[name])
        require_within(name, high, *_LIMITS[name])
        if low > high:
            raise InputError(f"The range of {name} must rise, but runs from {low:g} to {high:g}.")
        ranges[name] = (low, high)
    return ranges
