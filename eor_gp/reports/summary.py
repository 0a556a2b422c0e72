"""A fit's summary as text, and the aligned columns that other reports use too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eor_gp.base.rounding import interval, rounded

_NOTABLE_ERROR = 0.1  # of a derived parameter on the surrogate, in standard deviations


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Rows of cells as left-aligned columns.

    Example:
        >>> print(aligned([("name", "value"), ("h", "0.68")]))
        name  value
        h     0.68
    """
    rows = list(rows)
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    padded = ([cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return "\n".join("  ".join(cells).rstrip() for cells in padded)


def format_summary(summary: Mapping[str, Any]) -> str:
    """What a sampling command prints of its summary: the parameters, the chi-squares and the verdict."""
    ending = list(summary["remarks"])
    if "surrogate" in summary:
        ending.append(format_check(summary["surrogate"]))
    verdict = "Converged" if summary["converged"] else "NOT CONVERGED: do not use these numbers"
    counts = f"Effective samples: {summary['ess']:.0f}. Impossible points rejected: {summary['rejected']}."
    ending.append(f"{verdict}. {counts}")
    ending += [problem["message"] for problem in summary["diagnosis"]]
    return "\n\n".join([_parameter_table(summary), _likelihood_table(summary), "\n".join(ending)])


def format_check(check: Mapping[str, Any]) -> str:
    """How the surrogate compared with exact CLASS, from a summary's entry `surrogate`."""
    sentences = [
        f"Exact CLASS minus the surrogate, on {check['checked']} samples: chi2 scatters by "
        f"{check['delta_chi2_sd']:.3f}, and importance weights are {check['efficiency']:.2%} efficient."
    ]
    if "delta_chi2_max" in check:
        sentences.append(f"The largest difference is {check['delta_chi2_max']:.2f}.")
    if check["class_failures"]:
        sentences.append(f"CLASS failed at {check['class_failures']} of them.")
    if check.get("derived_error", 0) > _NOTABLE_ERROR:
        sentences.append(f"A derived parameter errs by {check['derived_error']:.2f} standard deviations.")
    if not check["passed"]:
        sentences.append("That is too much: trust only reweighted samples.")
    return " ".join(sentences)


def _parameter_table(summary: Mapping[str, Any]) -> str:
    rows = [("parameter", "median, 68%", "95%")]
    for name in summary["main_parameters"]:
        found = summary["parameters"][name]
        half_width = (found["hi68"] - found["lo68"]) / 2
        low, high = rounded(half_width, found["lo95"], found["hi95"])
        rows.append((name, interval(found), f"{low} to {high}"))
    return aligned(rows)


def _likelihood_table(summary: Mapping[str, Any]) -> str:
    rows = [("likelihood", "data", "points", "chi2 at best fit", "posterior mean")]
    for name, at_best in summary["chi2"].items():
        data = summary["data"][name]
        mean = summary["chi2_mean"][name]
        rows.append((name, data["name"], str(data["points"] or ""), f"{at_best:.2f}", f"{mean:.2f}"))
    return aligned(rows)
