"""What the likelihoods of the CMB's band powers share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array, Mask, Values
from eor_gp.base.parameters import Interest, Parameter
from eor_gp.base.parts import Needs
from eor_gp.datasets.cosmology import BandData, load_bands
from eor_gp.theory.cmb import BandPowers
from eor_gp.theory.prediction import Prediction

from .base import Calibration, DataSource, Likelihood
from .correlated import gaussian_loglike, whitening_of

PLANCK_CALIBRATION: Mapping[str, Parameter] = {
    "A_planck": Calibration(
        1.0, lower=0.9, upper=1.1, step=0.0025, sd=0.0025, label=r"A_{\rm Planck}", interest=Interest.LOW
    )
}


@dataclass(kw_only=True, eq=False)
class BandLikelihood(Likelihood):
    """Gaussian in band powers that are linear in the lensed spectra. A subclass lists its data sets.

    Attributes:
        dataset: A shipped set.
    """

    dataset: str

    def __post_init__(self) -> None:
        self.require_known_choices()
        self._fitted = np.flatnonzero(self.fitted_bands())
        self._whitening = whitening_of(self.data.covariance[np.ix_(self._fitted, self._fitted)])

    @property
    def observable(self) -> BandPowers:
        """The theory's side of the data set."""
        return BandPowers(self.dataset)

    @property
    def data(self) -> BandData:
        """All the bands, whether they are fitted or not."""
        return load_bands(self.observable.dataset)

    @property
    def needs(self) -> Needs:
        """The band powers."""
        return Needs(observables=(self.observable,))

    @property
    def nuisance(self) -> Mapping[str, Parameter]:
        """Planck's calibration."""
        return PLANCK_CALIBRATION

    @property
    def source(self) -> DataSource:
        """The set's name and papers, and the number of bands that are fitted."""
        return DataSource(self.dataset, len(self._fitted), self.data.references)

    def fitted_bands(self) -> Mask:
        """Which bands are fitted: (bands,). By default, all."""
        return np.ones(len(self.data.values), dtype=bool)

    def calibration(self, spectrum: str, nuisance: Values) -> Array:
        """What the theory's `spectrum` is divided by: (samples,) or (1,). The lensing potential has none."""
        return np.ones(1) if spectrum == "pp" else nuisance["A_planck"] ** 2

    def model(self, prediction: Prediction, nuisance: Values) -> Array:
        """The calibrated band powers: (samples, bands)."""
        data = self.data
        terms = {
            spectrum: powers / self.calibration(spectrum, nuisance)[:, None]
            for spectrum, powers in prediction.of(self.observable).items()
        }
        samples = max(map(len, terms.values()))
        total = np.tile(data.offset, (samples, 1))
        for spectrum, term in terms.items():
            total[:, data.windows[spectrum].bands] += term
        return total

    def residuals(self, prediction: Prediction, nuisance: Values) -> Array:
        """Model less data, in the quantity that is Gaussian: (samples, bands)."""
        return self.model(prediction, nuisance) - self.data.values

    def loglike(self, prediction: Prediction, nuisance: Values) -> Array:
        """ln L of the fitted bands: (samples,)."""
        fitted = self.residuals(prediction, nuisance).take(self._fitted, axis=1)
        return self.ln_normalisation + gaussian_loglike(fitted, self._whitening)
