"""The statements of a .param file, parsed as Python parses them. One that is not understood is refused."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.datasets.text import read_text

MAX_CHARACTERS = 1_000_000
DATA = "data"  # the owner of everything that is not a likelihood's option

_QUOTED_CHARACTERS = 200
_HARMLESS_IMPORTS = {("math", None), ("numpy", "np"), ("numpy", None), ("os", None), ("os.path", None)}
_LOOKS_LIKE_SETTING = re.compile(r"[A-Za-z_]\w*\.[A-Za-z_]\w*\s*(\[|[-+*/]?=|\.\w)")
_FORMS = "Write data.parameters['x'] = [...], data.cosmo_arguments['x'] = value or eor_x.option = value."
_NO_BLOCKS = (
    "a .param file has no conditions, loops or functions, since MontePython would run the lines inside "
    "regardless. Put # in front of those that are not to apply."
)


@dataclass(frozen=True)
class Line:
    """A line of a file.

    Attributes:
        path: The file.
        number: Counted from 1.
        text: Without the spaces around it.
    """

    path: Path
    number: int
    text: str

    def error(self, message: str) -> InputError:
        """An error that names this line."""
        return InputError(f"{self.path}, line {self.number}: {message}")

    def unreadable(self, reason: str) -> InputError:
        """An error that names and quotes this line."""
        return self.error(f"cannot read {self.text[:_QUOTED_CHARACTERS]!r}: {reason}")


@dataclass(frozen=True, kw_only=True)
class Statement:
    """One thing that a file sets, such as `data.parameters['h'] = [...]`.

    Attributes:
        line: Where it begins.
        owner: The first name: `data`, or a likelihood's.
        field: The name after the dot.
        key: The text in brackets after that, if there is any.
        is_nested: Whether the target goes on in some other way, as `data.command_line.update` does.
        operator: That of an assignment like `+=`, or None for a plain one. Appending to a list is `+=`.
        value: The right-hand side, which has not been evaluated.
    """

    line: Line
    owner: str
    field: str
    key: str | None
    is_nested: bool
    operator: ast.operator | None
    value: ast.expr

    @property
    def name(self) -> str:
        """What an InputError calls the target: `h`, `data.experiments` or `eor_uv.dataset`."""
        return f"{self.owner}.{self.field}" if self.key is None else self.key


def read_statements(path: Path) -> list[Statement]:
    """All that a file sets, in order. Indentation is ignored, since the format has no blocks.

    Raises:
        InputError: At the first line that is neither such a statement, a comment nor a harmless import.
    """
    text = read_text(path)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path} has {len(text):,} characters. The limit for a .param file is {MAX_CHARACTERS:,}."
        )
    lines = [Line(path, number, each.strip()) for number, each in enumerate(text.split("\n"), start=1)]
    code = [line.text for line in lines]
    if is_log(path):
        code = [each if _LOOKS_LIKE_SETTING.match(each) else "" for each in code]
    nodes = _parse("\n".join(code), lines)
    return [statement for node in nodes for statement in _statements(node, lines)]


def is_log(path: Path) -> bool:
    """Whether a file is MontePython's record of a run, of which only the lines that it ran are read."""
    return path.name == "log.param" and read_text(path).startswith("#-----")


def line_numbers(statements: Sequence[Statement]) -> dict[str, int]:
    """For each name, the line that last sets it, or else the first that has it in quotes."""
    mentions: dict[str, int] = {}
    for statement in statements:
        for node in ast.walk(statement.value):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                mentions.setdefault(node.value, statement.line.number)
    return mentions | {statement.name: statement.line.number for statement in statements}


def _parse(code: str, lines: Sequence[Line]) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of backslashes in names such as {\sum}m_nu
            return ast.parse(code).body
    except SyntaxError as error:
        block = re.search(r"indented block after .* on line (\d+)", error.msg)
        if block:
            raise lines[int(block[1]) - 1].unreadable(_NO_BLOCKS) from None
        line = lines[min(error.lineno or 1, len(lines)) - 1]
        raise line.unreadable(f"{error.msg.rstrip('.')}. {_FORMS} A comment begins with #.") from None
    except (RecursionError, MemoryError):
        raise InputError(f"{lines[0].path}: an expression is nested too deeply to read.") from None


def _statements(node: ast.stmt, lines: Sequence[Line]) -> Iterator[Statement]:
    """What one of Python's statements sets."""
    line = lines[node.lineno - 1]
    match node:
        case ast.Assign(targets=[target], value=value):
            yield _setting(line, target, value)
        case ast.AugAssign(target=target, op=operator, value=value):
            yield _setting(line, target, value, operator)
        case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value], [])):
            yield _setting(line, target, ast.List([value]), ast.Add())
        case ast.Expr(ast.Call(ast.Attribute(target, "extend"), [value], [])):
            yield _setting(line, target, value, ast.Add())
        case ast.Expr(ast.Call(ast.Attribute(target, "update"), [] | [ast.Dict()]) as call):
            for key, value in _updates(call):
                yield _setting(line, ast.Subscript(target, key), value)
        case ast.Expr(ast.Constant(str())):
            _refuse_settings_in_quotes(lines[node.lineno - 1 : node.end_lineno])
        case ast.Import(names) if {(each.name, each.asname) for each in names} <= _HARMLESS_IMPORTS:
            pass
        case ast.Import() | ast.ImportFrom():
            raise line.unreadable("nothing is imported. np, math and os.path are there already.")
        case _ if hasattr(node, "body"):
            raise line.unreadable(_NO_BLOCKS)
        case _:
            raise line.unreadable(f"it is not an assignment with one target and one '='. {_FORMS}")


def _updates(call: ast.Call) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The keys and values of `update({'a': 1}, b=2)`. An unpacked mapping has the key None."""
    for mapping in call.args:
        assert isinstance(mapping, ast.Dict)
        for key, value in zip(mapping.keys, mapping.values, strict=True):
            yield key or ast.Constant(None), value
    for keyword in call.keywords:
        yield ast.Constant(keyword.arg), keyword.value


def _setting(
    line: Line, target: ast.expr, value: ast.expr, operator: ast.operator | None = None
) -> Statement:
    steps = []  # the dots and brackets after the first name
    while isinstance(target, ast.Attribute | ast.Subscript):
        steps.append(target)
        target = target.value
    steps.reverse()
    if not isinstance(target, ast.Name):
        raise line.unreadable(f"it sets nothing that a run reads. {_FORMS}")
    owner = target.id
    if owner in ("experiments", "parameters", "cosmo_arguments"):
        raise line.unreadable("it would be ignored. Write it with 'data.' in front.")
    if not (steps and isinstance(steps[0], ast.Attribute)):
        raise line.unreadable(f"it would be ignored, since a .param file has no variables. {_FORMS}")

    key = None
    match steps[1:]:
        case [ast.Subscript(slice=ast.Constant(str(text)))]:
            key = text
        case [ast.Subscript()] if steps[0].attr != "over_sampling":
            raise line.unreadable("a name in brackets needs quotes.")
    is_nested = len(steps) > 1 and key is None
    return Statement(
        line=line,
        owner=owner,
        field=steps[0].attr,
        key=key,
        is_nested=is_nested,
        operator=operator,
        value=value,
    )


def _refuse_settings_in_quotes(lines: Sequence[Line]) -> None:
    """Python takes text that stands alone for a comment, but MontePython runs any setting within it."""
    for line in lines:
        if _LOOKS_LIKE_SETTING.match(line.text.lstrip("\"' ")):
            raise line.unreadable(
                "it stands in quotes, where Python would skip it and MontePython would not. Put # in front."
            )
