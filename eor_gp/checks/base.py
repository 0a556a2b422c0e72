"""What every check takes and gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from eor_gp.base.parallel import SERIAL, Parallel
from eor_gp.datasets.measurements import Measurements
from eor_gp.inference.sampling.settings import DEFAULT_SAMPLING, Sampling


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    """All that a check needs beside the fit.

    Attributes:
        sampling: For its random numbers, and for any new fit that it makes.
        parallel: Where those fits run.
        cmb: The CMB's optical depths, one row each, that `tension` tests.
    """

    sampling: Sampling = DEFAULT_SAMPLING
    parallel: Parallel = SERIAL
    cmb: tuple[Measurements, ...] = ()


DEFAULT_SETTINGS = CheckSettings()


@dataclass(frozen=True, eq=False)
class CheckResult(ABC):
    """What a check found. A subclass's fields are the keys of its entry in checks.json."""

    @property
    @abstractmethod
    def remarks(self) -> list[str]:
        """The conclusions, as sentences for the user."""
