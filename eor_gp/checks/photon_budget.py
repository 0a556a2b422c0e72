"""The ionizing photons that galaxies must supply, against the faintest galaxy that is counted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.sources import Source
from eor_gp.inference.fit import Fit, statistics
from eor_gp.inference.reconstruction import Choices, reconstruction_run
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.emissivity import Emissivity
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator
from eor_gp.reionization.models import default_model
from eor_gp.theory.prediction import Prediction
from eor_gp.theory.radiation import Radiation, predicts_radiation

from .bounds import prior_limits
from .predictive import DRAWS, check_predictive
from .tau import Statistics, TauSamples

EFFICIENCY = "log10_fesc_xi"
CLUMPING = "C_HII"
REDSHIFTS = (6.0, 8.0, 10.0)
CLUMPING_PRIOR = (1.0, 100.0)  # when that is what the data must find
_EFFECTIVE_CLUMPING = r"C_{\rm eff}"
_CONSTANT = 1e-6  # medians that differ by less between redshifts do not evolve


@dataclass(frozen=True)
class BudgetQuestion:
    """What a photon budget takes as known, and what it seeks.

    Attributes:
        choices: The model and the data. Their `m_trunc` is replaced in each run.
        fesc_xi: log10 f_esc xi_ion at z = 6, in Hz/erg, if the clumping is sought.
        emissivity: Measurements of the emissivity to fit too.

    Raises:
        InputError: If the model has no such budget, or the options contradict each other.
    """

    choices: Choices
    fesc_xi: float | None = None
    emissivity: Source | None = None

    def __post_init__(self) -> None:
        model = default_model(self.choices.model)
        if not model.has_galaxies:
            raise InputError(f"The {model.name} model has no galaxies, so it has no photon budget.")
        if EFFICIENCY not in model.parameters:
            raise InputError(
                f"The {model.name} model has no parameter {EFFICIENCY}, so it has no such budget."
            )
        if self.choices.clumping is not None and CLUMPING not in model.parameters:
            raise InputError(
                f"The {model.name} model finds its own clumping. To fix that, give --model evolving."
            )
        if self.emissivity is not None:
            load_emissivity(self.emissivity)
        if self.fesc_xi is None:
            return
        if self.choices.clumping is not None:
            raise InputError("Give f_esc xi_ion or the clumping, not both. The data find the other.")
        lower, upper = model.parameters[EFFICIENCY].bounds
        if not lower <= self.fesc_xi <= upper:
            raise InputError(
                f"log10 f_esc xi_ion in Hz/erg must be from {lower} to {upper}, not {self.fesc_xi:g}."
            )

    @property
    def sought(self) -> str:
        """The name of the parameter that the data are to find."""
        return EFFICIENCY if self.fesc_xi is None else CLUMPING

    def run(self, m_trunc: float, sampling: Sampling, folder: Path) -> Run:
        """The run that counts galaxies down to the magnitude `m_trunc`, and is to be sampled in `folder`."""
        run = reconstruction_run(replace(self.choices, m_trunc=m_trunc), sampling, folder)
        if self.fesc_xi is not None:
            run = run.with_parameter(EFFICIENCY, default=self.fesc_xi, step=0.0)
        if self.fesc_xi is not None and CLUMPING in run.parameters:
            lower, upper = CLUMPING_PRIOR
            run = run.with_parameter(CLUMPING, lower=lower, upper=upper)
        if self.emissivity is not None:
            run = run.with_options(Emissivity.name, dataset=self.emissivity).anchored(Path.cwd())
        return run


@dataclass(frozen=True)
class Truncation:
    """The budget for one faintest magnitude.

    Attributes:
        m_trunc: That magnitude.
        log10_fesc_xi: The posterior at each of REDSHIFTS, in log10 Hz/erg.
        C_HII: The same for the clumping. With physical sinks, it is the C_HII that would take as many photons.
        tau: The posterior of tau.
        p: The smallest predictive p-value.
        acceptable: Whether the fit is.
        at_bound: Whether the parameter that is sought presses on a bound.
        folder: The name of the run's sub-folder.
    """

    m_trunc: float
    log10_fesc_xi: list[Statistics]
    C_HII: list[Statistics]
    tau: Statistics
    p: float
    acceptable: bool
    at_bound: bool
    folder: str

    def of(self, name: str) -> list[Statistics]:
        """The posteriors of EFFICIENCY or of CLUMPING."""
        return self.log10_fesc_xi if name == EFFICIENCY else self.C_HII


@dataclass(frozen=True)
class PhotonBudget:
    """The answer to a `BudgetQuestion`.

    Attributes:
        question: What was asked.
        rows: One for each truncation, from the brightest.
    """

    question: BudgetQuestion
    rows: Sequence[Truncation]

    @property
    def evolves(self) -> bool:
        """Whether what is sought changes with redshift."""
        medians = [[each["median"] for each in row.of(self.question.sought)] for row in self.rows]
        return bool(np.ptp(medians, axis=1).max() > _CONSTANT)

    @property
    def redshifts(self) -> tuple[float, ...]:
        """Those of REDSHIFTS that are worth showing."""
        return REDSHIFTS if self.evolves else REDSHIFTS[:1]

    @property
    def label(self) -> str:
        """The LaTeX of what is sought."""
        declared = default_model(self.question.choices.model).parameters.get(self.question.sought)
        return declared.label if declared else _EFFECTIVE_CLUMPING


def truncation(question: BudgetQuestion, m_trunc: float, fit: Fit, folder: str) -> Truncation:
    """What the `fit` of `question.run(m_trunc)`, which is stored in `folder`, says of the budget."""
    prediction, _ = fit.posterior.predict(fit.draws(DRAWS))
    predictive = check_predictive(fit)
    return Truncation(
        m_trunc=m_trunc,
        log10_fesc_xi=_at_redshifts(prediction.sources.log10_fesc_xi),
        C_HII=_clumping(prediction),
        tau=TauSamples.of(fit).statistics,
        p=predictive.smallest_p,
        acceptable=predictive.acceptable,
        at_bound=any(each.parameter == question.sought for each in prior_limits(fit).pressed),
        folder=folder,
    )


def _clumping(prediction: Prediction) -> list[Statistics]:
    if predicts_radiation(prediction.theory.model):
        return _of_columns(prediction.of(Radiation(REDSHIFTS)).clumping)
    return _at_redshifts(prediction.sources.clumping)


def _at_redshifts(curves: Array) -> list[Statistics]:
    """From (samples, Z_GRID) curves, or (samples, 1) constants."""
    return _of_columns(np.broadcast_to(curves, (len(curves), len(Z_GRID))) @ grid_interpolator(REDSHIFTS))


def _of_columns(values: Array) -> list[Statistics]:
    return [statistics(column, np.ones(len(column))) for column in values.T]
