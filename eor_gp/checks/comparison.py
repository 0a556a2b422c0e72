"""Fits that differ in one choice or more, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from eor_gp.inference.fit import Fit, statistics

from .base import CheckSettings
from .error_budget import ErrorBudget, error_budget
from .evidence import Evidences, check_evidence
from .predictive import Predictive, check_predictive
from .reweighting import REWEIGHTED
from .tau import Statistics, TauSamples
from .variants import AXES, Variant

RULED_OUT = 0.0027  # a predictive p-value


@dataclass(frozen=True)
class PublishedTau:
    """Another determination of tau.

    Attributes:
        name: Its paper.
        tau: Its value.
        err_lo: Its lower error, at 68%.
        err_hi: Its upper error.
    """

    name: str
    tau: float
    err_lo: float
    err_hi: float


# From the ionization history, with no large-scale CMB polarization.
PUBLISHED = (
    PublishedTau("arXiv:2508.21069", tau=0.0492, err_lo=0.0030, err_hi=0.0014),
    PublishedTau("arXiv:2601.09644", tau=0.0552, err_lo=0.0026, err_hi=0.0019),
)


@dataclass(frozen=True, eq=False)
class ComparedRun:
    """What a comparison keeps of one fit.

    Attributes:
        variant: Its choices.
        tau: Its posterior of tau.
        z_end: That of the end of reionization.
        chi2: Of each likelihood at the best fit.
        predictive: Its goodness.
        evidence: Its evidence.
        reweighted: Whether it came from the baseline by `reweighted_fit`.
    """

    variant: Variant
    tau: Statistics
    z_end: Statistics
    chi2: Mapping[str, float]
    predictive: Predictive
    evidence: Evidences
    reweighted: bool = False

    @classmethod
    def of(cls, variant: Variant, fit: Fit, settings: CheckSettings) -> Self:
        """Judge the `fit` of a variant."""
        at_best = fit.posterior.evaluate(fit.best)
        likelihoods = fit.posterior.data_likelihoods
        return cls(
            variant,
            tau=TauSamples.of(fit).statistics,
            z_end=statistics(fit.samples["z_end"], fit.weights),
            chi2={name: each.chi2_from(at_best[name]).item() for name, each in likelihoods.items()},
            predictive=check_predictive(fit, settings),
            evidence=check_evidence(fit, settings),
            reweighted=REWEIGHTED in fit.notes,
        )

    @property
    def ruled_out(self) -> bool:
        """Whether the data reject it beyond 3 sigma."""
        return self.predictive.smallest_p < RULED_OUT

    @property
    def igm_data(self) -> str:
        """The name of its IGM data, or "none". Evidences can be compared only where this is the same."""
        return self.variant.names["igm"] or "none"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Several fits, and the error of tau that follows from their differences.

    Attributes:
        runs: The baseline, and then the others.
        budget: The error of the baseline's tau.
        cmb: The CMB tau that all of them fit, if any.
        published: Other determinations.
    """

    runs: Sequence[ComparedRun]
    budget: ErrorBudget
    cmb: str | None
    published: Sequence[PublishedTau] = PUBLISHED

    @classmethod
    def of(
        cls,
        runs: Sequence[ComparedRun],
        *,
        widened: Mapping[str, float],
        left_out: Mapping[str, float],
        cmb: str | None,
    ) -> Self:
        """Add up the error of the first run's tau. Only the runs that differ from it in one choice enter.

        A run that the data rule out is no alternative, unless they rule out the baseline too.

        Args:
            runs: The baseline, and then the others.
            widened: The baseline's median tau with each parameter's prior widened.
            left_out: The shift of that median without each measurement.
            cmb: The CMB tau that all runs fit, if any.
        """
        tau = runs[0].tau
        shifts: dict[str, dict[str, float]] = {axis: {} for axis in AXES}
        for run in runs:
            if len(run.variant.changed) == 1 and (runs[0].ruled_out or not run.ruled_out):
                (axis,) = run.variant.changed
                shifts[axis].setdefault(str(run.variant.names[axis]), run.tau["median"] - tau["median"])
        shifts["priors"] = {name: median - tau["median"] for name, median in widened.items()}
        return cls(runs, error_budget(tau, shifts, left_out), cmb)

    def evidence_change(self, run: ComparedRun) -> float | None:
        """ln Z of `run` given its UV data, less that of the first run that fits the same other data.

        It is None if no other run does.
        """
        alike = [other for other in self.runs if other.igm_data == run.igm_data]
        return run.evidence.given_uv.ln_z - alike[0].evidence.given_uv.ln_z if len(alike) > 1 else None
