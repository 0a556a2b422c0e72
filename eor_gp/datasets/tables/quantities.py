"""The quantities that a kind of table may hold, and those that every kind shares."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product


def spellings(*parts: str) -> frozenset[str]:
    """Join one choice from each part. A part lists its choices between bars, and a choice may be empty.

    Example:
        >>> sorted(spellings("x|q", "hi|"))
        ['q', 'qhi', 'x', 'xhi']
    """
    return frozenset(map("".join, product(*(part.split("|") for part in parts))))


@dataclass(frozen=True, eq=False)
class Quantity:
    """Something that a column may hold.

    Attributes:
        name: The title that messages recommend.
        spellings: Its names in lower-case letters and digits, with `plus`, `minus` and `star` for the signs.
        units: Ways to write the unit in which it is returned. Empty for a pure number.
        takes: What its title may say besides: any of `logarithm`, `percent`, `confidence`, `bound`,
            `weighting`, `truncation` and `absolute`.
        is_axis: Whether it says where a row lies, as the redshift does. Its errors are then not needed.
        is_label: Whether it describes a row and can have no errors, as a reference does.
    """

    name: str
    spellings: frozenset[str]
    units: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    is_axis: bool = False
    is_label: bool = False

    @property
    def is_measured(self) -> bool:
        """Whether it is what a table reports, and neither an axis nor a label."""
        return not (self.is_axis or self.is_label)


class Vocabulary:
    """The quantities of one kind of table, by their spellings."""

    def __init__(self, quantities: Iterable[Quantity]) -> None:
        self.names = {spelling: quantity for quantity in quantities for spelling in quantity.spellings}


MEASURED = ("logarithm", "confidence", "bound")  # what the title of any value with errors may say

REDSHIFT = Quantity(
    "z",
    spellings(
        "|spectroscopic|photometric|effective|central",
        "z|redshift|redshifts",
        "|eff|mid|bin|obs|spec|phot|sys|cen|centre|center|range|qso|grb",
    ),
    is_axis=True,
)
CONFIDENCE = Quantity(
    "confidence", spellings("confidence|conf|cl", "|level"), takes=("percent",), is_label=True
)
SIGMAS = Quantity("n_sigma", spellings("n|num", "sigma|sig"), is_label=True)
REFERENCE = Quantity("reference", spellings("ref|reference|citation|paper|author|study", "|s"), is_label=True)
