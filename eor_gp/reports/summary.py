"""Results as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from eor_gp.base.rounding import interval, rounded


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Rows of cells as left-aligned columns."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def too_coarse(summary: Mapping[str, Any]) -> bool:
    """Whether a run's surrogate for CLASS failed its check."""
    return not summary.get("surrogate", {}).get("passed", True) and not summary["surrogate"]["reweighted"]


def format_check(check: Mapping[str, Any]) -> str:
    """How the surrogate compared with exact CLASS."""
    text = (
        f"Exact CLASS minus the surrogate, on {check['checked']} samples: chi2 scatters by "
        f"{check['delta_chi2_sd']:.3f}, and importance weights are {check['efficiency']:.2%} efficient."
    )
    text += f" CLASS failed at {check['class_failures']} of them." if check["class_failures"] else ""
    if check.get("derived_error", 0) > 0.1:
        text += f" A derived parameter errs by {check['derived_error']:.2f} standard deviations."
    return text if check["passed"] else f"{text} That is too much: trust only reweighted samples."


def format_summary(summary: Mapping[str, Any]) -> str:
    """What a sampling command prints."""
    rows = [("parameter", "median, 68%", "95%")]
    for name in summary["main_parameters"]:
        found = summary["parameters"][name]
        limits = rounded((found["hi68"] - found["lo68"]) / 2, found["lo95"], found["hi95"])
        rows.append((name, interval(found), " to ".join(limits)))
    fits = [("likelihood", "data", "points", "chi2 at best fit", "posterior mean")]
    for name, chi2 in summary["chi2"].items():
        data = summary["data"][name]
        fits.append(
            (
                name,
                data["name"],
                str(data["points"] or ""),
                f"{chi2:.2f}",
                f"{summary['chi2_mean'][name]:.2f}",
            )
        )
    verdict = "Converged" if summary["converged"] else "NOT CONVERGED: do not use these numbers"
    ending = [
        f"{verdict}. Effective samples: {summary['ess']:.0f}. Impossible points rejected: {summary['rejected']}."
    ]
    checks = [format_check(summary["surrogate"])] if "surrogate" in summary else []
    return "\n\n".join([aligned(rows), aligned(fits), "\n".join([*summary["remarks"], *checks, *ending])])
