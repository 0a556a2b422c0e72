"""eor_planck_mock: a Planck-like CMB experiment, with the likelihood of Perotto et al. (2006)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array, Values
from eor_gp.base.kernels import kernel
from eor_gp.base.parts import Needs
from eor_gp.base.storage import write_columns
from eor_gp.datasets.cmb_spectra import SPECTRA_TITLES, read_cmb_noise, read_cmb_spectra
from eor_gp.theory.prediction import Prediction

from .base import DataSource, Forecast
from .overlap import CMB_TAU

MAX_L = 10_000
_ARCMIN = np.radians(1 / 60)


def channel_noise(ell: Array, fwhm_arcmin: Sequence[float], sigma_uK_arcmin: Sequence[float]) -> Array:
    """N_l in muK^2 of the channels' inverse-variance sum."""
    beams = np.exp(-np.outer(ell * (ell + 1), np.square(fwhm_arcmin)) * _ARCMIN**2 / (8 * np.log(2)))
    return 1 / np.maximum(beams @ np.multiply(sigma_uK_arcmin, _ARCMIN) ** -2.0, 1e-30)


@dataclass(kw_only=True, eq=False)
class PlanckMock(Forecast):
    """Lensed TT, TE and EE, and the lensing deflection if `noise_file` gives its noise."""

    name = "eor_planck_mock"
    uses = frozenset({CMB_TAU})
    l_min: int = 2
    l_max: int = 3000
    f_sky: float = 0.57
    # Planck's 100 and 143 GHz channels: Brinckmann et al. (2019).
    fwhm_arcmin: list[float] = field(default_factory=lambda: [10.0, 7.1])
    sigma_T: list[float] = field(default_factory=lambda: [68.0, 42.6])  # muK arcmin
    sigma_P: list[float] = field(default_factory=lambda: [109.0, 80.94])
    noise_file: str | None = None  # in place of the channels: l, N_TT, N_EE, and l (l + 1) N_dd / 2 pi
    lensing: bool | None = None  # by default, whether the noise file has its column

    def __post_init__(self) -> None:
        self.require(2 <= self.l_max <= MAX_L, "l_max", f"from 2 to {MAX_L}")
        self.require(2 <= self.l_min <= self.l_max, "l_min", "from 2 to l_max")
        self.require(0 < self.f_sky <= 1, "f_sky", "above 0 and at most 1")
        self.ell = np.arange(self.l_min, self.l_max + 1.0)
        self._modes = (2 * self.ell + 1) * self.f_sky
        self.noise = self._tabulated_noise(self.noise_file) if self.noise_file else self._channel_noise()
        self.require(not self.lensing or len(self.noise) == 3, "lensing", "False without a noise file's N_dd")
        self.noise = self.noise[:2] if self.lensing is False else self.noise
        self._lensed = len(self.noise) == 3
        self.observed = self._data(self.data_file) if self.data_file else np.ones((4, len(self.ell)))

    def _channel_noise(self) -> Array:
        for option in ("fwhm_arcmin", "sigma_T", "sigma_P"):
            values = getattr(self, option)
            fits = len(values) == len(self.fwhm_arcmin) > 0 and min(values) > 0
            self.require(fits, option, "a list with one positive number for each channel of fwhm_arcmin")
        return np.array([channel_noise(self.ell, self.fwhm_arcmin, s) for s in (self.sigma_T, self.sigma_P)])

    def _tabulated_noise(self, path: str) -> Array:
        return read_cmb_noise(path, self.ell).stacked()

    def _data(self, path: str) -> Array:
        spectra = read_cmb_spectra(
            path, self.ell, noise_tt=self.noise[0], modes=self._modes, lensing=self._lensed
        )
        return spectra.stacked()

    @property
    def needs(self) -> Needs:
        return Needs(l_max=self.l_max)

    @property
    def source(self) -> DataSource:
        return replace(super().source, points=(3 + self._lensed) * len(self.ell))

    def _spectra(self, prediction: Prediction) -> list[Array]:
        """TT, EE, TE, and with lensing dd, without noise."""
        cl, rows = prediction.spectra.cl, slice(self.l_min, self.l_max + 1)
        deflection = [self.ell * (self.ell + 1) * cl["pp"][:, rows]] if self._lensed else []
        return [cl[name][:, rows] for name in ("tt", "ee", "te")] + deflection

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        cl = prediction.spectra.cl
        traces, ratios = _compare(cl["tt"], cl["ee"], cl["te"], self.l_min, self.noise, self.observed)
        chi2 = (traces - np.log(ratios, out=ratios)) @ self._modes
        if self._lensed:
            ratios = self.observed[3] / (self._spectra(prediction)[3] + self.noise[2])
            chi2 += (ratios - 1 - np.log(ratios)) @ self._modes
        return -chi2 / 2

    def simulate(self, prediction: Prediction, nuisance: Values, rng: np.random.Generator | None) -> None:
        self.observed = np.array(self._spectra(prediction))[:, 0] + np.insert(self.noise, 2, 0.0, axis=0)
        if rng:
            self.require(self._modes[0] > 1, "l_min", "high enough that (2 l + 1) f_sky passes 1")
            # Bartlett's decomposition of a Wishart matrix.
            tt, ee, te = self.observed[:3]
            first, second = np.sqrt(rng.chisquare([self._modes, self._modes - 1]))
            slope, rest = te / np.sqrt(tt), np.sqrt(ee - te**2 / tt)
            T, E = np.sqrt(tt) * first, slope * first + rest * rng.standard_normal(len(tt))
            self.observed[:3] = np.array([T**2, E**2 + (rest * second) ** 2, T * E]) / self._modes
            self.observed[3:] *= rng.chisquare(self._modes) / self._modes

    def write(self, folder: Path) -> dict[str, str]:
        file = f"{self.name}.txt"
        write_columns(folder / file, dict(zip(SPECTRA_TITLES, [self.ell, *self.observed], strict=False)), 13)
        return {"data_file": file}


@kernel(fastmath={"contract"})
def _compare(tt: Array, ee: Array, te: Array, l_min: int, noise: Array, data: Array) -> tuple[Array, Array]:
    """The trace, less 2, and the determinant of C^-1 C_observed: each (samples, multipoles)."""
    traces, ratios = np.empty((len(tt), data.shape[1])), np.empty((len(tt), data.shape[1]))
    observed = data[0] * data[1] - data[2] ** 2
    for sample in range(len(tt)):
        TT, EE, TE = tt[sample, l_min:], ee[sample, l_min:], te[sample, l_min:]
        for i in range(data.shape[1]):
            T, E, X = TT[i] + noise[0, i], EE[i] + noise[1, i], TE[i]
            inverse = 1 / (T * E - X * X) if T > 0 else np.nan
            traces[sample, i] = (T * data[1, i] + E * data[0, i] - 2 * X * data[2, i]) * inverse - 2
            ratios[sample, i] = observed[i] * inverse
    return traces, ratios
