"""The value of the right-hand side of a line in a .param file, found without executing it."""

import ast
import math
import operator
import posixpath
from collections.abc import Callable, Mapping
from typing import Any

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_MATHS = {name: getattr(math, name) for name in ("sqrt", "exp", "log", "log10")}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"{module}.{name}": function for module in ("math", "np") for name, function in _MATHS.items()},
    "os.path.join": posixpath.join,
}
_CONSTANTS = {
    f"{module}.{name}": getattr(math, name) for module in ("math", "np") for name in ("pi", "e", "inf")
}


def evaluate(node: ast.expr, paths: Mapping[str, str]) -> Any:
    """Literals, arithmetic, a few functions, and `data.path[...]`. Anything else raises ValueError."""
    match node:
        case ast.Constant(value=bool() | int() | float() | str() | None as value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [evaluate(item, paths) for item in items]
        case ast.Dict(keys=keys, values=items) if None not in keys:
            return {
                evaluate(key, paths): evaluate(item, paths)
                for key, item in zip(keys, items, strict=True)
                if key
            }
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](evaluate(operand, paths))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            a, b = evaluate(left, paths), evaluate(right, paths)
            if isinstance(sign, ast.Add) or (isinstance(a, int | float) and isinstance(b, int | float)):
                return _OPERATORS[type(sign)](a, b)
        case ast.Call(func=function, args=arguments, keywords=[]) if ast.unparse(function) in _FUNCTIONS:
            return _FUNCTIONS[ast.unparse(function)](*(evaluate(argument, paths) for argument in arguments))
        case ast.Attribute() if ast.unparse(node) in _CONSTANTS:
            return _CONSTANTS[ast.unparse(node)]
        case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))) if (
            ast.unparse(owner) == "data.path"
        ):
            return paths.get(key, f"<path {key}>")
        case ast.Name(id=word):
            raise ValueError(f"{word} is not defined. Text needs quotes")
    raise ValueError(f"{ast.unparse(node)} is not a number, text, list or simple arithmetic")
