"""Figures of several runs: their comparison, the error budget of tau, and the photon budget."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from eor_gp.checks.comparison import ComparedRun, Comparison, PublishedTau
from eor_gp.checks.photon_budget import EFFICIENCY, PhotonBudget
from eor_gp.checks.predictive import POOR

from .checks import MARKER_SIZE, TAU_LABEL, as_interval, draw_intervals, draw_reference, height_for, name_rows
from .style import COLOURS, figure

_SMALLEST_P = 1e-6  # a smaller p-value is drawn here
_STAGGER = 0.05  # magnitudes between the points of successive redshifts


def draw_comparison(comparison: Comparison, stem: Path) -> None:
    """Each run's tau, smallest p-value and evidence, with published values of tau below."""
    runs = comparison.runs
    papers = comparison.published
    with figure(stem, 9.0, height_for(len(runs) + len(papers))) as canvas:
        depth, goodness, evidence = canvas.subplots(1, 3, sharey=True, width_ratios=(2, 1, 1))
        draw_reference(depth, runs[0].tau, "baseline")
        draw_intervals(depth, [run.tau for run in runs])
        _draw_published(depth, papers, first_row=len(runs))
        _draw_goodness(goodness, runs)
        _draw_evidence(evidence, comparison)
        labels = [run.variant.label for run in runs]
        name_rows(depth, [*labels, *(paper.name for paper in papers)])


def draw_error_budget(comparison: Comparison, stem: Path) -> None:
    """Each term as a bar around the baseline's tau, with a tick for each alternative."""
    tau = comparison.budget.tau
    terms = comparison.budget.lines
    papers = comparison.published
    with figure(stem, 5.5, height_for(len(terms) + len(papers)) + 0.3) as canvas:
        axes = canvas.subplots()
        for row, term in enumerate(terms.values()):
            axes.barh(
                row, term.down + term.up, height=0.55, left=tau - term.down, color=COLOURS[0], alpha=0.5
            )
            alternatives = [tau + shift for shift in term.shifts.values()]
            axes.plot(alternatives, [row] * len(alternatives), "|", color="0.15")
        _draw_published(axes, papers, first_row=len(terms))
        axes.axvline(tau, color="0.5", linewidth=0.8)
        axes.set_xlabel(TAU_LABEL)
        name_rows(axes, [*terms, *(paper.name for paper in papers)])


def draw_photon_budget(budget: PhotonBudget, stem: Path) -> None:
    """What was sought against M_trunc, at each redshift. Poor fits are crossed."""
    sought = budget.question.sought
    magnitudes = np.array([row.m_trunc for row in budget.rows])
    is_poor = np.array([not row.acceptable for row in budget.rows])
    with figure(stem) as canvas:
        axes = canvas.subplots()
        for index, z in enumerate(budget.redshifts):
            found = [row.of(sought)[index] for row in budget.rows]
            median, low, high = (
                np.array([each[key] for each in found]) for key in ("median", "lo68", "hi68")
            )
            x = magnitudes + _STAGGER * index
            label = f"$z = {z:g}$" if budget.evolves else "all $z$"
            axes.fill_between(x, low, high, color=COLOURS[index], alpha=0.15, linewidth=0)
            axes.errorbar(
                x, median, [median - low, high - median], fmt="o-", markersize=4, elinewidth=0.8, label=label
            )
            if is_poor.any():
                axes.plot(x[is_poor], median[is_poor], "kx", label="poor fit" if index == 0 else None)
        unit = " [Hz/erg]" if sought == EFFICIENCY else ""
        axes.set(xlabel=r"$M_{\rm trunc}$", ylabel=f"${budget.label}${unit}")
        axes.legend()


def _draw_published(axes: Axes, papers: Sequence[PublishedTau], first_row: int) -> None:
    intervals = [as_interval(paper.tau, paper.err_lo, paper.err_hi) for paper in papers]
    draw_intervals(axes, intervals, first_row, color=COLOURS[1])


def _draw_goodness(axes: Axes, runs: Sequence[ComparedRun]) -> None:
    p_values = [max(run.predictive.smallest_p, _SMALLEST_P) for run in runs]
    axes.semilogx(p_values, range(len(runs)), "o", markersize=MARKER_SIZE)
    axes.axvline(POOR, color="0.5", linewidth=0.8, linestyle="--")
    left = min(axes.get_xlim()[0], 0.008)
    axes.set(xlabel="smallest predictive $p$", xlim=(left, 1))


def _draw_evidence(axes: Axes, comparison: Comparison) -> None:
    """The runs that fit other data than the baseline have another zero, and so another colour."""
    baseline = comparison.runs[0]
    for row, run in enumerate(comparison.runs):
        change = comparison.evidence_change(run)
        if change is not None:
            colour = COLOURS[0] if run.igm_data == baseline.igm_data else COLOURS[2]
            axes.barh(row, change, height=0.5, xerr=run.evidence.given_uv.error, color=colour)
    axes.axvline(0, color="0.5", linewidth=0.8)
    axes.set_xlabel(r"$\Delta\ln Z$, given UV")
