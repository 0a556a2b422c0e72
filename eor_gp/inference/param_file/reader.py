"""Reading and writing MontePython's .param format."""

import ast
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from importlib import resources
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError, suggest
from eor_gp.base.options import PREFIX
from eor_gp.base.parameters import Parameter
from eor_gp.datasets.text import read_text
from eor_gp.inference.run import Run, check_parameter
from eor_gp.likelihoods.prior import Prior
from eor_gp.likelihoods.registry import find_likelihood
from eor_gp.theory.choice import MODEL_SETTINGS, SHIPPED_PARAMETERS, SURROGATE
from eor_gp.theory.names import COSMOLOGICAL

from .expressions import evaluate

Param = Run | Path | str
MAX_CHARACTERS = 1_000_000
SHIPPED = Path(str(resources.files("eor_gp.montepython_likelihoods") / "input"))
_READ = ("experiments", "parameters", "cosmo_arguments", "path")
_OF_SAMPLERS = ("NS_arguments", "PC_arguments", "CH_arguments", "over_sampling", "command_line")
_STATEMENT = re.compile(r"\s*[A-Za-z_]\w*\.[A-Za-z_]\w*.*[=(\[]")
# Lines that are meant to set something and would be skipped, and what to write instead.
_SLIPS = {
    r"(?i)eor_(?!\w*\.\w+\s*[-+*=.\[])|eor[- .]\w+\.\w+\s*=": "eor_x.option = value",
    rf"(?i)({'|'.join(_READ[:3])})\s*(\[.*=|\+?=|\.\w+\()": "it with 'data.' in front",
}


def _statements(path: Path) -> Iterator[tuple[str, str]]:
    """(where, text) of each line that sets something. MontePython skips the other lines too."""
    text = read_text(path)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path} has {len(text):,} characters. The limit for a .param file is {MAX_CHARACTERS:,}."
        )
    for number, line in enumerate(text.splitlines(), 1):
        for pattern, form in _SLIPS.items():
            if re.match(pattern, line.lstrip()):
                raise InputError(f"{path}, line {number}: cannot read {line.strip()!r}. Write {form}.")
        if _STATEMENT.match(line) or "data." in line.split("#")[0].split("=")[0].lower():
            yield f"{path}, line {number}", line.strip()


def _assignments(line: str, paths: Mapping[str, str]) -> Iterator[tuple[list[str], Any, bool]]:
    """(target, value, whether it adds to a list), the target of `a.b['c'] = 1` being ['a', 'b', 'c']."""
    for statement in ast.parse(line).body:
        match statement:
            case ast.Assign(targets=[target], value=value):
                yield _target(target), evaluate(value, paths), False
            case ast.AugAssign(target=target, op=ast.Add(), value=value):
                yield _target(target), evaluate(value, paths), True
            case ast.AugAssign(target=target) if _target(target) == ["data", "jumping_factor"]:
                pass
            case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend" as verb), [value])):
                added = evaluate(value, paths)
                yield _target(target), [added] if verb == "append" else added, True
            case ast.Expr(ast.Call(ast.Attribute(target, "update"), [ast.Dict() as value])):
                yield from (
                    ([*_target(target), key], item, False) for key, item in evaluate(value, paths).items()
                )
            case _:
                raise ValueError("it is not an assignment")


def _target(node: ast.expr) -> list[str]:
    match node:
        case ast.Name(id=name):
            return [name]
        case (
            ast.Attribute(value=owner, attr=name)
            | ast.Subscript(value=owner, slice=ast.Constant(value=str(name)))
        ):
            return [*_target(owner), name]
    raise ValueError(f"{ast.unparse(node)} cannot be set. Names in brackets need quotes")


def _settings(path: Path) -> Iterator[tuple[str, list[str], Any, bool]]:
    paths: dict[str, str] = {}
    for where, line in _statements(path):
        try:
            with warnings.catch_warnings(action="ignore"):  # of backslashes in names such as {\sum}m_nu
                found = list(_assignments(line, paths))
        except SyntaxError as error:
            raise InputError(
                f"{where}: cannot read {line!r}: {error.msg}. A statement must fit on one line."
            ) from None
        except (ValueError, TypeError, ArithmeticError, RecursionError, MemoryError) as error:
            raise InputError(f"{where}: cannot read {line[:200]!r}: {error}.") from None
        for target, value, adds in found:
            if target[:2] == ["data", "path"]:
                paths[target[-1]] = value
            yield where, target, value, adds


def read_parameter(name: str, entry: Any) -> Parameter:
    """From MontePython's [start, min, max, step, scale, role]. None or the integer -1 leaves a side unbounded."""
    if not isinstance(entry, list | tuple) or len(entry) != 6:
        hint = "Gaussian priors go in eor_prior.gaussian." if "gaussian" in str(entry) else ""
        hint = hint or "Decimals take a point, not a comma."
        message = f"{name!r} must be [start, min, max, step, scale, role], not {entry!r}. {hint}"
        raise InputError(message, name=name)
    start, lower, upper, step, scale, role = entry
    lower = -math.inf if lower is None or str(lower) == "-1" else lower
    upper = math.inf if upper is None or str(upper) == "-1" else upper
    are_numbers = all(isinstance(number, int | float) for number in (start, lower, upper, step, scale))
    if not (are_numbers and scale > 0):
        raise InputError(f"{name!r} needs five numbers with a positive scale, not {entry[:5]!r}.", name=name)
    start, lower, upper, step = (float(number * scale) for number in (start, lower, upper, step))
    parameter = Parameter(start, lower=lower, upper=upper, step=step, role=role)
    check_parameter(name, parameter)
    return parameter


