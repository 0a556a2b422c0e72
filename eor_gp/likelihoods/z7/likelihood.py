"""eor_z7: the 21 cm and matter spectra of a box at z = 7, after Maity (2025)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.parts import Needs
from eor_gp.likelihoods.base import DataSource, Forecast
from eor_gp.likelihoods.ska.instrument import CORE_STATIONS, Instrument
from eor_gp.reionization.emulator.emulator import Emulated, load_emulator
from eor_gp.reionization.emulator.spectra import BINS, PAPER_BINS
from eor_gp.reionization.emulator_tables import load_mock
from eor_gp.theory.bubbles import Bubbles, emulator_inputs
from eor_gp.theory.prediction import Prediction

from .errors import emulator_correlation, nearest_model, sample_covariance, ska_errors
from .layout import AUTO, BIAS, CROSS, MATTER, OBSERVABLES, Layout, read_spectra, write_spectra

ZETAS = (10.0, 15.0, 20.0)  # of the shipped simulations
_CHOICES = {
    "mock": ("simulation", "emulator"),
    "covariance": ("simulated", "diagonal"),
    "array": CORE_STATIONS,
}
_COSMOLOGY = ("Omega_m", "Omega_b", "h", "sigma8", "n_s")
_REFERENCE = "Maity 2025, arXiv:2509.05096"


@dataclass(kw_only=True, eq=False)
class BoxSpectra(Forecast):
    """Gaussian, with a covariance that is frozen at the emulator's model nearest to the data."""

    name = "eor_z7"
    observables: list[str] = field(default_factory=lambda: [AUTO, CROSS, MATTER])
    bins: list[int] | None = None  # of the emulator's ten, from 0. By default the paper's, or the file's
    bias_bins: int = BINS  # how many of them, from the lowest k, bias2 keeps
    signed_cross: bool = True
    mock: str = "simulation"
    mock_zeta: float = 15.0  # which of the shipped simulations
    error: float | str = 0.05  # a fraction of each value, or "ska"
    covariance: str = "simulated"
    boxes: float = 1.0  # the survey's volume
    array: str = "AA*"
    hours: float = Instrument.hours
    wedge_deg: float = Instrument.wedge_deg
    k_parallel_min: float = Instrument.k_parallel_min
    emulator_file: str | None = None

    def __post_init__(self) -> None:
        self._check_options()
        self.bubbles = Bubbles(emulator_file=self.emulator_file)
        self.emulator = self.bubbles.emulator
        self._simulated = self.is_mock and self.mock == "simulation"
        if self._simulated or self.covariance == "simulated":
            same = np.allclose(self.emulator.k, load_emulator().k)
            others = "of the shipped box, unless covariance is 'diagonal' and the mock is the emulator's"
            self.require(same, "emulator_file", others)
        if self.data_file:
            self.layout, self.observed, self.errors = read_spectra(
                self.data_file, self._layout, self.emulator.k
            )
            self._freeze()
        else:
            self.layout = self._layout([*range(BINS)[PAPER_BINS]])
        if self._simulated:
            model = load_mock(self.mock_zeta).parameters
            shipped = {name: model[name] for name in (*_COSMOLOGY, "zeta", "log10_Mmin")}
            self.fiducial = shipped | self.fiducial

    def _check_options(self) -> None:
        for option, known in _CHOICES.items():
            value = getattr(self, option)
            self.require(value in known, option, f"a known choice ({suggest(value, known)})")
        for name in self.observables:
            self.require(name in OBSERVABLES, "observables", f"known names ({suggest(name, OBSERVABLES)})")
        self.require(0 < len(self.observables) == len({*self.observables}), "observables", "distinct names")
        redundant = {CROSS, BIAS, MATTER} <= {*self.observables}
        self.require(not redundant, "observables", f"without {BIAS}, which {CROSS} and {MATTER} fix")
        distinct = self.bins is None or 0 < len(self.bins) == len({*self.bins} & {*range(BINS)})
        self.require(distinct, "bins", f"distinct numbers from 0 to {BINS - 1}")
        self.require(self.mock_zeta in ZETAS, "mock_zeta", "10, 15 or 20")
        self.require(self.bias_bins > 0, "bias_bins", "positive")
        allowed = self.error == "ska" if isinstance(self.error, str) else 0 <= self.error <= 1
        self.require(allowed, "error", "a fraction from 0 to 1, or 'ska'")
        for option in ("boxes", "hours"):
            self.require(0 < getattr(self, option) < np.inf, option, "positive")
        self.require(0 <= self.wedge_deg <= 90, "wedge_deg", "from 0 to 90")
        self.require(0 <= self.k_parallel_min < np.inf, "k_parallel_min", "0 or more")
        ska = self.error == "ska"
        for options, used, condition in (
            (("array", "hours", "wedge_deg", "k_parallel_min"), ska, "error is 'ska'"),
            (
                ("boxes",),
                ska or self.covariance == "simulated",
                "covariance is 'simulated' or error is 'ska'",
            ),
            (("mock_zeta",), self.mock == "simulation", "mock is 'simulation'"),
        ):
            for option in options:
                if not used and getattr(self, option) != getattr(BoxSpectra, option):
                    key = f"{self.name}.{option}"
                    raise InputError(f"{key} has no effect unless {condition}.", name=key)

    @classmethod
    def centred(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The simulated mocks exist only at their own parameters."""
        kept = {option: value for option, value in super().centred(options).items() if option != "mock_zeta"}
        return kept | {"mock": "emulator"}

    def _layout(self, default_bins: list[int]) -> Layout:
        bins = sorted(self.bins or default_bins)
        kept = {name: bins[: self.bias_bins if name == BIAS else None] for name in self.observables}
        return Layout(kept, self.signed_cross)

    @property
    def needs(self) -> Needs:
        return Needs(observables=(self.bubbles,))

    @property
    def fiducial_advice(self) -> str:
        return (
            "The shipped mock of eor_z7 sets Omega_m, Omega_b, h and sigma8. Write the run in those, "
            "or fit a mock at its own values with eor_z7.mock = 'emulator'."
        )

    @property
    def source(self) -> DataSource:
        name, ranges = super().source.name, self.emulator.ranges
        box = ", ".join("{} {:g} to {:g}".format(key, *ranges[key]) for key in _COSMOLOGY)
        remarks = [f"Whatever the run's bounds, the emulator keeps to {box}."]
        if self._simulated:
            name = f"mock: the mean of {len(load_mock().realizations.Q_HI)} simulations"
            values = ", ".join(f"{key} = {value:g}" for key, value in self.fiducial.items())
            remarks.append(f"{self.name}'s simulations have {values}.")
        neutral = self._model.Q_HI.item()
        if self.covariance == "simulated" and abs(self._boxes.mean.Q_HI - neutral) > 0.1:
            remarks.append(
                f"{self.name}'s sample covariance was measured at Q_HI = {self._boxes.mean.Q_HI:.2f} and scaled "
                f"to these data, which are near {neutral:.2f}. It is only a rough one there."
            )
        return DataSource(name, len(self.observed), (_REFERENCE,), tuple(remarks))

    def _measurement_errors(self, model: Emulated) -> Array:
        if not isinstance(self.error, str):
            return self.error * np.abs(self.layout.values(model))
        cuts = {"hours": self.hours, "wedge_deg": self.wedge_deg, "k_parallel_min": self.k_parallel_min}
        instrument = Instrument(stations=CORE_STATIONS[self.array], **cuts)
        whole = self.covariance == "diagonal"
        found = ska_errors(instrument, self.emulator, model, whole)
        errors = self.layout.pick(found.__getitem__)
        signs = np.ones(BINS) if self.signed_cross else np.sign(model.cross)
        absent = dict.fromkeys(OBSERVABLES, np.zeros((BINS, BINS)))
        auto = self.layout.pick((absent | {AUTO: np.diag(found["correlation"])}).__getitem__)
        cross = self.layout.pick((absent | {CROSS: np.diag(signs)}).__getitem__)
        self._correlation += auto.T @ cross + cross.T @ auto
        if not np.isfinite(errors).all():
            raise InputError(
                f"The SKA measures no mode in bin {self.layout.bin_of(np.isfinite(errors).argmin())} of {self.name}. "
                "Leave it out of bins, or lower wedge_deg or k_parallel_min.",
                name=f"{self.name}.error",
            )
        return errors / np.sqrt(self.boxes)

    def _freeze(self, model: Emulated | None = None) -> None:
        """Fix the covariance at a smooth `model`: errors that followed noisy values would favour the low ones."""
        layout = self.layout
        self._model = model = model or nearest_model(self.emulator, layout, self.observed, self.errors)
        self._correlation = np.eye(len(self.errors))  # of the measurement errors
        self.errors = np.where(np.isnan(self.errors), self._measurement_errors(model), self.errors)
        emulated = layout.pick(model.error)
        covariance = np.diag(self.errors**2 + emulated**2)
        if self.covariance == "simulated":
            self._boxes = min(map(load_mock, ZETAS), key=lambda mock: abs(mock.mean.Q_HI - model.Q_HI))
            covariance = self._correlation * np.outer(self.errors, self.errors)
            covariance += sample_covariance(self._boxes, layout, model) / self.boxes
            covariance += emulator_correlation(layout) * np.outer(emulated, emulated)
        if not np.all(np.diag(covariance) > 0):
            raise InputError(
                f"{self.name} has nothing to fit: its data are those of fully ionized gas.", name=self.name
            )
        self.covariance_matrix, self._factor = covariance, np.linalg.cholesky(covariance)
        self._whiten = np.linalg.inv(self._factor).T

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        pulls = (self.layout.values(prediction.of(self.bubbles)) - self.observed) @ self._whiten
        return -0.5 * np.einsum("ni,ni->n", pulls, pulls)

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        inputs = {name: value.item() for name, value in emulator_inputs(prediction).items()}
        model = self.emulator(Q_HI=prediction.of(self.bubbles).Q_HI.item(), **inputs)
        self.observed = self.layout.values(model)
        if self._simulated:
            boxes = load_mock(self.mock_zeta)
            for name, value in (inputs | {"zeta": self.fiducial["zeta"]}).items():
                if not np.isclose(value, boxes.parameters[name], rtol=2e-3):
                    raise InputError(
                        f"The simulations of {self.name} have {name} = {boxes.parameters[name]:g}, not {value:g}. "
                        f"Choose others with {self.name}.mock_zeta, or set {self.name}.mock = 'emulator'.",
                        name=f"{self.name}.fiducial",
                    )
            self.observed = self.layout.values(boxes.mean)
        if self.is_mock:
            self.errors = np.full(len(self.observed), np.nan)
        self._freeze(model)
        if rng:
            self.observed = self.layout.folded(
                self.observed + self._factor @ rng.standard_normal(len(self.observed))
            )

    def write(self, folder: Path) -> dict[str, str]:
        file = f"{self.name}.txt"
        write_spectra(folder / file, self.layout, self.emulator.k, self.observed, self.errors)
        return {"data_file": file}
