"""What one cell of a table says: a number, a value with its errors, a limit, or a range."""

import math
import re
from typing import NamedTuple

from .markup import FOOTNOTE, plain

PLUS_MINUS = r"\u00b1|\+(?:/|or)?-|\\pm"
LEVEL = r"(?:(?:[5-9][0-9](?:\.[0-9]+)?) ?(?:%|per ?cent)|[1-5][ -]?(?:\\?sig(?:ma)?|\u03c3))"

_DIGITS = r"(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)"
_POWER = r"(?:[eEdD]|\s*[xX\u00d7*]\s*10\s*(?:\^|(?=[-+])))([-+]?[0-9]+)"  # e-3, D-03 and x10^-3
_SIZE = rf"{_DIGITS}(?:[eEdD][-+]?[0-9]+|[x\u00d7]10\^[-+]?[0-9]+)?%?"
_SIMPLE_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_NUMBER = rf"([-+]?) ?({_DIGITS})(?:{_POWER})?\s*(%?)"
_FORTRAN_NUMBER = r"([-+]?)([0-9]?\.[0-9]+)([-+][0-9]{3})()"  # Fortran writes 1.0E-100 as 1.0-100
_ERROR = rf"(?:\u00b1({_SIZE})|([-+]{_SIZE})[/,]?([-+]{_SIZE})|([-+]{_SIZE}))(?:\((?:stat|syst?)\.?\))?"
_FOOTNOTE_MARK = rf"(\^\(?[a-z](,[a-z])*\)?|\^?[*{FOOTNOTE}]+)$"
_MAX_LENGTH = 400  # characters of a cell that holds numbers
_BLANKS = {"", "-", "--", "---", "...", "\u2026", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "<na>"}
_BOUNDS = {"<": -1, ">": 1}


