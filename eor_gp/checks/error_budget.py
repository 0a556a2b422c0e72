"""How far tau moves with each choice that a reconstruction makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import hypot
from typing import Self

from .tau import Statistics


@dataclass(frozen=True)
class Term:
    """One source of error in tau.

    Attributes:
        down: The error towards lower tau, 0 or more.
        up: The error towards higher tau.
        shifts: The shift of the median under each alternative, if the term comes from such.
    """

    down: float
    up: float
    shifts: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def spanning(cls, shifts: Mapping[str, float]) -> Self:
        """The term that reaches to the largest shift on each side."""
        with_none = [0.0, *shifts.values()]
        return cls(down=abs(min(with_none)), up=max(with_none), shifts=dict(shifts))


@dataclass(frozen=True)
class ErrorBudget:
    """The error of tau, source by source.

    Attributes:
        tau: The baseline's median.
        terms: "statistical", which is its 68% interval, and then one for each choice that was varied.
        total: Their sum in quadrature.
        measurements: The shifts from leaving out single measurements. They are not added, since the
            statistical error already holds their scatter.
    """

    tau: float
    terms: dict[str, Term]
    total: Term
    measurements: Term

    @property
    def lines(self) -> dict[str, Term]:
        """Every term, under the name by which a figure shows it."""
        return {**self.terms, "total": self.total, "one measurement": self.measurements}


def error_budget(
    tau: Statistics, shifts: Mapping[str, Mapping[str, float]], left_out: Mapping[str, float]
) -> ErrorBudget:
    """Add up the errors of tau.

    Args:
        tau: The baseline's posterior.
        shifts: For each choice, the shift of the median under each of its alternatives.
        left_out: The shift without each measurement.

    Example:
        >>> tau = {"median": 50.0, "lo68": 47.0, "hi68": 55.0}
        >>> error_budget(tau, {"model": {"a": -4.0, "b": 12.0, "c": 1.0}}, {}).total
        Term(down=5.0, up=13.0, shifts={})
    """
    terms = {"statistical": Term(down=tau["median"] - tau["lo68"], up=tau["hi68"] - tau["median"])}
    terms |= {choice: Term.spanning(each) for choice, each in shifts.items() if each}
    total = Term(
        down=hypot(*(term.down for term in terms.values())), up=hypot(*(term.up for term in terms.values()))
    )
    return ErrorBudget(tau["median"], terms, total, measurements=Term.spanning(left_out))
