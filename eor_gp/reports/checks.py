"""What `check`, `compare` and `budget` print."""

from collections.abc import Mapping
from typing import Any, cast

from eor_gp.base.rounding import interval

from .records import (
    CheckRecord,
    ChecksRecord,
    ComparedRunRecord,
    ComparisonRecord,
    ErrorBudgetRecord,
    InfluenceRecord,
    PhotonBudgetRecord,
    StatisticsRecord,
    TensionRecord,
    TruncationRecord,
)
from .summary import aligned

_UV = ("eor_uv", "eor_uvlf")
_CHOICES = ("model", "weighting", "uv", "kernel", "igm")
_FIXED = 1e-9  # a parameter with a smaller spread was held fixed
_COMPARISON_KEY = (
    "chi2 (at the best fit), p and ln Z are those of the ionization data, and ln Z is given the UV data.\n"
    "Its change is from the first run with the same ionization data: only some models can fit IGM data.\n"
    "The total adds the lines above it in quadrature. Poor fits count, but not those that are ruled out."
)


def format_checks(checks: ChecksRecord) -> str:
    """Each check's name, its table if it has one, and its remarks."""
    tables: dict[str, Any] = {"influence": _influence_table, "tension": _tension_table}
    blocks = []
    for name, record in cast(Mapping[str, CheckRecord], checks).items():
        if "skipped" in record:
            lines = [f"== {name} (skipped)"]
        elif name in tables:
            lines = [f"== {name}", tables[name](record)]
        else:
            lines = [f"== {name}"]
        blocks.append("\n".join([*lines, *record["remarks"]]))
    return "\n\n".join(blocks)


def format_comparison(comparison: ComparisonRecord) -> str:
    """The runs, the error budget, and tau beside published values."""
    runs = comparison["runs"]
    titles = ("model", "with", "chi2/points", "p", "p(UV)", "fit", "ln Z", "change", "tau")
    run_table = aligned([titles, *(_run_cells(run) for run in runs)])

    budget = comparison["budget"]
    source = f"tau with the CMB's {comparison['cmb']}" if comparison["cmb"] else "tau without CMB data"
    values = [(source, _with_errors(budget["tau"], up=budget["total"]["up"], down=budget["total"]["down"]))]
    for paper in comparison["published"]:
        values.append((paper["name"], _with_errors(paper["tau"], up=paper["err_hi"], down=paper["err_lo"])))
    choices = [f"{axis} {runs[0].get(axis)}" for axis in _CHOICES if runs[0].get(axis)]
    return "\n\n".join(
        [
            f"Baseline: {', '.join(choices)}.",
            run_table,
            _error_table(budget),
            aligned(values),
            _COMPARISON_KEY,
        ]
    )


def format_photon_budget(budget: PhotonBudgetRecord) -> str:
    """A row for each truncation: what was sought at each redshift, and then the other parameter at the first."""
    sought = budget["sought"]
    other = "log10_fesc_xi" if sought == "C_HII" else "C_HII"
    places = [f"(z={z:g})" if budget["evolves"] else "" for z in budget["z"]]
    rows = [("M_trunc", *(sought + place for place in places), other + places[0], "tau", "p", "")]
    for row in budget["rows"]:
        found = [_interval(each) for each in row[sought][: len(places)]]
        known = row["log10_fesc_xi" if sought == "C_HII" else "C_HII"][0]
        known_cell = _interval(known) if known["sd"] > _FIXED else f"{known['median']:.4g}"
        rows.append(
            (f"{row['m_trunc']:g}", *found, known_cell, _interval(row["tau"]), f"{row['p']:.2g}", _flags(row))
        )
    return aligned(rows)


def _interval(statistics: StatisticsRecord) -> str:
    return interval(cast(Mapping[str, float], statistics))


def _with_errors(tau: float, *, up: float, down: float) -> str:
    return f"{tau:.4f} +{up:.4f} -{down:.4f}"


def _influence_table(influence: InfluenceRecord) -> str:
    rows = [("left out", "missed by [sigma]", "tau", "shift", "by")]
    for each in influence["measurements"]:
        miss = "" if each["sigma"] is None else f"{each['sigma']:+z.1f}"
        rows.append((each["label"], miss, _interval(each["tau"]), f"{each['shift']:+z.5f}", each["method"]))
    return aligned(rows)


def _tension_table(tension: TensionRecord) -> str:
    rows = [("CMB", "tau", "above this run [sigma]", "p")]
    for cmb in tension["cmb"]:
        published = _with_errors(cmb["tau"], up=cmb["err_hi"], down=cmb["err_lo"])
        rows.append((cmb["name"], published, f"{cmb['sigma']:+z.1f}", f"{cmb['p']:.2g}"))
    return aligned(rows)


def _run_cells(run: ComparedRunRecord) -> tuple[str, ...]:
    ionization = [name for name in run["points"] if name not in _UV]
    chi2 = sum(run["chi2"][name] for name in ionization)
    points = sum(run["points"][name] for name in ionization)
    uv_p = [f"{run['p'][name]:.2g}" for name in _UV if name in run["p"]]
    poor = "RULED OUT" if run["ruled_out"] else "POOR"
    evidence = run["evidence"]
    doubt = "" if evidence["consistent"] else " UNSURE"
    return (
        run["model"],
        ", ".join(str(run.get(axis)) for axis in run["changed"] if axis != "model"),
        f"{chi2:.1f}/{points}",
        f"{min(run['p'][name] for name in ionization):.2g}",
        uv_p[0] if uv_p else "-",
        "ok" if run["acceptable"] else poor,
        f"{evidence['ln_z']:.2f} +- {evidence['error']:.2f}{doubt}",
        "-" if run["ln_z_change"] is None else f"{run['ln_z_change']:+z.2f}",
        _interval(run["tau"]),
    )


def _error_table(budget: ErrorBudgetRecord) -> str:
    terms = {**budget["terms"], "total": budget["total"], "one measurement": budget["measurements"]}
    rows = [("error of tau", "down", "up", "largest shift")]
    for name, term in terms.items():
        sizes = {alternative: abs(shift) for alternative, shift in term["shifts"].items()}
        largest = max(sizes, key=sizes.__getitem__, default="")
        rows.append((name, f"{term['down']:.4f}", f"{term['up']:.4f}", largest))
    return aligned(rows)


def _flags(row: TruncationRecord) -> str:
    raised = {"POOR fit": not row["acceptable"], "cut by the prior": row["at_bound"]}
    return ", ".join(flag for flag, is_raised in raised.items() if is_raised)
