"""Why a run has not converged."""

from dataclasses import dataclass
from typing import Literal

MORE_STEPS = "Repeat the run with a larger --max-steps."

Cause = Literal["too_few_samples", "populations_disagree", "still_growing", "missed_mode", "surrogate"]


@dataclass(frozen=True)
class Problem:
    """One test of convergence that a run has failed.

    Attributes:
        parameter: The varied or derived parameter that fails it worst. It is empty if the surrogate failed.
        cause: Which test.
        message: A sentence for the user, with the parameter, the figures and what to try.
    """

    parameter: str
    cause: Cause
    message: str