class Quoted(NamedTuple):
    """A value as a paper quotes it. Parts that are not given are NaN.

    Attributes:
        value: The central value, or the bound of a limit.
        err_lo: The distance to the lower end of its interval.
        err_hi: The distance to the upper end.
        bound: 1 for a lower limit, -1 for an upper limit, and 0 for a measurement.
        confidence: The probability that the interval holds, from 0.5 to 1.
    """

    value: float
    err_lo: float = math.nan
    err_hi: float = math.nan
    bound: int = 0
    confidence: float = math.nan


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or has one of the usual signs for that."""
    return cell.lower() in _BLANKS or (("\\" in cell or "$" in cell) and plain(cell) in _BLANKS)


def looks_numeric(cell: str) -> bool:
    """Whether a cell starts as a number would, even if it is damaged."""
    return bool(re.match(r"(?i)[-+<>=~(\[*'.,\u00b1\s]*([0-9]|nan$|inf$)|#[A-Z/0]+[!?]|#N/A", plain(cell)))


def _unmarked(cell: str) -> str:
    """The plain text of a cell, without the mark of a footnote, or the word "fixed", at its end."""
    if len(cell) > _MAX_LENGTH:
        return ""
    text = plain(cell).removesuffix("(fixed)").strip()
    text = re.sub(r"(\.[0-9]+) ?\^[1-9]$", r"\1", text)
    return re.sub(rf"(?<=[0-9)%]) ?{_FOOTNOTE_MARK}", "", text)


def has_footnote(cell: str) -> bool:
    """Whether a cell ends in the mark of a footnote."""
    return bool(re.search(rf"{_FOOTNOTE_MARK}|(?<!10)\^[1-9]$", plain(cell)))


def parse_number(cell: str, unit: float = 1.0) -> float | None:
    """Read a finite number, such as `1.5e-3`, `1,5D-03`, `1.5x10^-3` or `15%`.

    Args:
        cell: The text.
        unit: What multiplies the number, unless it has a percent sign of its own.

    Returns:
        The number, or None if the cell holds anything else.
    """
    if len(cell) > _MAX_LENGTH:
        return None
    if _SIMPLE_NUMBER.fullmatch(cell):
        number = float(cell) * unit
        return number if math.isfinite(number) else None
    text = _unmarked(cell)
    if text.startswith("10^"):
        text = "1x" + text
    match = re.fullmatch(_NUMBER, text) or re.fullmatch(_FORTRAN_NUMBER, text)
    if not match:
        return None
    sign, digits, exponent, percent = match.groups()
    number = float(f"{sign}{digits.replace(',', '.')}e{exponent or 0}")
    number = number / 100 if percent else number * unit
    return number if math.isfinite(number) else None


def parse_confidence(cell: str) -> float | None:
    """Read `0.95`, `95`, `95% CL` or `2sigma` as a probability, or give None."""
    text = plain(cell).lower()
    sigmas = re.fullmatch(r"([1-5])[ _-]?(?:\\?sig(?:ma)?|\u03c3)", text)
    if sigmas:
        return math.erf(int(sigmas[1]) / math.sqrt(2))
    number = parse_number(re.sub(r" ?(%|per ?cent)( ?c\.?[li]\.?)?$", "%", text)) or 0.0
    probability = number / 100 if number >= 50 else number
    return probability if 0.5 <= probability < 1 - 1e-9 else None


def parse_quoted(cell: str, unit: float = 1.0) -> Quoted | None:
    """Read a value with whatever its cell says of errors, a limit and a confidence level.

    Several errors, such as a statistical and a systematic one, are added in quadrature.

    Args:
        cell: The text, plain or in LaTeX: `0.5`, `<0.5`, `0.5+-0.1`, `0.5+0.1-0.2`, `<0.5+0.1`, `0.59(15)`,
            `(1.9+-0.4)x10^25` or `<0.3 (95%)`.
        unit: What multiplies the numbers, unless they have a percent sign of their own.

    Returns:
        The parts, or None unless the whole cell is understood.

    Example:
        >>> parse_quoted("0.5 +0.1 -0.2")[:3]
        (0.5, 0.2, 0.1)
    """
    value = parse_number(cell, unit)
    if value is not None:
        return Quoted(value)
    text = _unmarked(cell)
    if not any(map(str.isdigit, text)):
        return None

    confidence = math.nan
    level = re.search(rf"(?i)[(\[] ?({LEVEL})(?: ?c\.?[li]\.?)? ?[)\]]$", text)
    if level:
        confidence = parse_confidence(level[1]) or math.nan
        text = text[: level.start()].strip()
    bound = _BOUNDS.get(text[:1], 0)
    if bound:
        text = text[1:].removeprefix("=").strip()

    value = parse_number(text, unit)
    quoted = _with_errors(text, unit, one_sided=bool(bound)) if value is None else Quoted(value)
    return quoted and quoted._replace(bound=bound, confidence=confidence)


def _with_errors(text: str, unit: float, *, one_sided: bool) -> Quoted | None:
    """Read a value that is followed by errors. Only a limit's error may be `one_sided`."""
    concise = re.fullmatch(r"(-?[0-9]+\.([0-9]+))\(([0-9]{1,2})\)", text)  # 0.59(15)
    if concise:
        error = float(f"{concise[3]}e-{len(concise[2])}") * unit
        return Quoted(float(concise[1]) * unit, error, error)
    if re.search(r"[0-9]\s+[0-9.]", text):
        return None

    text = re.sub(r"\s", "", re.sub(PLUS_MINUS, "\u00b1", text))
    text = re.sub(r"_|(?<![x\u00d7]10)\^", "", text)  # the marks of subscripts and superscripts
    if _has_doubtful_power(text):
        return None
    text, unit = _without_common_factor(text, unit)
    text = re.sub(rf"^([-+]?{_SIZE})\(([-+\u00b1][^()]+)\)$", r"\1\2", text)  # 0.5(+0.1,-0.2)
    whole = re.fullmatch(rf"([-+]?{_SIZE})((?:{_ERROR}){{1,3}})", text)
    if not whole:
        return None

    errors: dict[str, list[str]] = {"-": [], "+": []}
    for both, first, second, alone in re.findall(_ERROR, whole[2]):
        if (alone and not one_sided) or (first and first[0] == second[0]):
            return None
        signed = ["-" + both, "+" + both] if both else [first, second, alone]
        for error_text in filter(None, signed):
            errors[error_text[0]].append(error_text[1:])
    parts = [whole[1], *errors["-"], *errors["+"]]
    if len({part.endswith("%") for part in parts}) > 1:  # 0.6+-10% may be relative
        return None
    value = parse_number(whole[1], unit)
    below = _in_quadrature(errors["-"], unit)
    above = _in_quadrature(errors["+"], unit)
    if value is None or math.isinf(below) or math.isinf(above):
        return None
    return Quoted(value, below, above)


