"""Numbers with errors, rounded as a paper prints them."""

from collections.abc import Mapping
from math import floor, isfinite, log10

_MAX_DECIMALS = 8  # smaller numbers get an exponent


def rounded(error: float, *values: float) -> list[str]:
    """`values` to the second significant digit of `error`, or to four decimals if there is no such digit."""
    decimals = 1 - floor(log10(error)) if error > 0 and isfinite(error) else 4
    if decimals > _MAX_DECIMALS:
        return [f"{value:.4g}" for value in values]
    return [f"{value:.{max(decimals, 0)}f}" for value in values]


def interval(statistics: Mapping[str, float]) -> str:
    """The median, and the distances to the ends of the 68% interval.

    Example:
        >>> interval({"median": 0.0538, "lo68": 0.0524, "hi68": 0.0557})
        '0.0538 +0.0019 -0.0014'
    """
    above = statistics["hi68"] - statistics["median"]
    below = statistics["median"] - statistics["lo68"]
    return "{} +{} -{}".format(*rounded((above + below) / 2, statistics["median"], above, below))
