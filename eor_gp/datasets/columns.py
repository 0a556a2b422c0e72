"""Values with their errors, limits and confidences, read from the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import suggest

from .measurements import KINDS
from .tables.cells import is_blank, parse_number, squeeze, title_unit
from .tables.table import Column, Table

LOG = r"(log(10)?|lg)?"
KIND = r"kind|type|flag|limit|(limit|constraint|data)(type|kind)"
CONFIDENCE = r"(confidence|conf)(level)?(percent)?|cl(percent)?"
_BOUNDS = {
    0: r"|measure(ment|d)|detection|value|point|data|no|false",
    1: r"lower(lim(it)?|bound)?|lolim|ll|gt",
    -1: r"upper(lim(it)?|bound)?|uplim|ul|lt",
}
_SIGMAS = r"([1-5])[ _-]?(?:sig|\u03c3)"


def _is_logarithm(column: Column) -> bool:
    return bool(re.search(r"log|^lg|dex", column.title, re.IGNORECASE))


class Reading(NamedTuple):
    """A column's values, errors and confidences. `bound` is 1 for a lower limit, -1 for an upper, else 0."""

    column: Column
    value: Array
    err_lo: Array
    err_hi: Array
    bound: Array
    confidence: Array

    def complement(self) -> "Reading":
        """The same constraints on 1 - value."""
        return self._replace(value=1 - self.value, err_lo=self.err_hi, err_hi=self.err_lo, bound=-self.bound)

    def in_linear(self) -> "Reading":
        """The same intervals in linear units, if the title says that they are in log10."""
        if not _is_logarithm(self.column):
            return self
        self.column.refuse(
            np.abs(self.value) + np.fmax(0, self.err_hi) > 100, "is too large for a logarithm."
        )
        value = 10**self.value * self.column.unit
        return self._replace(
            value=value, err_lo=value * (1 - 10**-self.err_lo), err_hi=value * (10**self.err_hi - 1)
        )

    def at_one_sigma(self) -> tuple[Array, Array, Array]:
        """The values, and their lower and upper errors scaled from the stated confidence to 1 sigma."""
        spread = _spread(self.confidence)
        sigmas = np.where(np.abs(spread - 1) < 0.01, 1.0, spread)  # 68% is how 1 sigma is usually written
        return self.value, self.err_lo / sigmas, self.err_hi / sigmas

    def in_log10(self) -> "Reading":
        """The same intervals in log10, unless the title says that they are so already."""
        if _is_logarithm(self.column):
            return self._replace(value=self.value + np.log10(self.column.unit))
        self.column.refuse(
            self.value <= 0, "is not positive. If it is a logarithm, start the title with log10."
        )
        self.column.refuse(
            self.err_lo >= self.value, "has a lower error that reaches zero. Give log10 values."
        )
        tiny = np.fmax(self.err_lo, self.err_hi) < 1e-6 * self.value
        self.column.refuse(tiny, "has errors in another unit. If they are in dex, give log10 values too.")
        below, above = -np.log10(1 - self.err_lo / self.value), np.log10(1 + self.err_hi / self.value)
        return self._replace(value=np.log10(self.value), err_lo=below, err_hi=above)

    def within(self, low: float, high: float, advice: str) -> "Reading":
        self.column.refuse((self.value < low) | (self.value > high), advice)
        return self


def error_titles(quantity: str, *, bare: bool = True) -> list[str]:
    """Patterns for the titles of the lower, upper and symmetric error. `bare` ones omit `quantity`."""
    word = r"(err(or)?s?|[1-5]?sig(ma)?|unc(ertainty)?|sd|std(dev)?)(68|90|95|99)?"
    name = f"({quantity})"

    def titles(side: str) -> str:
        error = f"({word}{side}|{side}{word})"
        forms = [f"{name}{error}", f"{error}{name}", f"({word}|e|d|delta){name}{side}"]
        return f"({'|'.join(forms + [error] * bare)})(dex)?"

    return [
        titles("(lo|low|lower|minus|down|dn|neg|m|l)"),
        titles("(hi|high|upper|plus|up|pos|p|u)"),
        titles(""),
    ]


