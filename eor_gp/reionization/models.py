"""The models of reionization: their parameters, default priors and histories."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from eor_gp.base.arrays import Array, Values, columns
from eor_gp.base.cosmology import Background
from eor_gp.datasets.history import HistoryTable

from . import gp, weighting
from .history import Z_START, History
from .ionization import LN_10, Z_GRID, Sources, grid_interpolator, ionization_history
from .tabulated import tabulated_history

Z_PIVOT = 6.0
Z_SETTLED = 5.0  # power laws hold above this. Continued lower, they would let the ionized universe recombine.
NODES = (4.0, 6.0, 8.0, 10.0)
_PIVOT = int(np.searchsorted(Z_GRID, Z_PIVOT - 1e-9))
_TO_NODES = grid_interpolator(NODES)


@dataclass(frozen=True)
class Range:
    """A parameter's value when none is given, its default flat prior, and a first step for samplers."""

    default: float
    lower: float
    upper: float
    step: float
    domain: tuple[float, float] = (-np.inf, np.inf)  # where the model is defined
    unit_normal: bool = False  # eor_prior gives it a standard normal prior


def _whitened(prefix: str, count: int) -> dict[str, Range]:
    return {
        f"{prefix}{mode + 1}": Range(0.0, -np.inf, np.inf, 1.0, unit_normal=True) for mode in range(count)
    }


_PHOTONS = {"log10_fesc_xi": Range(25.1, 23.5, 27.5, 0.4), "C_HII": Range(5.0, 1.0, 10.0, 2.0, (0.0, 1e3))}
# The defaults are the posterior medians for uv17_a.
_MEAN = {
    "log10_rho_pivot": Range(26.10, 24.0, 28.0, 0.2),
    "uv_a": Range(0.18, 0.0, 0.3, 0.07),
    "uv_b": Range(0.68, 0.0, 1.5, 0.3),
    "uv_z1": Range(9.2, 6.0, 12.0, 1.2),
}
_LENGTH = Range(0.5, 0.0, 1.0, 0.3, (np.log10(gp.LENGTHS[0]), np.log10(gp.LENGTHS[1])))
_AMPLITUDE = Range(-1.4, -2.0, float(np.log10(0.5)), 0.4)
UV_MODES = _whitened("gp_u", gp.MODES)
_UV_NODES = {
    "log10_rho_1": Range(26.47, 25.5, 27.5, 0.2),
    "log10_rho_2": Range(26.11, 25.0, 27.0, 0.2),
    "log10_rho_3": Range(25.64, 24.5, 26.5, 0.2),
    "log10_rho_4": Range(24.9, 23.0, 26.0, 0.3),
}
_FESC_MODES = _whitened("fesc_u", 14)  # enough for lengths from 2 on

# Parameters of the simulations. They do not change the history, so any model can be run with them.
WEIGHTING = {
    "log10_Mmin": Range(9.0, *weighting.LOG10_MMIN, 0.6, weighting.LOG10_MMIN),
    "log2_cell": Range(1.0, 0.0, 2.0, 0.6, weighting.LOG2_CELL),
}
BUBBLES = {"zeta": Range(15.0, 1.0, 40.0, 3.0, (0.0, np.inf)), "log10_Mmin": Range(9.0, 7.0, 12.0, 0.3)}


class Model(ABC):
    name: ClassVar[str]
    parameters: ClassVar[Mapping[str, Range]] = {}
    held: ClassVar[tuple[str, ...]] = ()  # parameters that a reconstruction does not vary
    weighting: ClassVar[str] = "simulated"  # the default of reio_weighting

    def sources(self, values: Values) -> Sources | None:
        """None for a model that has no galaxies."""
        return None

    @abstractmethod
    def history(self, values: Values, sources: Sources | None, background: Background) -> History: ...


class Galaxies(Model):
    """A UV luminosity density, which drives the ionization equation."""

    @abstractmethod
    def log10_rho(self, values: Values) -> Array:
        """(samples, Z_GRID)."""

    def sources(self, values: Values) -> Sources:
        return Sources(self.log10_rho(values), values["log10_fesc_xi"][:, None], values["C_HII"][:, None])

    def history(self, values: Values, sources: Sources | None, background: Background) -> History:
        assert sources is not None
        return ionization_history(sources, background)


def _through_pivot(shape: Array, values: Values) -> Array:
    """Shift curves to log10_rho_pivot at z = 6.

    A flat prior there is a flat prior on Eq. 15's amplitude, without its degeneracies.
    """
    return shape + (values["log10_rho_pivot"] - shape[:, _PIVOT])[:, None]


def _process(values: Values, prefix: str, modes: Mapping[str, Range]) -> Array:
    coefficients = columns(values, tuple(modes)) * 10 ** values[f"{prefix}_log10_amplitude"][:, None]
    return gp.whitened_process(coefficients, values[f"{prefix}_log10_length"])


def _mean_shape(values: Values) -> Array:
    return gp.double_power_law(Z_GRID, values["uv_a"], values["uv_b"], values["uv_z1"])


