"""`sinks`: the GP's galaxies, with photons that end at neutral islands or in dense absorbers."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.parameters import Interest, Parameter
from eor_gp.base.parts import Needs
from eor_gp.reionization.history import History
from eor_gp.reionization.ionization import Z_GRID, Sources
from eor_gp.reionization.sinks import IonizingBackground, Sinks, ionizing_background, sinks_history

from .base import Batch, Model
from .uv_curves import Z_PIVOT, GaussianProcess

Z_BEND = 9.0  # above it, hardly any measurement bears on the sources' efficiency

_LOG10_EXPANSION = np.log10((1 + Z_GRID) / (1 + Z_PIVOT))
_LOG10_PAST_BEND = np.log10((1 + np.maximum(Z_GRID, Z_BEND)) / (1 + Z_BEND))

SINK_PARAMETERS = {
    "log10_lambda_0": Parameter(1.7, lower=1.0, upper=2.7, step=0.15, label=r"\log_{10}\lambda_0"),
    "lambda_slope": Parameter(6.0, lower=-1.0, upper=14.0, step=1.0, label=r"\eta", interest=Interest.HIGH),
    # As benchmarks/islands.py measures it in the simulation.
    "log10_R_0": Parameter(1.16, step=0.2, sd=0.22, label=r"\log_{10} R_0", interest=Interest.HIGH),
    "alpha_ion": Parameter(
        2.0, lower=1.0, upper=3.0, step=0.5, domain=(0.01, np.inf), label=r"\alpha", interest=Interest.LOW
    ),
}


@dataclass(frozen=True)
class WithSinks(Model):
    """A model whose `sources` shine on physical sinks, and which therefore predicts the ionizing background.

    A subclass gives `sources`, and adds its own parameters to SINK_PARAMETERS.
    """

    has_galaxies = True

    @property
    def needs(self) -> Needs:
        return Needs(volume=True)  # the islands' mean free path depends on their share of the volume

    @abstractmethod
    def sources(self, batch: Batch) -> Sources:
        """The galaxies' UV density and ionizing efficiency. Their clumping is not read."""

    def history(self, batch: Batch) -> History:
        return sinks_history(batch.sources.log10_emissivity, _sinks(batch), batch.background)

    def ionizing_background(self, batch: Batch, history: History, z: ArrayLike) -> IonizingBackground:
        """The photoionization rate and the mean free path at `z`, for the `history` of this batch."""
        return ionizing_background(z, batch.sources.log10_emissivity, _sinks(batch), history)


@dataclass(frozen=True)
class ProcessWithSinks(WithSinks, GaussianProcess):
    """The UV density of `gp`, an efficiency that is a broken power of 1 + z, and physical sinks.

    The efficiency also makes up for galaxies too faint to be counted, whose share grows with redshift.
    """

    name = "sinks"

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        of_curve = dict(super().parameters)
        del of_curve["C_HII"]
        return {
            "log10_fesc_xi": replace(of_curve.pop("log10_fesc_xi"), default=25.05, step=0.15),
            "fesc_xi_slope": Parameter(4.5, lower=-6.0, upper=14.0, step=1.0, label=r"\beta_{f\xi}"),
            "fesc_xi_bend": Parameter(
                0.0, step=3.0, sd=3.0, label=r"\Delta\beta_{f\xi}", interest=Interest.HIGH
            ),
            **SINK_PARAMETERS,
            **of_curve,
        }

    def sources(self, batch: Batch) -> Sources:
        values = batch.values
        power_law = values["fesc_xi_slope"][:, None] * _LOG10_EXPANSION
        bend = values["fesc_xi_bend"][:, None] * _LOG10_PAST_BEND
        efficiency = values["log10_fesc_xi"][:, None] + power_law + bend
        return Sources(log10_rho=self.log10_rho(batch), log10_fesc_xi=efficiency)


def _sinks(batch: Batch) -> Sinks:
    values = batch.values
    return Sinks(
        log10_lambda_0=values["log10_lambda_0"],
        eta=values["lambda_slope"],
        log10_R_0=values["log10_R_0"],
        alpha=values["alpha_ion"],
        volume_curve=batch.volume_curve,
    )
