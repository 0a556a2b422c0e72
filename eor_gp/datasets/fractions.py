"""The titles of the ionized and the neutral fraction, which histories and measurements share."""

from collections.abc import Sequence

from .tables.quantities import MEASURED, Quantity, spellings
from .tables.table import Column

_TAKES = (*MEASURED, "percent", "weighting")

IONIZED = Quantity(
    "Q",
    spellings("q|1minusxhi|1minusqhi")
    | spellings("q|x|f", "hii|h2|i|ion")
    | spellings("|hii", "filling", "factor|fraction")
    | spellings("hii|ionized|ionised|ionization|ionisation", "|hydrogen", "frac|fraction"),
    takes=_TAKES,
)
NEUTRAL = Quantity(
    "x_HI",
    spellings("xh|xneutral|nf|1minusq|1minusqhii|1minusxhii")
    | spellings("q|x|f", "hi|h1")
    | spellings("hi|neutral", "|hydrogen", "frac|fraction"),
    takes=_TAKES,
)


def best_weighted(columns: Sequence[Column], preferred: str) -> list[Column]:
    """Those of `columns` that state the `preferred` weighting; or else those that state none; or else all."""
    for weighting in (preferred, None):
        found = [column for column in columns if column.title.weighting == weighting]
        if found:
            return found
    return [*columns]
