"""The checks, comparisons and budgets as text."""

from collections.abc import Mapping
from typing import Any

from eor_gp.base.rounding import interval

from .summary import aligned

Entry = Mapping[str, Any]
_UV = "eor_uv"


def _influence_table(entry: Entry) -> str:
    rows = [
        (row["label"], f"{row['sigma']:+z.1f}", interval(row["tau"]), f"{row['shift']:+z.5f}", row["method"])
        for row in entry["measurements"]
    ]
    return aligned([("left out", "missed by [sigma]", "tau", "shift", "by"), *rows])


def _tension_table(entry: Entry) -> str:
    rows = [
        (row["name"], _published(row), f"{row['sigma']:+z.1f}", f"{row['p']:.2g}") for row in entry["cmb"]
    ]
    return aligned([("CMB", "tau", "above this run [sigma]", "p"), *rows])


def _published(row: Entry) -> str:
    return f"{row['tau']:.4f} +{row['err_hi']:.4f} -{row['err_lo']:.4f}"


def format_checks(checks: Mapping[str, Entry]) -> str:
    tables, blocks = {"influence": _influence_table, "tension": _tension_table}, []
    for name, entry in checks.items():
        skipped = "skipped" in entry
        table = [tables[name](entry)] if name in tables and not skipped else []
        blocks.append("\n".join([f"== {name}{' (skipped)' * skipped}", *table, *entry["remarks"]]))
    return "\n\n".join(blocks)


def budget_terms(budget: Entry) -> dict[str, Entry]:
    return {**budget["terms"], "total": budget["total"], "one measurement": budget["measurements"]}


def _run_cells(run: Entry, first: Entry) -> tuple[str, ...]:
    others = [name for name in run["points"] if name != _UV]
    evidence = run["evidence"]
    return (
        run["model"],
        run["weighting"],
        run["uv"] or "-",
        f"{sum(run['chi2'][name] for name in others):.1f}/{sum(run['points'][name] for name in others)}",
        f"{min(run['p'][name] for name in others):.2g}",
        f"{run['p'][_UV]:.2g}" if _UV in run["p"] else "-",
        "ok" if run["acceptable"] else "POOR",
        f"{evidence['ln_z']:.2f} +- {evidence['error']:.2f}" + " UNSURE" * (not evidence["consistent"]),
        f"{evidence['ln_z'] - first['evidence']['ln_z']:+z.2f}",
        interval(run["tau"]),
    )


def format_comparison(result: Entry) -> str:
    runs, budget = result["runs"], result["budget"]
    titles = ("model", "weighting", "uv", "chi2/points", "p", "p(UV)", "fit", "ln Z", "change", "tau")
    terms = [("error of tau", "down", "up", "largest shift")]
    for name, term in budget_terms(budget).items():
        shifts = term.get("shifts", {})
        largest = max(shifts, key=lambda key: abs(shifts[key]), default="")
        terms.append((name, f"{term['down']:.4f}", f"{term['up']:.4f}", largest))
    ours = {"tau": budget["tau"], "err_lo": budget["total"]["down"], "err_hi": budget["total"]["up"]}
    values = [
        (
            f"tau with the CMB's {result['cmb']}" if result["cmb"] else "tau without CMB data",
            _published(ours),
        ),
        *((paper["name"], _published(paper)) for paper in result["published"]),
    ]
    key = (
        "chi2 (at the best fit), p and ln Z are those of the ionization data, and ln Z is given the UV data.\n"
        "The total adds the lines above it in quadrature, poor fits included."
    )
    return "\n\n".join(
        [aligned([titles, *(_run_cells(run, runs[0]) for run in runs)]), aligned(terms), aligned(values), key]
    )


def format_photon_budget(result: Entry) -> str:
    sought, redshifts = result["sought"], result["z"]
    other = "log10_fesc_xi" if sought == "C_HII" else "C_HII"
    where = [f"(z={z:g})" * result["evolves"] for z in redshifts]
    rows = [("M_trunc", *(sought + z for z in where), other + where[0], "tau", "p", "")]
    for row in result["rows"]:
        flags = ["POOR fit"] * (not row["acceptable"]) + ["cut by the prior"] * row["at_bound"]
        known = row[other][0]
        cells = [
            *map(interval, row[sought][: len(redshifts)]),
            interval(known) if known["sd"] > 1e-9 else f"{known['median']:.4g}",
        ]
        rows.append(
            (f"{row['m_trunc']:g}", *cells, interval(row["tau"]), f"{row['p']:.2g}", ", ".join(flags))
        )
    return aligned(rows)
