"""The derived parameters that follow from the background, or from any history."""

import math
from collections.abc import Mapping
from operator import attrgetter
from typing import TYPE_CHECKING

from eor_gp.base.arrays import Array
from eor_gp.base.parameters import Derived
from eor_gp.base.parts import Part

if TYPE_CHECKING:
    from .prediction import Prediction

_NOT_NEGATIVE = (0.0, math.inf)


def _hubble_constant(prediction: "Prediction") -> Array:
    return 100 * prediction.background.h


def _matter_fraction(prediction: "Prediction") -> Array:
    return prediction.background.omega_m / prediction.background.h**2


class BackgroundSummary(Part):
    """Today's expansion rate and densities, which need CLASS only if the background does."""

    @property
    def derived(self) -> Mapping[str, Derived]:
        return {
            "h": Derived(attrgetter("background.h")),
            "H0": Derived(_hubble_constant),
            "omega_b": Derived(attrgetter("background.omega_b")),
            "omega_m": Derived(attrgetter("background.omega_m")),
            "Omega_m": Derived(_matter_fraction),
            "YHe": Derived(attrgetter("background.Y_He")),
        }


class HistorySummary(Part):
    """The optical depth, midpoint, duration and end of a history."""

    @property
    def derived(self) -> Mapping[str, Derived]:
        return {
            "tau_reio": Derived(attrgetter("history.tau_reio"), label=r"\tau_{\rm reio}"),
            "z_reio": Derived(attrgetter("history.z_reio"), label=r"z_{\rm reio}", bounds=_NOT_NEGATIVE),
            "delta_z": Derived(attrgetter("history.delta_z"), label=r"\Delta z"),
            "z_end": Derived(attrgetter("history.z_end"), label=r"z_{\rm end}", bounds=_NOT_NEGATIVE),
        }
