"""A run's parameters as a LaTeX table."""

from collections.abc import Mapping
from typing import Any

from eor_gp.base.rounding import interval, rounded
from eor_gp.inference.labels import label

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def escaped(text: str) -> str:
    """A user's text, to be set as typed on one line."""
    return " ".join(text.split()).translate(_ESCAPES)


def _row(name: str, found: Mapping[str, float]) -> str:
    median, up, down = interval(found).split()
    low, high = rounded((found["hi68"] - found["lo68"]) / 2, found["lo95"], found["hi95"])
    cells = (
        label(name),
        f"{_power(median)}^{{{_power(up)}}}_{{{_power(down)}}}",
        f"[{_power(low)},\\ {_power(high)}]",
    )
    return " & ".join(f"${cell}$" for cell in cells) + r" \\"


def _power(number: str) -> str:
    digits, _, exponent = number.partition("e")
    return rf"{{{digits} \times 10^{{{int(exponent)}}}}}" if exponent else digits


def latex_table(summary: Mapping[str, Any]) -> str:
    """It needs no package."""
    data = ", ".join(escaped(each["name"]) for each in summary["data"].values())
    model = f" of the {escaped(summary['model'])} model" if summary["model"] else ""
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{Parameters{model}, fitted to {data}: medians with 68\% intervals, and 95\% intervals.}}",
        r"\renewcommand{\arraystretch}{1.3}",
        r"\begin{tabular}{lcc}",
        r"\hline",
        r"Parameter & Median, 68\% & 95\% \\",
        r"\hline",
        *(_row(name, summary["parameters"][name]) for name in summary["main_parameters"]),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
