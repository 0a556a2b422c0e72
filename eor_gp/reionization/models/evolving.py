"""`evolving` and `evolving_gp`: the GP's galaxies, with an efficiency and sinks that change with redshift."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eor_gp.base.parameters import Interest, Parameter
from eor_gp.reionization.ionization import LN_10, Z_GRID, Sources

from .base import Batch
from .process import LOG10_AMPLITUDE, LOG10_LENGTH, Process
from .uv_curves import PIVOT_INDEX, Z_PIVOT, GaussianProcess

# The power laws are constant below this. Continued, they would let the ionized universe recombine.
Z_SETTLED = 5.0
_LOG10_EXPANSION = np.log10((1 + np.maximum(Z_GRID, Z_SETTLED)) / (1 + Z_PIVOT))

_EFFICIENCY_PROCESS = Process(
    "fesc",
    modes=14,  # enough for lengths from 2 on
    log10_length=Parameter(
        0.6,
        lower=0.3,
        upper=1.0,
        step=0.2,
        domain=(0.3, LOG10_LENGTH.domain[1]),
        label=r"\log_{10} l_{f\xi}",
        interest=Interest.MIDDLE,
    ),
    log10_amplitude=replace(LOG10_AMPLITUDE, label=r"\log_{10}\sigma_{f\xi}", interest=Interest.MIDDLE),
)


class Evolving(GaussianProcess):
    """`gp`, with f_esc xi_ion and C_HII as powers of 1 + z, and sinks that grow with the ionizing background.

    `log10_fesc_xi` and `C_HII` are the values at z = 6. As Q nears 1, only a share f_front of the photons
    gets past dense absorbers.
    """

    name = "evolving"

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        inherited = super().parameters
        return {
            **inherited,
            "C_HII": replace(inherited["C_HII"], upper=30.0, step=10.0),
            "fesc_xi_slope": Parameter(0.0, lower=-6.0, upper=6.0, step=3.0, label=r"\beta_{f\xi}"),
            "C_HII_slope": Parameter(
                0.0, lower=-6.0, upper=0.0, step=4.0, label=r"\beta_C", interest=Interest.HIGH
            ),
            "log10_f_front": Parameter(
                0.0, lower=-2.0, upper=0.0, step=1.5, domain=(-np.inf, 0.0), label=r"\log_{10} f_{\rm front}"
            ),
        }

    def sources(self, batch: Batch) -> Sources:
        values = batch.values
        efficiency_change = values["fesc_xi_slope"][:, None] * _LOG10_EXPANSION
        clumping_factor = np.exp(values["C_HII_slope"][:, None] * LN_10 * _LOG10_EXPANSION)
        return Sources(
            log10_rho=self.log10_rho(batch),
            log10_fesc_xi=values["log10_fesc_xi"][:, None] + efficiency_change,
            clumping=np.maximum(values["C_HII"][:, None] * clumping_factor, 1.0),
            absorbed=1 - 10 ** values["log10_f_front"],
        )


class EvolvingProcess(Evolving):
    """`evolving`, with a second GP around the power law of f_esc xi_ion. That GP is zero at z = 6."""

    name = "evolving_gp"

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {**super().parameters, **_EFFICIENCY_PROCESS.parameters}

    def sources(self, batch: Batch) -> Sources:
        sources = super().sources(batch)
        process = _EFFICIENCY_PROCESS.curve(batch.values)
        departure = process - process[:, PIVOT_INDEX, None]
        return replace(sources, log10_fesc_xi=sources.log10_fesc_xi + departure)
