"""The covariance of eor_z7: the errors of the measurement, the box's sample variance and the emulator's error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.likelihoods.interferometer import Instrument
from eor_gp.reionization.emulator.emulator import Emulated, Emulator
from eor_gp.reionization.emulator.spectra import BinnedSpectra
from eor_gp.reionization.emulator_tables import Mock, load_held_out, load_mock

from .layout import AUTO, CROSS, Layout
from .noise import survey_errors

ZETAS = (10.0, 15.0, 20.0)  # of the shipped simulations
_MID_REIONIZATION = (0.2, 0.7)  # in Q_HI


@dataclass(frozen=True, eq=False, kw_only=True)
class Covariance:
    """The covariance of the data vector, frozen at one model.

    Attributes:
        matrix: (entries, entries).
        errors: The 1 sigma errors of the measurement alone: (entries,).
        model_Q_HI: The neutral fraction of that model.
        sample_Q_HI: That of the simulations which gave the sample covariance, or None if there is none.
    """

    matrix: Array
    errors: Array
    model_Q_HI: float
    sample_Q_HI: float | None

    @cached_property
    def cholesky(self) -> Array:
        """The lower-triangular factor of `matrix`."""
        return np.linalg.cholesky(self.matrix)

    @cached_property
    def whitening(self) -> Array:
        """The matrix that, applied on the right, turns residuals into independent pulls."""
        return np.linalg.inv(self.cholesky).T


@dataclass(frozen=True, kw_only=True)
class ErrorModel:
    """What goes into the covariance.

    Attributes:
        emulator: Gives the box and its bins.
        measurement: The error of each value as a fraction of it, or the instrument that measures it.
        simulated: Whether to add the simulations' sample covariance, and to keep correlations.
        boxes: The survey's volume, in boxes.
    """

    emulator: Emulator
    measurement: float | Instrument
    simulated: bool
    boxes: float

    def covariance(self, layout: Layout, model: Emulated, given_errors: Array | None = None) -> Covariance:
        """The covariance at a smooth model. Errors that followed noisy values would favour the low ones.

        Args:
            layout: Of the data vector.
            model: The spectra, each (bins,).
            given_errors: Errors that replace those of `measurement`, except where they are NaN: (entries,).

        Raises:
            InputError: If the instrument cannot measure a bin, or the gas is fully ionized.
        """
        errors, correlation = self._measurement_errors(layout, model)
        if given_errors is not None:
            errors = np.where(np.isnan(given_errors), errors, given_errors)
        emulator_errors = layout.pick(model.error)
        if self.simulated:
            simulations = _nearest_simulations(model)
            sample_Q_HI = float(simulations.mean.Q_HI)
            matrix = correlation * np.outer(errors, errors)
            matrix += sample_covariance(simulations, layout, model) / self.boxes
            matrix += emulator_correlation(layout) * np.outer(emulator_errors, emulator_errors)
        else:
            sample_Q_HI = None
            matrix = np.diag(errors**2 + emulator_errors**2)
        if not np.all(np.diag(matrix) > 0):
            raise InputError(
                "eor_z7 has nothing to fit: its data are those of fully ionized gas.", name="eor_z7"
            )
        return Covariance(matrix=matrix, errors=errors, model_Q_HI=model.Q_HI.item(), sample_Q_HI=sample_Q_HI)

    def _measurement_errors(self, layout: Layout, model: Emulated) -> tuple[Array, Array]:
        """The errors, (entries,), and their matrix of correlations."""
        correlation = np.eye(len(layout.entries))
        if not isinstance(self.measurement, Instrument):
            return self.measurement * np.abs(layout.values(model)), correlation

        survey = survey_errors(
            self.measurement, self.emulator, model, with_sample_variance=not self.simulated
        )
        errors = layout.pick(lambda name: survey.sigma[name])
        by_bin = survey.correlation if layout.signed else survey.correlation * np.sign(model.cross)
        for position, (name, index) in enumerate(layout.entries):
            if not np.isfinite(errors[position]):
                raise InputError(
                    f"The SKA measures no mode in bin {index} of eor_z7. "
                    "Leave it out of bins, or lower wedge_deg or k_parallel_min.",
                    name="eor_z7.error",
                )
            if name == AUTO and (CROSS, index) in layout.entries:
                partner = layout.entries.index((CROSS, index))
                correlation[position, partner] = by_bin[index]
                correlation[partner, position] = by_bin[index]
        return errors / np.sqrt(self.boxes), correlation


def sample_covariance(simulations: Mock, layout: Layout, model: BinnedSpectra) -> Array:
    """The covariance of one box's data vector: (entries, entries).

    It is that of `simulations`, scaled to the amplitudes of `model`, and widened by the factor of
    Hartlap, Simon & Schneider (2007).
    """
    scaling = layout.scales(model) / layout.scales(simulations.mean)
    vectors = layout.values(simulations.realizations) * scaling
    boxes, entries = vectors.shape
    hartlap = (boxes - 1) / (boxes - entries - 2)
    return hartlap * np.atleast_2d(np.cov(vectors.T))


def emulator_correlation(layout: Layout) -> Array:
    """The correlations of the emulator's errors on held-out simulations in mid-reionization: (entries, entries)."""
    held_out = load_held_out()
    true = held_out.true
    low, high = _MID_REIONIZATION
    kept = np.greater(true.Q_HI, low) & np.less(true.Q_HI, high)
    errors = layout.values(held_out.predicted) - layout.values(true)
    relative_errors = errors[kept] / np.abs(layout.scales(true)[kept])
    return np.atleast_2d(np.corrcoef(relative_errors.T))


def _nearest_simulations(model: Emulated) -> Mock:
    """The shipped boxes whose neutral fraction is closest to the model's."""
    return min(map(load_mock, ZETAS), key=lambda simulations: abs(simulations.mean.Q_HI - model.Q_HI))
