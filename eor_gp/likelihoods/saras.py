"""eor_saras: the sky-averaged 21 cm spectrum."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.cosmology import NU_21
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.parts import Needs
from eor_gp.base.storage import write_columns
from eor_gp.datasets.global_spectrum import load_spectrum
from eor_gp.reionization.history import Z_START
from eor_gp.reionization.signal import global_signal, sky_temperature
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Forecast

# Edges and channel width, in MHz. The edges are from Patra et al. (2013) and Singh et al. (2018).
BANDS = {"saras": (87.5, 175.0, 0.085), "saras2": (110.0, 200.0, 0.122)}
MAX_CHANNELS = 100_000
MAX_TERMS = 12
_LOWEST = NU_21 / (1 + Z_START)


@dataclass(kw_only=True, eq=False)
class GlobalSignal(Forecast):
    """Radiometer noise, and a foreground of `foreground_terms` terms that is marginalised with flat priors."""

    name = "eor_saras"
    mock_options = (*Forecast.mock_options, "hours")
    band: str | list[float] = "saras2"  # a name, or [lowest, highest] in MHz
    channel_MHz: float | None = None
    hours: float = 63.0
    foreground_terms: int = 5

    def __post_init__(self) -> None:
        self.require(self.hours > 0, "hours", "positive")
        self.require(0 <= self.foreground_terms <= MAX_TERMS, "foreground_terms", f"from 0 to {MAX_TERMS}")
        self.require(self.channel_MHz is None or self.channel_MHz > 0, "channel_MHz", "positive")
        spectrum = load_spectrum(self.data_file) if self.data_file else None
        self.nu = spectrum.nu if spectrum else self._channels()
        if len(self.nu) < self.foreground_terms + 2 or not _LOWEST <= self.nu.min() <= self.nu.max() <= NU_21:
            raise InputError(
                f"{self.name} has {len(self.nu)} channels from {self.nu.min():g} to {self.nu.max():g} MHz. "
                f"It needs at least {self.foreground_terms + 2}, between {_LOWEST:.1f} and {NU_21:.0f} MHz."
            )
        self.temperature = spectrum.temperature if spectrum else np.zeros(len(self.nu))
        width = self.channel_MHz or np.median(np.abs(np.diff(self.nu)))
        radiometer = sky_temperature(self.nu) / np.sqrt(1e6 * width * 3600 * self.hours)
        unused = spectrum is not None and spectrum.sigma is not None and self.hours != GlobalSignal.hours
        self.require(not unused, "hours", "left out, since data_file has its own errors")
        self.sigma = radiometer if spectrum is None or spectrum.sigma is None else spectrum.sigma

        x = np.log(self.nu / self.nu.min()) / np.log(self.nu.max() / self.nu.min())
        shapes = np.polynomial.legendre.legvander(2 * x - 1, MAX_TERMS)[:, : self.foreground_terms]
        self._smooth = np.linalg.qr(shapes * (sky_temperature(self.nu) / self.sigma)[:, None])[0]

    def _channels(self) -> Array:
        if isinstance(self.band, str):
            self.require(self.band in BANDS, "band", f"a known band ({suggest(self.band, BANDS)})")
            low, high, width = BANDS[self.band]
        else:
            self.require(
                len(self.band) == 2 and self.band[0] < self.band[1], "band", "[lowest, highest] in MHz"
            )
            low, high, width = *self.band, BANDS["saras2"][2]
        width = self.channel_MHz or width
        count = int((high - low) / width + 1e-9)
        self.require(
            1 <= count <= MAX_CHANNELS, "channel_MHz", f"such that the band has 1 to {MAX_CHANNELS} channels"
        )
        return low + width * (np.arange(count) + 0.5)

    @property
    def needs(self) -> Needs:
        return Needs(history=True, volume=False)

    @property
    def source(self) -> DataSource:
        return replace(super().source, points=len(self.nu))

    def signal(self, prediction: Prediction) -> Array:
        """(samples, channels), in mK."""
        return global_signal(NU_21 / self.nu - 1, prediction.history)

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        data = self.temperature / self.sigma
        # The foreground leaves the data first: it is 10^5 times the noise, and its square would swamp chi^2.
        residuals = self.signal(prediction) / self.sigma - (data - self._smooth @ (data @ self._smooth))
        absorbed = residuals @ self._smooth
        return -0.5 * (
            np.einsum("ni,ni->n", residuals, residuals) - np.einsum("ni,ni->n", absorbed, absorbed)
        )

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        noise = self.sigma * rng.standard_normal(len(self.nu)) if rng else 0.0
        foreground = sky_temperature(self.nu) if self.foreground_terms else 0.0
        self.temperature = self.signal(prediction)[0] + foreground + noise

    def write(self, folder: Path) -> dict[str, str]:
        file = f"{self.name}.txt"
        write_columns(
            folder / file, {"nu_MHz": self.nu, "T_mK": self.temperature, "sigma_mK": self.sigma}, digits=13
        )
        return {"data_file": file}