def refuse_other_errors(table: Table, known: Sequence[str], advice: str) -> None:
    """Where errors are optional, a column of them must not go unread because of its title."""
    for index, key in enumerate(table.keys):
        if re.search("err|sigma|uncert|std|noise", key) and not re.fullmatch("|".join(known), key):
            raise table.error(f"{table.column(index).title!r} is not understood. {advice}")


def read_errors(table: Table, column: Column, titles: Sequence[str]) -> tuple[Array, Array, list[Column]]:
    """The lower and upper errors of `column`, NaN where none is given, and the columns they came from."""
    lower, upper, both = (table.find(title) for title in titles)

    def sizes(errors: Column | None) -> Array:
        if errors is None:
            return np.full(len(table), np.nan)
        if (errors.unit == 0.01 or any("%" in cell for cell in errors.cells)) and not (
            column.unit == 0.01 or any("%" in cell for cell in column.cells)
        ):
            raise table.error(
                f"{errors.title!r} is in percent and {column.title!r} is not. Use one unit for both."
            )
        if _is_logarithm(errors) and not _is_logarithm(column):
            raise table.error(
                f"{errors.title!r} is in dex and {column.title!r} is linear. Use one scale for both."
            )
        cells = [re.sub(r"^(\u00b1|\+/?-)\s*", "", cell) for cell in errors.cells]
        values = replace(errors, cells=cells, unit=title_unit(errors.title) or column.unit).numbers(
            optional=True
        )
        if errors is lower and not np.any(values > 0):  # written with their sign
            return np.abs(values)
        errors.refuse(values < 0, "is negative. An error is a distance from the value.")
        return values

    below, above, either = sizes(lower), sizes(upper), sizes(both)
    found = [errors for errors in (lower, upper, both) if errors]
    return np.where(np.isnan(below), either, below), np.where(np.isnan(above), either, above), found


def read_values(table: Table, column: Column, quantity: str, *, bare: bool = True) -> Reading:
    """`column` with the errors, limits and confidences that its cells or the other columns give."""
    # The factor in a title such as log10(rho / 1e26) is inside the logarithm.
    plain = replace(column, unit=1.0) if _is_logarithm(column) else column
    value, own_lo, own_hi, bound = plain.quoted()
    err_lo, err_hi, sources = read_errors(table, plain, error_titles(quantity, bare=bare))
    twice = np.isfinite(np.fmax(own_lo, own_hi)) & np.isfinite(np.fmax(err_lo, err_hi))
    column.refuse(twice, "has errors both in its cell and in their own columns. Keep one of the two.")
    err_lo, err_hi = np.fmax(own_lo, err_lo), np.fmax(own_hi, err_hi)

    bound = _with_kinds(table, column, bound)

    titled = (re.search(rf"{_SIGMAS}|68|90|95|99", errors.title.lower()) for errors in sources)
    confidence = np.full(len(table), next((_confidence(match[0]) for match in titled if match), np.nan))
    if levels := table.find(CONFIDENCE):
        given = np.array([_confidence(cell) for cell in levels.cells])
        unclear = np.isnan(given) & [not is_blank(cell) for cell in levels.cells]
        levels.refuse(unclear, "is not a confidence. Write it as 0.95, 95% or 2sigma.")
        confidence = np.where(np.isnan(given), confidence, given)
    return Reading(column, value, err_lo, err_hi, bound, confidence)


