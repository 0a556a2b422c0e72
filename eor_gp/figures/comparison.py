"""Figures of several runs: their comparison, the error budget of tau, and the photon budget."""

from pathlib import Path

import numpy as np

from eor_gp.checks.error_budget import AXES
from eor_gp.checks.predictive import POOR
from eor_gp.inference.labels import label
from eor_gp.reports.checks import budget_terms

from .checks import TAU_LABEL, Entry, draw_intervals, draw_reference, height, name_rows, published
from .style import COLOURS, figure


def draw_comparison(result: Entry, stem: Path) -> None:
    runs, papers = result["runs"], result["published"]
    places, ln_z = range(len(runs)), np.array([run["evidence"]["ln_z"] for run in runs])
    with figure(stem, 9.0, height(len(runs) + len(papers))) as canvas:
        depth, quality, evidence = canvas.subplots(1, 3, sharey=True, width_ratios=(2, 1, 1))
        draw_reference(depth, runs[0]["tau"], "baseline")
        draw_intervals(depth, [run["tau"] for run in runs])
        draw_intervals(depth, [*map(published, papers)], len(runs), color=COLOURS[1])
        quality.semilogx([max(min(run["p"].values()), 1e-6) for run in runs], places, "o", markersize=3.5)
        quality.axvline(POOR, color="0.5", linewidth=0.8, linestyle="--")
        quality.set(xlabel="smallest predictive $p$", xlim=(min(quality.get_xlim()[0], 0.008), 1))
        evidence.barh(places, ln_z - ln_z[0], 0.5, xerr=[run["evidence"]["error"] for run in runs])
        evidence.axvline(0, color="0.5", linewidth=0.8)
        evidence.set_xlabel(r"$\Delta\ln Z$, given UV")
        names = [", ".join(run[axis] for axis in AXES if run[axis]) for run in runs]
        name_rows(depth, [*names, *(paper["name"] for paper in papers)])


def draw_error_budget(result: Entry, stem: Path) -> None:
    terms, papers, tau = budget_terms(result["budget"]), result["published"], result["budget"]["tau"]
    with figure(stem, 5.5, height(len(terms) + len(papers)) + 0.3) as canvas:
        axes = canvas.subplots()
        down, up = (np.array([term[side] for term in terms.values()]) for side in ("down", "up"))
        axes.barh(range(len(terms)), down + up, 0.55, left=tau - down, color=COLOURS[0], alpha=0.5)
        for place, term in enumerate(terms.values()):
            shifts = np.array([*term.get("shifts", {}).values()])
            axes.plot(tau + shifts, np.full(len(shifts), place), "|", color="0.15")
        draw_intervals(axes, [*map(published, papers)], len(terms), color=COLOURS[1])
        axes.axvline(tau, color="0.5", linewidth=0.8)
        axes.set_xlabel(TAU_LABEL)
        name_rows(axes, [*terms, *(paper["name"] for paper in papers)])


def draw_photon_budget(result: Entry, stem: Path) -> None:
    rows, sought = result["rows"], result["sought"]
    limits, poor = (
        np.array([row["m_trunc"] for row in rows]),
        np.array([not row["acceptable"] for row in rows]),
    )
    with figure(stem) as canvas:
        axes = canvas.subplots()
        for index, z in enumerate(result["z"]):
            middle, low, high = (
                np.array([row[sought][index][key] for row in rows]) for key in ("median", "lo68", "hi68")
            )
            name, x = f"$z = {z:g}$" if result["evolves"] else "all $z$", limits + 0.05 * index
            axes.fill_between(x, low, high, color=COLOURS[index], alpha=0.15, linewidth=0)
            axes.errorbar(
                x, middle, [middle - low, high - middle], fmt="o-", markersize=4, elinewidth=0.8, label=name
            )
            axes.plot(x[poor], middle[poor], "kx", label="poor fit" if poor.any() and not index else None)
        axes.set(
            xlabel=r"$M_{\rm trunc}$",
            ylabel=f"${label(sought)}$" + ("" if sought == "C_HII" else " [Hz/erg]"),
        )
        axes.legend()
