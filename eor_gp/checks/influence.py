"""`influence`: does one measurement decide tau?"""

from dataclasses import dataclass

from eor_gp.base.errors import InputError
from eor_gp.base.rounding import interval
from eor_gp.inference.fit import Fit

from .base import DEFAULT_SETTINGS, CheckResult, CheckSettings
from .leave_out import Method, without_likelihood, without_rows
from .tau import Statistics, TauSamples


@dataclass(frozen=True)
class Omission:
    """tau without one measurement, or without a likelihood that has no single measurements.

    Attributes:
        label: What was left out.
        likelihood: The one that fits it.
        tau: The posterior from the other data.
        shift: Its median, less the median with all data.
        sigma: How far the other data's prediction lies above the measurement. None for a whole likelihood.
        ess: The effective samples behind `tau`.
        method: "weights" on the chain, "redrawn" points near it, or a "refit".
    """

    label: str
    likelihood: str
    tau: Statistics
    shift: float
    sigma: float | None
    ess: float
    method: Method


@dataclass(frozen=True, eq=False)
class Influence(CheckResult):
    """How tau moves as each part of the data is left out.

    Attributes:
        tau: The posterior with all data.
        measurements: One for each part.
        essential: The whole likelihoods that constrain too much to be taken out by importance weights.
    """

    tau: Statistics
    measurements: list[Omission]
    essential: list[str]

    @property
    def remarks(self) -> list[str]:
        strongest = max(self.measurements, key=lambda each: abs(each.shift))
        remarks = [
            f"tau = {interval(self.tau)} depends most on {strongest.label}: without it, tau = "
            f"{interval(strongest.tau)}, a shift of {strongest.shift / self.tau['sd']:+z.2f} standard deviations."
        ]
        misses = {each.label: abs(each.sigma) for each in self.measurements if each.sigma is not None}
        if misses:
            worst = max(misses, key=misses.__getitem__)
            remarks.append(
                f"The other data predict {worst} least well: they miss it by {misses[worst]:.1f} sigma."
            )
        if self.essential:
            remarks.append(
                f"Not left out, since too few samples would remain: {', '.join(self.essential)}. "
                "To see what one of these does, sample the run without it."
            )
        return remarks


def check_influence(fit: Fit, settings: CheckSettings = DEFAULT_SETTINGS) -> Influence:
    """Leave out each measurement, and each likelihood that has no single measurements. Mocks stay in.

    Raises:
        InputError: If nothing can be left out.
    """
    posterior = fit.posterior
    tau = TauSamples.of(fit).statistics

    def omission(label: str, name: str, rest: TauSamples, sigma: float | None, method: Method) -> Omission:
        shift = rest.statistics["median"] - tau["median"]
        return Omission(label, name, rest.statistics, shift=shift, sigma=sigma, ess=rest.ess, method=method)

    omissions = [
        omission(row.label, row.likelihood, left_out.tau, left_out.sigma, left_out.method)
        for row, left_out in without_rows(fit, settings).items()
    ]
    skipped = {each.likelihood for each in omissions} | posterior.mocks.keys()
    essential = []
    for name in posterior.data_likelihoods:
        if name in skipped:
            continue
        rest = without_likelihood(fit, name)
        if rest is None:
            essential.append(name)
        else:
            omissions.append(omission(f"all of {name}", name, rest, sigma=None, method="weights"))
    if not omissions:
        raise InputError("This run fits no real data that can be left out without sampling another run.")
    return Influence(tau, omissions, essential)
