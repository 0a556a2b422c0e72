"""What one cell of a table says: a number, a value with its errors, a limit, or a column's title."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_DIGITS = r"(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)"
# 1e-3, 1D-03 and 1x10^-3.
_EXPONENT = r"(?:[ed]|\s*(?:[x\u00d7*]|\\times)\s*10\^)\{?([-+]?[0-9]+)\}?"
_NUMBER = re.compile(rf"([-+]?{_DIGITS})(?:{_EXPONENT})?\s*(%?)", re.IGNORECASE)
_NO_LETTER = re.compile(r"([-+]?[0-9]?\.[0-9]+)([-+][0-9]{3})()")  # Fortran writes 1.0E-100 as 1.0-100
_SIZE = rf"{_DIGITS}(?:[eEdD][-+]?[0-9]+)?%?"
_WITH_ERRORS = re.compile(rf"([-+]?{_SIZE})(?:\u00b1({_SIZE})|([-+]{_SIZE})/?([-+]{_SIZE})|([-+]{_SIZE}))")
PLUS_MINUS = r"\u00b1|\+/?-|\\pm"
_BLANKS = {
    "",
    "-",
    "--",
    "---",
    "...",
    "\u2026",
    "nan",
    "-nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    r"\nodata",
}


class Quoted(NamedTuple):
    """A value as a paper quotes it. `bound` is 1 after ">" and -1 after "<". Missing parts are NaN."""

    value: float
    err_lo: float = math.nan
    err_hi: float = math.nan
    bound: int = 0


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def parse_number(cell: str, unit: float = 1.0) -> float | None:
    """The finite number in `cell`, times `unit` unless it has a percent sign of its own; otherwise None."""
    match = _NUMBER.fullmatch(cell.strip("$")) or _NO_LETTER.fullmatch(cell)
    if not match:
        return None
    digits, exponent, percent = match.groups()
    number = float(f"{digits.replace(',', '.')}e{exponent or 0}")
    number = number / 100 if percent else number * unit
    return number if math.isfinite(number) else None


def parse_quoted(cell: str, unit: float = 1.0) -> Quoted | None:
    """Read 0.5, <0.5, 0.5+-0.1, 0.5+0.1-0.2, <0.5+0.1, or their LaTeX forms."""
    text = cell.strip("$ ")
    sign = re.match(r"([<\u2264\u2272])=?|([>\u2265\u2273])=?", text)
    bound = 0 if not sign else -1 if sign[1] else 1
    text = text[sign.end() :].strip("$ ") if sign else text
    if (value := parse_number(text, unit)) is not None:
        return Quoted(value, bound=bound)
    if re.search(r"[0-9]\s+[0-9.]", text):
        return None
    match = _WITH_ERRORS.fullmatch(re.sub(r"[\s$^_{}()]", "", re.sub(PLUS_MINUS, "\u00b1", text)))
    if not match or (match[5] and not bound):
        return None
    sides = dict.fromkeys("-+", match[2]) if match[2] else {s[0]: s[1:] for s in match.groups()[2:] if s}
    value, below, above = (
        parse_number(part, unit) for part in (match[1], sides.get("-", ""), sides.get("+", ""))
    )
    if value is None or (not match[5] and None in (below, above)):
        return None
    return Quoted(value, math.nan if below is None else below, math.nan if above is None else above, bound)


_SPELLINGS = (
    (r"\(z\)|\\(?:math)?(?:rm|it)|\\(?:text|bar|overline|langle|rangle)", ""),
    (PLUS_MINUS, "err"),
    (r"%", "percent"),
    (r"\*|\\ast", "star"),
    (r"\+", "plus"),
    (r"^-|-(?=[)\]]?$)|(?<=^1) *-", "minus"),
    (r"[\u03b1-\u03c9]", lambda letter: unicodedata.name(letter[0]).split()[-1].lower()),
    (r"[^a-z0-9]", ""),
)


@lru_cache(maxsize=4096)
def squeeze(title: str) -> str:
    """A title in lower-case letters and digits alone, so that `x_{\\rm HI}` and `XHI` are both `xhi`."""
    text = unicodedata.normalize("NFKC", title).lower().strip()
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def title_key(title: str, known: str) -> str:
    """The squeezed title, less a closing unit such as `[dex]` unless the pattern `known` expects it."""
    for text in (title, re.split(r"[\[/]", title)[0], re.split(r"[(\[/]", title)[0]):
        if re.fullmatch(known, key := squeeze(text)):
            return key
    return squeeze(title)


def title_unit(title: str) -> float | None:
    """The factor that a title states, as in `Q [%]` or `phi [1e-6 Mpc^-3]`."""
    if re.search(r"(?<![0-9.])(?<![0-9] )(%|per ?cent)", title, re.IGNORECASE):
        return 0.01
    power = re.search(r"[(\[/]\s*\$?(?:1e|10\^\{?|10\*\*)([-+]?[0-9]{1,2})", title, re.IGNORECASE)
    return float(f"1e{power[1]}") if power else None