def read_options(path: Path, likelihood: str) -> dict[str, Any]:
    """The options that a .data file gives a likelihood."""
    return {target[1]: value for _, target, value, _ in _settings(path) if target[:-1] == [likelihood]}


def check_owner(owner: str, experiments: list[str], where: str) -> None:
    """Refuse an option meant for a listed likelihood whose name is misspelt. Those of absent ones are idle."""
    if owner == Prior.name and owner not in experiments:
        raise InputError(f"{where}: this prior would be ignored. Add {owner!r} to data.experiments.")
    if owner not in experiments and not find_likelihood(owner):
        close = get_close_matches(
            owner.lower(), [name.lower() for name in ("data", *experiments)], cutoff=0.9
        )
        if close or owner.lower().startswith(PREFIX) or PREFIX + owner.lower() in experiments:
            raise InputError(
                f"{where}: {owner!r} is not in data.experiments. {suggest(owner, ['data', *experiments])}"
            )


def check_owners(path: Path, experiments: list[str]) -> None:
    for where, line in _statements(path):
        if _STATEMENT.match(line):
            owner, field = re.findall(r"\w+", line)[:2]
            if owner != "data":
                check_owner(owner, experiments, where)
            elif field in (*MODEL_SETTINGS, *SHIPPED_PARAMETERS, *COSMOLOGICAL, SURROGATE):
                raise InputError(
                    f"{where}: data.{field} would be ignored. Write data.cosmo_arguments[{field!r}]."
                )


def find_param(path: Path | str) -> Path:
    """The file itself, or else the shipped run of that name."""
    path = Path(path)
    if not path.is_file() and path.name == str(path):
        name, shipped = (
            path.name.removesuffix(".param"),
            {file.stem: file for file in SHIPPED.glob("*.param")},
        )
        if name not in shipped:
            raise InputError(f"{path} is neither a file nor a shipped run. {suggest(name, shipped)}")
        return shipped[name]
    return path


def read_param(path: Path | str) -> Run:
    """Nothing in the file is executed. Files that it names are looked for beside it."""
    path = find_param(path)
    experiments: list[str] = []
    parameters: dict[str, Parameter] = {}
    settings: dict[str, Any] = {}
    options: dict[str, dict[str, Any]] = {}
    for where, target, value, adds in _settings(path):
        match target:
            case ["data", "experiments"]:
                if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
                    raise InputError(f"{where}: data.experiments must be a list of names, not {value!r}.")
                experiments = experiments + value if adds else value
            case ["data", "parameters", name] if not adds:
                if name in parameters:
                    raise InputError(f"{where}: {name!r} is declared twice.")
                try:
                    parameters[name] = read_parameter(name, value)
                except InputError as error:
                    raise InputError(f"{where}: {error}") from None
            case ["data", "cosmo_arguments", name]:
                try:
                    settings[name] = settings[name] + value if adds and name in settings else value
                except TypeError:
                    raise InputError(f"{where}: cannot add {value!r} to {settings[name]!r}.") from None
            case ["data", "cosmo_arguments"] if isinstance(value, dict):
                settings = value
            case ["data", field, *rest] if field not in (*_OF_SAMPLERS, "path"):
                if rest or get_close_matches(field.lower(), _READ, cutoff=0.8):
                    raise InputError(f"{where}: cannot set data.{field} in this way. {suggest(field, _READ)}")
            case [owner, option] if owner != "data" and not adds:
                options.setdefault(owner, {})[option] = value
            case [owner, *_] if owner != "data":
                check_owner(owner, experiments, where)
                raise InputError(f"{where}: set an option whole, as in {owner}.option = value.")
    if not experiments:
        raise InputError(
            f"{path} lists no likelihoods. It needs a line such as: data.experiments = ['eor_uv']"
        )
    check_owners(path, experiments)
    likelihoods = {name: options.get(name, {}) for name in experiments}
    return Run(parameters, settings, likelihoods, path).anchored(path.parent)


def as_run(param: Param) -> Run:
    return param if isinstance(param, Run) else read_param(param)


def literal(value: Any) -> str:
    """A value as MontePython can read it: it cuts lines at '#' and rewrites what is not in single quotes."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str):
        return (
            "'"
            + "".join(
                char if char.isascii() and char.isprintable() and char not in "#'\\=" else _escape(char)
                for char in value
            )
            + "'"
        )
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    return repr(value)


def _escape(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def format_param(run: Run, heading: str, covmat: str | None = None, jump: float = 1.0) -> str:
    """A .param file that MontePython and `read_param` take for `run`. `jump` scales MontePython's steps."""
    lines = [
        *(f"# {line}" for line in heading.splitlines()),
        "",
        f"data.experiments = {literal([*run.likelihoods])}",
    ]
    for name, options in run.likelihoods.items():
        lines += [f"{name}.{option} = {literal(value)}" for option, value in options.items()]
    lines += [
        "",
        *(f"data.cosmo_arguments[{literal(key)}] = {literal(value)}" for key, value in run.settings.items()),
    ]
    lines += ["", "# [start, min, max, step, scale, role]"]
    for name, p in run.parameters.items():
        lower, upper = (bound if math.isfinite(bound) else None for bound in (p.lower, p.upper))
        lines.append(
            f"data.parameters[{literal(name)}] = {literal([p.default, lower, upper, p.step or 0, 1, p.role])}"
        )
    lines += ["", "# For MontePython alone.", "data.N = 500000", "data.write_step = 100"]
    if covmat:
        lines += [f"data.covmat = {literal(covmat)}", "data.command_line.update = 0"]
    if jump != 1:
        lines.append(f"data.jumping_factor *= {jump:g}")
    return "\n".join(lines) + "\n"