class GaussianProcess(Galaxies):
    """The double power law plus a GP, with every parameter of both left to the sampler."""

    name = "gp"
    parameters: ClassVar[Mapping[str, Range]] = {
        **_PHOTONS,
        **_MEAN,
        "gp_log10_length": _LENGTH,
        "gp_log10_amplitude": _AMPLITUDE,
        **UV_MODES,
    }

    def log10_rho(self, values: Values) -> Array:
        return _through_pivot(_mean_shape(values) + _process(values, "gp", UV_MODES), values)


class Nodes(Galaxies):
    """The GP's conditional mean through four free nodes, around a double power law that was fitted before."""

    name = "nodes"
    parameters: ClassVar[Mapping[str, Range]] = {**_PHOTONS, **_UV_NODES, **_MEAN, "gp_log10_length": _LENGTH}
    held = (*_MEAN, "gp_log10_length")
    weighting = "equal"

    def log10_rho(self, values: Values) -> Array:
        mean = _through_pivot(_mean_shape(values), values)
        residuals = columns(values, tuple(_UV_NODES)) - mean @ _TO_NODES
        weights = [gp.node_weights(NODES, length) for length in 10 ** values["gp_log10_length"]]
        curves = (
            residuals @ weights[0] if len(weights) == 1 else (residuals[:, None] @ np.array(weights))[:, 0]
        )
        curves += mean
        return curves


class Evolving(GaussianProcess):
    """`gp`, with f_esc xi_ion and C_HII as powers of 1 + z, and sinks that grow with the ionizing background.

    The named values hold at z = 6. As Q nears 1, only a share f_front of the photons gets past dense absorbers.
    """

    name = "evolving"
    parameters: ClassVar[Mapping[str, Range]] = {
        **GaussianProcess.parameters,
        "C_HII": Range(5.0, 1.0, 30.0, 10.0, _PHOTONS["C_HII"].domain),
        "fesc_xi_slope": Range(0.0, -6.0, 6.0, 3.0),
        "C_HII_slope": Range(0.0, -6.0, 0.0, 4.0),
        "log10_f_front": Range(0.0, -2.0, 0.0, 1.5, (-np.inf, 0.0)),
    }

    def sources(self, values: Values) -> Sources:
        log10_ratio = np.log10((1 + np.maximum(Z_GRID, Z_SETTLED)) / (1 + Z_PIVOT))
        fesc_xi = values["log10_fesc_xi"][:, None] + values["fesc_xi_slope"][:, None] * log10_ratio
        clumping = values["C_HII"][:, None] * np.exp(values["C_HII_slope"][:, None] * LN_10 * log10_ratio)
        return Sources(
            self.log10_rho(values), fesc_xi, np.maximum(clumping, 1.0), 1 - 10 ** values["log10_f_front"]
        )


class EvolvingProcess(Evolving):
    """`evolving`, with a second GP around the power law of f_esc xi_ion."""

    name = "evolving_gp"
    parameters: ClassVar[Mapping[str, Range]] = {
        **Evolving.parameters,
        "fesc_log10_length": Range(0.6, 0.3, 1.0, 0.2, (0.3, _LENGTH.domain[1])),
        "fesc_log10_amplitude": _AMPLITUDE,
        **_FESC_MODES,
    }

    def sources(self, values: Values) -> Sources:
        sources, process = super().sources(values), _process(values, "fesc", _FESC_MODES)
        return replace(sources, log10_fesc_xi=sources.log10_fesc_xi + (process - process[:, _PIVOT, None]))


class Tanh(Model):
    """CLASS's step, placed by its midpoint."""

    name = "tanh"
    parameters: ClassVar[Mapping[str, Range]] = {
        "z_reio": Range(7.67, 4.0, 20.0, 0.7, (0.0, Z_START)),
        "reionization_width": Range(0.5, 0.05, 3.0, 0.3, (1e-4, 10.0)),
    }

    def history(self, values: Values, sources: Sources | None, background: Background) -> History:
        return History.tanh(values["z_reio"], values["reionization_width"], background)


class TanhAtDepth(Model):
    """CLASS's step, placed by its optical depth."""

    name = "tanh"
    parameters: ClassVar[Mapping[str, Range]] = {
        "tau_reio": Range(0.0543, 0.01, 0.2, 0.007, (0.0, 1.0)),
        "reionization_width": Tanh.parameters["reionization_width"],
    }

    def history(self, values: Values, sources: Sources | None, background: Background) -> History:
        target = values["tau_reio"]
        y = np.full(1, 25.0)  # (1 + z_reio)^1.5, in which tau is close to linear
        for _ in range(30):
            history = History.tanh(y ** (2 / 3) - 1, values["reionization_width"], background)
            error = history.tau_reio - target
            pending = np.abs(error) > 1e-10
            if not pending.any():
                return history
            slope = (history.tau_reio + 0.0025) / y
            y = np.clip(y - pending * error / slope, 1.0, Z_START**1.5)
        z_reio = np.where(np.abs(error) < 1e-6, y ** (2 / 3) - 1, np.nan)
        return History.tanh(z_reio, values["reionization_width"], background)


class Tabulated(Model):
    """A fixed table."""

    name = "table"
    weighting = "equal"

    def __init__(self, table: HistoryTable) -> None:
        self.table = table

    def history(self, values: Values, sources: Sources | None, background: Background) -> History:
        return tabulated_history(self.table, background)


MODELS: dict[str, Model] = {
    model.name: model() for model in (GaussianProcess, Nodes, Evolving, EvolvingProcess, Tanh)
}
