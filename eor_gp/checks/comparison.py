"""Fits that differ in one choice or more, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from eor_gp.inference.fit import Fit, statistics

from .base import CheckSettings
from .error_budget import ErrorBudget, error_budget
from .evidence import Evidences, check_evidence
from .predictive import Predictive, check_predictive
from .tau import Statistics, TauSamples
from .variants import AXES, Variant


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
    """

    variant: Variant
    tau: Statistics
    z_end: Statistics
    chi2: Mapping[str, float]
    predictive: Predictive
    evidence: Evidences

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
        )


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
    def of(cls, runs: Sequence[ComparedRun], left_out: Mapping[str, float], cmb: str | None) -> Self:
        """`left_out` is the shift of the baseline's tau without each measurement."""
        medians = [(run.variant.names, run.tau["median"]) for run in runs]
        return cls(runs, error_budget(runs[0].tau, single_changes(medians), left_out), cmb)


def single_changes(medians: Sequence[tuple[Mapping[str, str | None], float]]) -> dict[str, dict[str, float]]:
    """The shifts of the runs that differ from the first in one choice alone.

    Args:
        medians: Each run's `Variant.names`, and its median tau.

    Returns:
        For each of AXES, the shift under each alternative. A choice that one of two runs does not have is
        no difference between them, and the earliest run stands for each alternative.
    """
    (baseline, baseline_tau), *others = medians
    shifts: dict[str, dict[str, float]] = {axis: {} for axis in AXES}
    for names, tau in others:
        shared = [axis for axis in AXES if names.get(axis) and baseline.get(axis)]
        changed = [axis for axis in shared if names[axis] != baseline[axis]]
        if len(changed) == 1:
            (axis,) = changed
            shifts[axis].setdefault(str(names[axis]), tau - baseline_tau)
    return shifts
