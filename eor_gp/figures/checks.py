"""The figures of the checks, each drawn from its entry in checks.json."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .style import COLOURS, figure, literal

Entry = Mapping[str, Any]
TAU_LABEL = r"$\tau_{\rm reio}$"
_MAX_ROWS = 60
_GREY = "0.88"


def height(rows: int) -> float:
    return 1.1 + 0.19 * rows


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """One row for each label, from the top down."""
    axes.set_yticks(range(len(labels)), [literal(label) for label in labels], fontsize=8)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def draw_intervals(
    axes: Axes, rows: Sequence[Entry], first: int = 0, centre: str = "median", **style: Any
) -> None:
    """Each row's 68% interval around its `centre`."""
    middle, low, high = (np.array([row[key] for row in rows]) for key in (centre, "lo68", "hi68"))
    places = first + np.arange(len(rows))
    axes.errorbar(
        middle, places, xerr=[middle - low, high - middle], fmt="o", markersize=3.5, elinewidth=1, **style
    )


def draw_reference(axes: Axes, tau: Entry, label: str) -> None:
    axes.axvspan(tau["lo68"], tau["hi68"], color=_GREY, linewidth=0, label=label)
    axes.axvline(tau["median"], color="0.5", linewidth=0.8)
    axes.set_xlabel(TAU_LABEL)


def published(row: Entry) -> dict[str, float]:
    """A value with its errors, as an interval."""
    return {"median": row["tau"], "lo68": row["tau"] - row["err_lo"], "hi68": row["tau"] + row["err_hi"]}


def largest(rows: Sequence[Entry], key: str) -> list[Entry]:
    """As many rows as a figure can show, in their own order."""
    return [rows[row] for row in sorted(np.argsort([-abs(row[key]) for row in rows])[:_MAX_ROWS])]


def _sigma_bands(axes: Axes, label: str) -> None:
    for width in (1, 2):
        axes.axvspan(-width, width, color="0.5", alpha=0.13, linewidth=0)
    axes.set_xlabel(label)


def _draw_predictive(entry: Entry, stem: Path) -> None:
    rows = largest(entry["measurements"], "pull")
    with figure(stem, 5.5, height(len(rows))) as canvas:
        axes = canvas.subplots()
        _sigma_bands(axes, "(model $-$ measurement) / error")
        draw_intervals(axes, rows, centre="pull")
        name_rows(axes, [row["label"] for row in rows])
        axes.set_title(f"posterior predictive $p$ = {entry['p']:.2g}", fontsize=10)


def _draw_influence(entry: Entry, stem: Path) -> None:
    rows = largest(entry["measurements"], "shift")
    with figure(stem, 7.0, height(len(rows))) as canvas:
        left, right = canvas.subplots(1, 2, sharey=True)
        _sigma_bands(left, r"missed by [$\sigma$]")
        left.plot([row["sigma"] for row in rows], range(len(rows)), "o", markersize=3.5)
        draw_reference(right, entry["tau"], "all data")
        draw_intervals(right, [row["tau"] for row in rows])
        right.set_xlabel(f"{TAU_LABEL} without it")
        name_rows(left, [row["label"] for row in rows])


def _draw_prior(entry: Entry, stem: Path) -> None:
    prior, posterior = entry["prior"], entry["posterior"]
    with figure(stem, 7.0, 3.2) as canvas:
        left, right = canvas.subplots(1, 2)
        left.plot(prior["tau"], prior["density"], color=COLOURS[2], label="implied prior")
        draw_reference(left, posterior, "posterior, 68%")
        left.set(ylabel="density", ylim=(0, None))
        left.legend()
        for key, dashes, name in (
            ("posterior", "-", "posterior"),
            ("flat", "--", r"with a flat prior on $\tau$"),
        ):
            right.plot(entry[key]["tau"], entry[key]["density"], dashes, label=name)
        right.set(xlabel=TAU_LABEL, ylim=(0, 1.25 * max(posterior["density"])))
        right.legend()


def _draw_profile(entry: Entry, stem: Path) -> None:
    density = np.array(entry["posterior"]["density"])
    with figure(stem) as canvas:
        axes = canvas.subplots()
        axes.plot(entry["tau"], entry["delta_chi2"], "o-", markersize=3, label="profile likelihood")
        relative = np.where(density > 0, density, np.nan) / density.max()
        axes.plot(entry["posterior"]["tau"], -2 * np.log(relative), "--", label=r"$-2\,\ln$ posterior")
        for level in (1, 3.84):
            axes.axhline(level, color="0.6", linewidth=0.6)
        axes.set(xlabel=TAU_LABEL, ylabel=r"$\Delta\chi^2$", ylim=(-0.2, 9))
        axes.legend(loc="upper center")


def _draw_tension(entry: Entry, stem: Path) -> None:
    rows = entry["cmb"]
    with figure(stem, 5.0, height(len(rows)) + 0.4) as canvas:
        axes = canvas.subplots()
        draw_reference(axes, entry["tau"], "this run without the CMB, 68%")
        draw_intervals(axes, [*map(published, rows)])
        name_rows(axes, [f"{row['name']} ({row['sigma']:+z.1f}\N{GREEK SMALL LETTER SIGMA})" for row in rows])
        canvas.legend(loc="outside upper right")


FIGURES: dict[str, Callable[[Entry, Path], None]] = {
    "predictive": _draw_predictive,
    "influence": _draw_influence,
    "prior": _draw_prior,
    "profile": _draw_profile,
    "tension": _draw_tension,
}
