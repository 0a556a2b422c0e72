"""What every likelihood offers the engines."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError
from eor_gp.theory.pipeline import Prediction
from eor_gp.theory.spectra import Needs


@dataclass(frozen=True)
class Nuisance:
    default: float
    sd: float | None = None  # of the Gaussian prior around `default` that eor_prior applies


@dataclass(frozen=True)
class DataSource:
    """What a summary says of a likelihood's data."""

    name: str
    points: int | None = None
    references: tuple[str, ...] = ()  # the papers to cite
    remarks: tuple[str, ...] = ()  # what was assumed or converted


@dataclass(kw_only=True, eq=False)
class Likelihood(ABC):
    """A dataclass whose fields are its options. Options named `dataset` or `..._file` may be paths.

    ln L is -chi^2 / 2, with no constant.
    """

    name: ClassVar[str]
    conflicts: ClassVar[Mapping[str, str]] = {}  # patterns of names that it cannot be run with, and why

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def nuisance(self) -> Mapping[str, Nuisance]:
        return {}

    @property
    def source(self) -> DataSource:
        return DataSource("")

    @abstractmethod
    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """ln L of each sample, or of length 1 if all samples agree. NaN rejects a sample."""

    def require(self, condition: object, option: str, expected: str) -> None:
        if not condition:
            key = f"{self.name}.{option}"
            raise InputError(f"{key} must be {expected}, not {getattr(self, option)!r}.", name=key)


@dataclass(kw_only=True, eq=False)
class Mockable(Likelihood):
    """A likelihood that can fit a mock, made at the run's central values as changed by `fiducial`."""

    fiducial: dict[str, float] = field(default_factory=dict)
    absorbed: ClassVar[tuple[str, ...]] = ("mock", "fiducial")  # options that written data make idle

    @classmethod
    def centred(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """`options`, changed so that a mock follows the run's central values."""
        return {option: value for option, value in options.items() if option != "fiducial"}

    @property
    @abstractmethod
    def is_mock(self) -> bool: ...

    @abstractmethod
    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        """Replace the data by the prediction for a batch of one, with noise if there is an `rng`."""

    @abstractmethod
    def write(self, folder: Path) -> dict[str, str]:
        """Write the data to a file in `folder`, and return the option with which this likelihood fits it."""


@dataclass(kw_only=True, eq=False)
class Forecast(Mockable):
    """It fits `data_file` if that is given, and otherwise a noiseless mock."""

    data_file: str | None = None

    @property
    def is_mock(self) -> bool:
        return self.data_file is None

    @property
    def source(self) -> DataSource:
        return DataSource(Path(self.data_file).name if self.data_file else "mock")