def _with_kinds(table: Table, column: Column, signs: Array) -> Array:
    """The bounds, from the `signs` in the cells of `column` and from any column of kinds."""
    if flags := table.find(r"(is)?(up|upper|lo|low|lower)lim(it)?s?|islim(it)?"):
        raise table.error(
            f"mark limits as <0.3 or >0.3, or in a column titled kind, in place of {flags.title!r}."
        )
    if not (kinds := table.find(KIND)):
        for other in map(table.column, range(table.width)):
            marks = [
                bool(re.fullmatch(r"(?i)[<>]=?|(upper|lower)([ _-]?(limit|bound))?", cell))
                for cell in other.cells
            ]
            other.refuse(np.array(marks) & (signs == 0), "marks a limit. Title this column kind.")
        return signs
    stated = np.array([_bound(kinds, row) for row in range(len(table))])
    named = np.array([not is_blank(cell) for cell in kinds.cells])
    kinds.refuse(named & (signs != 0) & (stated != signs), f"contradicts the sign in {column.title}.")
    return np.where(signs != 0, signs, stated)


def _bound(kinds: Column, row: int) -> int:
    cell = kinds.cells[row]
    word = {"<": "lt", "<=": "lt", ">": "gt", ">=": "gt"}.get(
        cell, "" if is_blank(cell) or cell == "=" else squeeze(cell) or cell
    )
    for bound, pattern in _BOUNDS.items():
        if re.fullmatch(pattern, word):
            return bound
    raise kinds.error(row, f"is not a kind of row. {suggest(cell, KINDS.tolist())}")


def _confidence(cell: str) -> float:
    if sigmas := re.match(_SIGMAS, cell.lower()):
        return 2 * NormalDist().cdf(int(sigmas[1])) - 1
    number = parse_number(cell) or 0.0
    number = number / 100 if number >= 50 else number
    return number if 0.5 <= number < 1 - 1e-9 else np.nan


def _spread(confidence: Array) -> Array:
    """How many sigma either side of a Gaussian's peak hold each confidence, which is 0.68 if unstated."""
    return np.array([NormalDist().inv_cdf((1 + level) / 2) for level in np.nan_to_num(confidence, nan=0.68)])


def reduced(reading: Reading, edges: tuple[float, float] = (-np.inf, np.inf)) -> dict[str, Any]:
    """The numerical fields of `Measurements`, for a quantity whose physical range is `edges`.

    A limit with an error is half-Gaussian beyond the bound. One without is a half-Gaussian from the
    physical edge that holds its confidence.
    """
    column, value, err_lo, err_hi, bound, confidence = reading
    _, one_lo, one_hi = reading.at_one_sigma()
    measured, edge = bound == 0, np.where(bound > 0, edges[1], edges[0])
    has_lo, has_hi = err_lo > 0, err_hi > 0
    complete = (has_lo | (value == edges[0])) & (has_hi | (value == edges[1]))
    advice = (
        "needs a positive error on each side: a column err, or err_lo and err_hi. Write a limit with < or >."
    )
    column.refuse(measured & ~complete, advice)
    bare = ~measured & ~np.where(bound > 0, has_lo, has_hi)
    column.refuse(
        bare & (has_lo | has_hi), "is a limit with an error on its allowed side only. Move or delete it."
    )
    column.refuse(bare & np.isinf(edge), "is a limit, which for this quantity needs the error of the bound.")
    column.refuse(
        bare & (value == edge), "is a limit that allows nothing but the physical edge. Give it an error."
    )

    def side(errors: Array, sigma: Array, excluded: Mask) -> tuple[Array, Array]:
        sigma = np.where(bare, np.abs(edge - value) / _spread(confidence), sigma)
        bounded = measured | excluded
        return np.where(bounded & ~bare, errors, np.nan), np.where(bounded & (sigma > 0), sigma, np.inf)

    (err_lo, sigma_lo), (err_hi, sigma_hi) = side(err_lo, one_lo, bound > 0), side(err_hi, one_hi, bound < 0)
    return {
        "value": value,
        "err_lo": err_lo,
        "err_hi": err_hi,
        "kind": KINDS[bound.astype(int)],
        "centre": np.where(bare, edge, value),
        "sigma_lo": sigma_lo,
        "sigma_hi": sigma_hi,
    }
