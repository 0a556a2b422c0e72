"""eor_ska: the 21 cm power spectrum that SKA-Low would measure, over k, mu and redshift."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.parts import Needs
from eor_gp.base.storage import write_columns
from eor_gp.datasets.power_21 import POWER_TITLES, read_power_21
from eor_gp.likelihoods.base import DataSource, Forecast, Linearise, Nuisance, UVInformation
from eor_gp.reionization.history import Z_START
from eor_gp.theory.power import K_MIN
from eor_gp.theory.prediction import Prediction

from .instrument import CORE_STATIONS, Cells, Instrument, distance, observed_cells, reference_background
from .signal import BIAS_EXPONENT, SIGNALS, choose_signal

MAX_BINS = 200
MAX_CELLS = 100_000
MAX_K = 10.0  # 1/Mpc
_Z_STEP = 0.25
_MARGIN = 1.5  # by which another cosmology may stretch a wavenumber
_POSITIVE = (
    *("stations", "station_m", "max_baseline_m", "channel_MHz", "sky_K", "hours", "area_deg2"),
    *("z_bins", "k_bins", "mu_bins", "theory_error_dk", "theory_error_dz"),
)
_NOT_NEGATIVE = ("min_baseline_m", "receiver_K", "wedge_buffer", "k_parallel_min")


def sprenger_error(k: Array, z: Array) -> Array:
    """The fractional error of a non-linear matter spectrum: Sprenger et al. (2019), as in MontePython."""
    x = k / (FIDUCIAL["h"] * (1 + z) ** (2 / (2 + FIDUCIAL["n_s"])))
    return np.where(x < 0.3, 0.014806 * np.exp(0.75056 * np.log10(x)), 0.022047 * np.exp(1.512 * np.log10(x)))


@dataclass(kw_only=True, eq=False)
class PowerSpectrum(Forecast):
    """Gaussian in the power of each cell, with errors that belong to the data and not to the model.

    The instrument's options are those of `Instrument`; None keeps the figure of the `array`.
    """

    name = "eor_ska"
    signal: str = "patchy"
    bias_exponent: float = BIAS_EXPONENT
    array: str = "AA4"
    stations: int | None = None
    station_m: float | None = None
    max_baseline_m: float | None = None
    min_baseline_m: float | None = None
    channel_MHz: float | None = None
    receiver_K: float | None = None
    sky_K: float | None = None
    hours: float | None = None
    area_deg2: float | None = None
    wedge_deg: float | None = None
    wedge_buffer: float | None = None
    k_parallel_min: float | None = None
    z_min: float = 6.0
    z_max: float = 12.0
    k_max: float = 0.6
    z_bins: int | None = None  # by default, enough for ln L to have converged
    k_bins: int | None = None
    mu_bins: int | None = None
    theory_error: float | str = 0.1  # a fraction of the signal, or "sprenger"
    theory_error_dk: float = 0.034  # the lengths over which that error is correlated
    theory_error_dz: float = 1.0

    def __post_init__(self) -> None:
        self._check_options()
        given = {f.name: getattr(self, f.name) for f in fields(Instrument)}
        self.instrument = Instrument(
            **{"stations": CORE_STATIONS[self.array]} | {k: v for k, v in given.items() if v is not None}
        )
        self._check_instrument()
        self.cells: Cells | None = None  # None for data that bring their own errors
        if self.data_file:
            self._read(self.data_file)
        else:
            self._lay_out()
        self.model = choose_signal(self.signal, self.bias_exponent, self.z, self.k)
        self._ln_k, self._mu2 = np.log(self.k), self.mu**2
        beam = self.instrument.resolution(self.k, self.mu, self.z[:, None])
        self._resolution = np.ones_like(beam) if self.data_file else beam  # a table has it divided out
        self._reference = reference_background().hubble(self.z), distance(self.z)

    def _check_options(self) -> None:
        self.require(self.signal in SIGNALS, "signal", f"a known model ({suggest(self.signal, SIGNALS)})")
        hint = suggest(self.array, CORE_STATIONS)
        self.require(self.array in CORE_STATIONS, "array", f"a known array ({hint})")
        for option in (*_POSITIVE, *_NOT_NEGATIVE):
            value, strict = getattr(self, option), option in _POSITIVE
            allowed = value is None or 0 < value < np.inf or (value == 0 and not strict)
            self.require(allowed, option, "positive" if strict else "0 or more")
        self.require(self.wedge_deg is None or 0 <= self.wedge_deg <= 90, "wedge_deg", "from 0 to 90")
        self.require(0 < self.z_min < self.z_max, "z_min", "above 0 and below z_max")
        self.require(self.z_max <= Z_START, "z_max", f"at most {Z_START:g}")
        self.require(2 * K_MIN < self.k_max <= MAX_K, "k_max", f"from {2 * K_MIN} to {MAX_K:g} /Mpc")
        error = self.theory_error
        allowed = error == "sprenger" if isinstance(error, str) else 0 <= error <= 1
        self.require(allowed, "theory_error", "a fraction from 0 to 1, or 'sprenger'")
        for option in ("z_bins", "k_bins", "mu_bins"):
            self.require((getattr(self, option) or 1) <= MAX_BINS, option, f"at most {MAX_BINS}")

    def _check_instrument(self) -> None:
        given = [option for option in ("max_baseline_m", "station_m", "stations") if getattr(self, option)]
        if self.instrument.covering_fraction > 1:
            raise InputError(
                f"{self.name}'s stations would cover {self.instrument.covering_fraction:.3g} times the area "
                "within max_baseline_m. Lengths are in metres.",
                name=f"{self.name}.{given[0]}",
            )
        shorter = self.instrument.min_baseline_m < self.instrument.max_baseline_m
        self.require(shorter, "min_baseline_m", "below max_baseline_m")

    def _lay_out(self) -> None:
        z_bins = self.z_bins or max(8, round((self.z_max - self.z_min) / _Z_STEP))
        edges = np.linspace(self.z_min, self.z_max, z_bins + 1)
        self.cells = cells = observed_cells(self.instrument, edges, self.k_max, self.k_bins, self.mu_bins)
        if cells.modes.size > MAX_CELLS:
            raise InputError(
                f"{self.name} has {cells.modes.size:,} cells of z, k and mu. The limit is {MAX_CELLS:,}."
            )
        self.used = cells.flat((cells.modes > 0) & (cells.k >= _MARGIN * K_MIN))
        if not self.used.any():
            raise InputError(
                f"{self.name} measures no mode: its baselines, wedge and k_parallel_min leave none "
                f"below k_max = {self.k_max:g} /Mpc."
            )
        self.z, self.mu = cells.z.ravel(), cells.flat(cells.mu)
        self.k = cells.flat(np.maximum(cells.k, _MARGIN * K_MIN))
        self.observed, self.sigma = np.zeros(self.k.shape), np.full(self.k.shape, np.inf)

    def _read(self, path: str) -> None:
        rows = read_power_21(path, z_max=Z_START, k_range=(_MARGIN * K_MIN, MAX_K), max_cells=MAX_CELLS)
        self.z, row, counts = np.unique(rows.z, return_inverse=True, return_counts=True)
        self.used = np.arange(counts.max()) < counts[:, None]
        padded = np.tile(np.array([rows.k[0], 0, 0, np.inf])[:, None, None], (1, *self.used.shape))
        padded[:, self.used] = np.array([rows.k, rows.mu, rows.power, rows.sigma])[:, np.argsort(row)]
        self.k, self.mu, self.observed, self.sigma = padded

    @property
    def needs(self) -> Needs:
        return self.model.needs(
            float(np.ceil(10 * _MARGIN * self.k.max()) / 10), float(np.ceil(self.z.max()))
        )

    @property
    def nuisance(self) -> Mapping[str, Nuisance]:
        return {**self.model.nuisance, "sigma_nl": Nuisance(1.0, sd=0.3, label=r"\sigma_{\rm nl}")}

    @property
    def source(self) -> DataSource:
        return replace(super().source, points=int(self.used.sum()))

    def power(self, prediction: Prediction, nuisance: Values) -> Array:
        """Eq. 14 of Mukherjee, Dey & Pal (2024), less its noise: (samples, redshifts, modes)."""
        background, (hubble, chi) = prediction.background, self._reference
        along = (background.hubble(self.z) / hubble)[..., None]
        across = (chi / background.transverse_distance(self.z))[..., None]

        parallel = along**2 * self._mu2
        stretch = parallel + across**2 * (1 - self._mu2)  # (k / k_reference)^2
        signal = self.model.power(
            prediction, nuisance, self.z, self._ln_k + 0.5 * np.log(stretch), parallel / stretch
        )
        fingers = np.exp(-(nuisance["sigma_nl"][:, None, None] ** 2) * self.k**2 * parallel)
        return signal * fingers * (across**2 * along) * self._resolution

    def variances(self, signal: Array) -> dict[str, Array]:
        """What each cause adds to the variance of each cell's power, (redshifts, modes), given its `signal`."""
        cells = self.cells
        assert cells is not None
        modes, noise = cells.flat(cells.modes), self.instrument.noise_power(self.z)[:, None]
        fraction = self.theory_error
        error = sprenger_error(self.k, self.z[:, None]) if isinstance(fraction, str) else fraction
        # A model that errs at one redshift errs at those nearby, so the error outlasts the signal.
        nearby = np.exp(-2 * ((self.z - self.z[:, None]) / self.theory_error_dz) ** 2)
        typical = nearby @ signal / nearby.sum(axis=1)[:, None]
        step = (self.z_max - self.z_min) / len(self.z)
        depth = min(self.theory_error_dz, self.z_max - self.z_min)
        with np.errstate(divide="ignore", invalid="ignore"):
            # The number of cells like this one that share an error.
            shell = cells.flat(cells.modes.sum(axis=2, keepdims=True) / cells.width)
            sharing = shell * self.theory_error_dk * depth / (step * modes)
            parts = {
                "noise": noise**2 / modes,
                "sample": signal * (signal + 2 * noise) / modes,
                "theory": sharing * (error * typical) ** 2,
            }
        return {cause: np.where(self.used, part, np.inf) for cause, part in parts.items()}

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        pulls = (self.power(prediction, nuisance) - self.observed) * (1 / self.sigma)
        return -0.5 * np.einsum("nzm,nzm->n", pulls, pulls)

    def uv_information(self, linearise: Linearise) -> UVInformation | None:
        """The cells hold the UV curve far more tightly than the UV data do."""

        def pulls(prediction: Prediction, nuisance: Values) -> Array:
            return ((self.power(prediction, nuisance) - self.observed) / self.sigma)[:, self.used]

        return linearise(pulls)

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        self.observed = self.power(prediction, nuisance)[0]
        if self.cells:
            self.sigma = np.sqrt(np.sum([*self.variances(self.observed).values()], axis=0))
        if rng:
            self.observed[self.used] += rng.normal(0, self.sigma[self.used])

    def write(self, folder: Path) -> dict[str, str]:
        file, z = f"{self.name}.txt", np.broadcast_to(self.z[:, None], self.k.shape)
        beam = np.where(self.used, self._resolution, 1.0)
        columns = (z, self.k, self.mu, self.observed / beam, self.sigma / beam)
        write_columns(
            folder / file, {t: c[self.used] for t, c in zip(POWER_TITLES, columns, strict=True)}, 12
        )
        return {"data_file": file}