def _in_quadrature(sizes: list[str], unit: float) -> float:
    """The total of some errors: NaN if there are none, and infinite if one overflows."""
    numbers = [parse_number(size, unit) for size in sizes]
    return math.hypot(*(math.inf if number is None else number for number in numbers)) if sizes else math.nan


def _has_doubtful_power(text: str) -> bool:
    """Whether a closing power of ten may belong to the error alone, or to the value too.

    By custom `4.1+-1.1x10^-5` shares it and `0.054+-7e-3` does not. Against custom, neither is guessed.
    """
    shared_e = r"-?[1-9][.,0-9]*[-+\u00b1][^a-zA-Z]*[eEdD][-+]?[0-9]+"  # 4.1+-1.1e-5
    unshared_times = r"-?0[.,][0-9]+[-+\u00b1][1-9][^a-zA-Z\u00d7]*[x\u00d7*]10.*"  # 0.054+-7x10^-3
    return bool(re.fullmatch(f"{shared_e}|{unshared_times}", text))


def _without_common_factor(text: str, unit: float) -> tuple[str, float]:
    """Move a power of ten or percent sign that the value and its errors share into the unit."""
    for form in (
        rf"\(([^()]+)\)(?:{_POWER}|%)",  # (1.9+-0.4)x10^25
        r"([^a-zA-Z\u00d7%]+)[x\u00d7*]10\^?([-+]?[0-9]+)",  # 1.9+-0.4x10^25
        r"((?:[2-9]|[1-9][0-9])[^%]+)%()",  # 59+-15%
    ):
        shared = re.fullmatch(form, text)
        if shared:
            return shared[1], unit * float(f"1e{shared[2]}") if shared[2] else 0.01
    return text, unit


def parse_position(cell: str) -> float | None:
    """Read where a row lies on an axis such as the redshift, or give None.

    `~7`, `z=7`, `7+-0.2` and `6.5-7.5` all give 7. A limit is no position.
    """
    quoted = parse_quoted(_bare_position(cell))
    if quoted:
        return None if quoted.bound else quoted.value
    ends = parse_range(cell)
    return sum(ends) / 2 if ends else None


def parse_range(cell: str) -> tuple[float, float] | None:
    """Read the ends of a position such as `6.5-7.5`, `6.5 to 7.5` or `6.5<z<7.5`, or give None."""
    ends = re.fullmatch(rf"({_DIGITS}) ?(?:--?|to|< ?z ?<) ?({_DIGITS})", _bare_position(cell))
    if not ends:
        return None
    low, high = (float(end.replace(",", ".")) for end in ends.groups())
    return (low, high) if low < high else None


def _bare_position(cell: str) -> str:
    return re.sub(r"^(z ?[=~]|~) ?", "", _unmarked(cell))


def is_numeric(cell: str) -> bool:
    """Whether a cell holds a value or a position."""
    if len(cell) > _MAX_LENGTH:
        return False
    if _SIMPLE_NUMBER.fullmatch(cell):
        return True
    if not any(map(str.isdigit, cell)) or (cell[:1].isalpha() and cell[0] != "z"):
        return False
    return parse_quoted(cell) is not None or parse_position(cell) is not None
