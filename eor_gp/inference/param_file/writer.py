"""Writing a run as a .param file that both MontePython and `read_param` take."""

import math
from collections.abc import Mapping
from typing import Any

from eor_gp.base.parameters import Parameter
from eor_gp.inference.run import Run

_MONTEPYTHON_STEPS = 500_000
_STEPS_BETWEEN_WRITES = 100
_SPECIAL_CHARACTERS = "#'\\="  # MontePython cuts a line at the first and the last of these


def format_param(run: Run, heading: str, covmat: str | None = None, jump: float = 1.0) -> str:
    """The text of a .param file.

    Args:
        run: What it describes.
        heading: The comment at its top, without # signs.
        covmat: The file, beside it, that holds the covariance of MontePython's proposal.
        jump: The factor by which MontePython's steps are to be scaled.
    """
    lines = [f"# {line}" for line in heading.splitlines()]
    lines += ["", f"data.experiments = {literal(list(run.likelihoods))}"]
    for likelihood, options in run.likelihoods.items():
        lines += [f"{likelihood}.{option} = {literal(value)}" for option, value in options.items()]
    lines.append("")
    for name, value in run.settings.items():
        lines.append(f"data.cosmo_arguments[{literal(name)}] = {literal(value)}")
    lines += ["", "# [start, min, max, step, scale, role]"]
    for name, parameter in run.parameters.items():
        lines.append(f"data.parameters[{literal(name)}] = {literal(_entry(parameter))}")

    lines += ["", "# For MontePython alone."]
    lines += [f"data.N = {_MONTEPYTHON_STEPS}", f"data.write_step = {_STEPS_BETWEEN_WRITES}"]
    if covmat:
        lines += [f"data.covmat = {literal(covmat)}", "data.command_line.update = 0"]
    if jump != 1:
        lines.append(f"data.jumping_factor *= {jump:g}")
    return "\n".join(lines) + "\n"


def literal(value: Any) -> str:
    r"""A value as MontePython can read it: it cuts lines at '#', and rewrites what is not in single quotes.

    Example:
        >>> print(literal({"file": "run #2", "band": (110, 200.0)}))
        {'file': 'run \u00232', 'band': [110, 200.0]}
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        return "'" + "".join(_escaped(character) for character in value) + "'"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(literal(item) for item in value) + "]"
    if isinstance(value, float) and math.isinf(value):
        return "math.inf" if value > 0 else "-math.inf"
    return repr(value)


def _entry(parameter: Parameter) -> list[Any]:
    lower, upper = (bound if math.isfinite(bound) else None for bound in parameter.bounds)
    scale = 1
    return [parameter.default, lower, upper, parameter.step or 0, scale, parameter.role]


def _escaped(character: str) -> str:
    if character.isascii() and character.isprintable() and character not in _SPECIAL_CHARACTERS:
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
