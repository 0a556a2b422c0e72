"""The value of the right-hand side of a statement in a .param file, found without executing it."""

import ast
import math
import operator
import posixpath
from collections.abc import Callable, Mapping
from typing import Any

_SIGNS: dict[type, Callable[[Any], Any]] = {ast.USub: operator.neg, ast.UAdd: operator.pos}
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # overflows at once, where ** on integers would run for hours
}
_MODULES = ("math", "np")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    f"{module}.{name}": getattr(math, name) for module in _MODULES for name in ("sqrt", "exp", "log", "log10")
} | {"os.path.join": posixpath.join}
_CONSTANTS = {f"{module}.{name}": getattr(math, name) for module in _MODULES for name in ("pi", "e", "inf")}


def evaluate(node: ast.expr, paths: Mapping[str, str]) -> Any:
    """The value of literals, arithmetic, a few functions, and `data.path[...]`. A tuple becomes a list.

    Args:
        node: The expression.
        paths: The entries of `data.path` that the file has set. Any other is MontePython's to fill in.

    Raises:
        ValueError: For any other expression. Arithmetic raises what Python's would.

    Example:
        >>> evaluate(ast.parse("[2 * np.sqrt(9), 'cosmo']", mode="eval").body, {})
        [6.0, 'cosmo']
    """
    match node:
        case ast.Constant(bool() | int() | float() | str() | None as value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return [evaluate(item, paths) for item in items]
        case ast.Dict(keys, items) if None not in keys:
            pairs = zip(filter(None, keys), items, strict=True)
            return {evaluate(key, paths): evaluate(item, paths) for key, item in pairs}
        case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
            return _SIGNS[type(sign)](evaluate(operand, paths))
        case ast.BinOp(left, sign, right):
            return combine(evaluate(left, paths), sign, evaluate(right, paths))
        case ast.Call(function, arguments, []) if ast.unparse(function) in _FUNCTIONS:
            return _FUNCTIONS[ast.unparse(function)](*(evaluate(argument, paths) for argument in arguments))
        case ast.Attribute() if ast.unparse(node) in _CONSTANTS:
            return _CONSTANTS[ast.unparse(node)]
        case ast.Subscript(ast.Attribute(ast.Name("data"), "path"), ast.Constant(str(key))):
            return paths.get(key, f"<path {key}>")
        case ast.Name(word):
            raise ValueError(f"{word} is not defined. Text needs quotes")
    raise ValueError(f"{ast.unparse(node)} is not a number, text, list or simple arithmetic")


def combine(left: Any, sign: ast.operator, right: Any) -> Any:
    """Arithmetic on two numbers, or the sum of two texts or lists. Anything else raises ValueError."""
    if isinstance(sign, ast.BitXor):
        raise ValueError("a power is written with **, not ^")
    are_numbers = isinstance(left, int | float) and isinstance(right, int | float)
    if isinstance(sign, ast.Add) and not are_numbers:
        if not (isinstance(left, str | list) and type(left) is type(right)):
            raise ValueError(f"cannot add {right!r} to {left!r}")
    elif not (are_numbers and type(sign) in _OPERATORS):
        raise ValueError("only + - * / and ** on numbers are simple arithmetic")
    return _OPERATORS[type(sign)](left, right)
