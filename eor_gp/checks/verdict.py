"""What every fit is told about itself, as soon as it is sampled."""

from dataclasses import dataclass

from eor_gp.inference.fit import Fit

from .bounds import PriorLimits, prior_limits
from .predictive import Predictive, check_predictive, judged_points


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether a fit is good, and how much of it is the prior's.

    Attributes:
        predictive: Its goodness, or None if it has no real data to be judged by.
        prior_limits: The limits that its priors set.
    """

    predictive: Predictive | None
    prior_limits: PriorLimits

    @property
    def remarks(self) -> list[str]:
        """The conclusions, as sentences for the user."""
        on_goodness = self.predictive.remarks if self.predictive else []
        return on_goodness + self.prior_limits.remarks


def judge(fit: Fit) -> Verdict:
    """Judge any fit, from its chain and one prediction at a few thousand of its samples."""
    predictive = check_predictive(fit) if judged_points(fit.posterior) else None
    return Verdict(predictive, prior_limits(fit))
