"""The ionized fraction of the volume, which is what measurements of Q_HII give."""

from collections.abc import Mapping

from eor_gp.base.arrays import Array, Values
from eor_gp.base.parameters import Interest, Interval, Parameter
from eor_gp.base.parts import Part, Setup
from eor_gp.reionization import weighting

WEIGHTINGS = ("equal", "simulated")  # the values of reio_weighting

# The smallest halo with sources, in Msun. Every part that rests on the simulation shares it.
LOG10_MMIN = Parameter(
    9.0, lower=7.0, upper=12.0, step=0.6, label=r"\log_{10} M_{\rm min}", interest=Interest.HIGH
)
_LOG2_CELL = Parameter(
    1.0,
    lower=0.0,
    upper=2.0,
    step=0.6,
    domain=weighting.LOG2_CELL,
    label=r"\log_2 \Delta x",
    interest=Interest.MIDDLE,
)


class VolumeWeighting(Part):
    """The simulation's conversion of Q from mass to volume, which depends on its sources and its cells."""

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {"log10_Mmin": LOG10_MMIN, "log2_cell": _LOG2_CELL}

    def domains(self, setup: Setup) -> Mapping[str, Interval]:
        return {"log10_Mmin": weighting.LOG10_MMIN} if _is_used(setup) else {}

    def idle_parameters(self, setup: Setup) -> frozenset[str]:
        return frozenset() if _is_used(setup) else frozenset(self.parameters)


def _is_used(setup: Setup) -> bool:
    return setup.weighting == "simulated" and setup.needs.converts_to_volume


def volume_curve(choice: str, values: Values) -> Array:
    """The volume's ionized fraction at `weighting.Q_MASS`, for one of WEIGHTINGS: (samples or 1, Q_MASS)."""
    if choice == "equal":
        return weighting.Q_MASS[None]
    return weighting.simulated_curve(values["log10_Mmin"], values["log2_cell"])
