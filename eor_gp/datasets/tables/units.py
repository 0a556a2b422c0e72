"""Units as papers print them, and their conversion by astropy.

product = term, {["*" | "." | "/" | "per"], term}
term    = (factor | symbol | "(", product, ")"), [["^" | "**"], integer]
"""

import re
from collections import Counter, deque
from typing import NamedTuple

_POWER_OF_TEN = r"10 ?(?:\^|\*\*|(?=[-+]))(?:\(-?[0-9]+\)|[-+]?[0-9]+)"  # 10^-3, 10**(-3) and 10-3
FACTOR = rf"(?:[x\u00d7*] ?)?(?:{_POWER_OF_TEN}|1(?:\.0*)?e[-+]?[0-9]+|0?\.0*1(?![0-9]))"  # or 1e-3, or 0.001

# The field's spellings, in any letter case, and astropy's symbol for each. Lengths are comoving unless they
# say otherwise, and a count has no unit. Other symbols are read only in brackets, as astropy spells them.
SYMBOLS = {
    **dict.fromkeys(("erg", "ergs"), "erg"),
    **dict.fromkeys(("s", "sec"), "s"),
    **dict.fromkeys(("mpc", "cmpc"), "Mpc"),
    **dict.fromkeys(("mag", "mags"), "mag"),
    **dict.fromkeys(("k", "kelvin"), "K"),
    **dict.fromkeys(("mk", "millikelvin"), "mK"),
    **dict.fromkeys(("photon", "photons", "ph", "galaxies"), ""),
    **{symbol.lower(): symbol for symbol in ("Hz", "kHz", "MHz", "GHz", "uK", "km", "dex", "h")},
}
_MAGNITUDES_PER_DEX = 2.5
_MAX_TOKENS = 60


class UnitError(ValueError):
    """A unit cannot be parsed or converted. The message says why."""


class Unit(NamedTuple):
    """A factor times powers of symbols.

    Attributes:
        factor: The pure number, such as 1e-3.
        powers: Each symbol with its power, sorted.
    """

    factor: float = 1.0
    powers: tuple[tuple[str, int], ...] = ()

    def times(self, other: "Unit", power: int = 1) -> "Unit":
        """The product of this unit and a `power` of the `other`."""
        powers = Counter(dict(self.powers))
        powers.update({symbol: exponent * power for symbol, exponent in other.powers})
        kept = sorted((symbol, exponent) for symbol, exponent in powers.items() if exponent)
        return Unit(self.factor * other.factor**power, tuple(kept))


def parse_unit(text: str) -> Unit:
    """Parse a unit.

    Raises:
        UnitError: If `text` is no product of factors and powers of symbols.

    Example:
        >>> parse_unit("x10^-3 Mpc-3 / mag")
        Unit(factor=0.001, powers=(('Mpc', -3), ('mag', -1)))
    """
    pattern = (
        rf"(?<![A-Za-z0-9]){FACTOR}|[^\W\d_]+|(?:\^|\*\*) ?\([-+]?[0-9]+\)|(?:\^ ?|\*\*)?[-+]?[0-9]+|[^\s_]"
    )
    tokens = deque(re.findall(pattern, text, re.IGNORECASE))
    if len(tokens) > _MAX_TOKENS:
        raise UnitError(text)
    unusual = {token for token in tokens if token.isalpha() and token.lower() not in (*SYMBOLS, "per")}
    try:
        unit = _product(tokens)
    except (IndexError, ArithmeticError, ValueError) as error:
        raise UnitError(text) from error
    if tokens or not 1e-100 < unit.factor < 1e100 or not unusual <= dict(unit.powers).keys():
        raise UnitError(text)
    return unit


def _product(tokens: deque[str]) -> Unit:
    unit = Unit()
    while tokens and tokens[0] != ")":
        operator = tokens.popleft() if tokens[0] in ("/", "per", "*", ".") else "*"
        divides = operator in ("/", "per")
        term = _term(tokens)
        if divides and term.factor != 1:  # [/1e3] may mean either a unit of 1e3 or one of 1e-3
            raise ValueError(operator)
        unit = unit.times(term, -1 if divides else 1)
    return unit


def _term(tokens: deque[str]) -> Unit:
    token = tokens.popleft()
    if token == "(":
        base = _product(tokens)
        tokens.popleft()
    elif token.isalpha():
        symbol = SYMBOLS.get(token.lower(), token)
        base = Unit(powers=((symbol, 1),) if symbol else ())
    else:
        return Unit(_factor(token))
    exponent = re.fullmatch(r"[\^* (]*([-+]?[1-9])\)?", tokens[0]) if tokens else None
    if not exponent:
        return base
    tokens.popleft()
    return Unit().times(base, int(exponent[1]))


def _factor(token: str) -> float:
    if re.fullmatch(r"1|100+", token):
        return float(token)
    if not re.fullmatch(FACTOR, token, re.IGNORECASE):
        raise ValueError(token)
    digits = re.sub(r"^[xX\u00d7*]|[ ()]", "", token)
    return float(re.sub(r"^10(\^|\*\*|(?=[-+]))", "1e", digits))


def conversion(unit: Unit, accepted: tuple[str, ...]) -> float:
    """Find the factor that takes a number in `unit` to the unit of its quantity.

    Args:
        unit: What a title states. With no symbols, it is a factor on the quantity's own unit.
        accepted: Ways to write the quantity's own unit, or none if it is a pure number.

    Raises:
        UnitError: If `unit` is of another kind, or holds h or proper lengths.
    """
    if not unit.powers:
        return unit.factor
    if not accepted:
        raise UnitError(f"{' '.join(symbol for symbol, _ in unit.powers)!r} is not understood")
    wanted = [parse_unit(text) for text in accepted]
    if ("dex", -1) in unit.powers and ("mag", -1) in wanted[0].powers:
        unit = unit.times(Unit(1 / _MAGNITUDES_PER_DEX, (("dex", 1), ("mag", -1))))
    for target in wanted:
        if unit.powers == target.powers:
            return unit.factor

    ratios = [unit.times(target, -1) for target in wanted]
    for symbol, _ in ratios[0].powers:
        if symbol == "h":
            raise UnitError(f"it is not in {accepted[0]}, and the h that would convert it is not known")
        if symbol.lower() in ("pmpc", "proper", "physical"):
            raise UnitError(f"it is not in {accepted[0]}, which is comoving, but has {symbol!r}")
    return _by_astropy(ratios, accepted[0])


def _by_astropy(ratios: list[Unit], wanted: str) -> float:
    """The value of the first of `ratios` that is a pure number."""
    from astropy import units  # slow to import, and needed only for a real conversion

    unknown = [
        symbol
        for symbol, _ in ratios[0].powers
        if not isinstance(getattr(units, symbol, None), units.UnitBase)
    ]
    if unknown:
        raise UnitError(f"{', '.join(unknown)!r} is not understood")
    for ratio in ratios:
        product = units.dimensionless_unscaled
        for symbol, power in ratio.powers:
            product = product * getattr(units, symbol) ** power
        if product.is_equivalent(units.dimensionless_unscaled):
            return ratio.factor * float(product.to(units.dimensionless_unscaled))
    raise UnitError(f"its unit is not in {wanted}, nor one that converts to it")
