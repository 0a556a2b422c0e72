"""Table 1 and Figs. 1-4 of Mukherjee, Dey & Pal (2024), and the check that their section 7 suggests."""

from collections.abc import Mapping
from pathlib import Path

from eor_gp.base.parallel import Workers
from eor_gp.base.progress import progress
from eor_gp.base.rounding import interval
from eor_gp.commands.batch import Reproduced, fit_all
from eor_gp.figures.history import draw_global_signal, draw_ionized_fraction, draw_uv_density
from eor_gp.figures.triangle import draw_triangle
from eor_gp.inference.fit import Fit, statistics
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.reconstruction import uv_curve_run
from eor_gp.reports.summary import aligned

COLUMNS = ("log10_fesc_xi", "C_HII", "tau_reio", "z_reio", "delta_z")
# As printed: each value with the distances up and down to the ends of its 68% interval.
PAPER = {
    "a_qhii": "24.001 +0.405 -0.853, 3.302 +3.648 -1.967, 0.054 +0.0038 -0.0026, 7.12 +0.21 -0.19, 2.21 +1.23 -0.19",
    "a_qhii_c5": "24.417 +0.032 -0.039, 5, 0.052 +0.0007 -0.0007, 7.06 +0.05 -0.07, 2.15 +0.14 -0.12",
    "a_planck": "24.192 +0.281 -0.411, 4.582 +3.197 -2.191, 0.054 +0.0033 -0.0019, 7.13 +0.19 -0.11, 2.17 +0.24 -0.15",
    "a_planck_c5": "24.416 +0.034 -0.040, 5, 0.052 +0.0007 -0.0007, 7.06 +0.05 -0.07, 2.15 +0.14 -0.13",
    "a_saras": "24.192 +0.281 -0.411, 4.582 +3.197 -2.191, 0.054 +0.0033 -0.0019, 7.13 +0.19 -0.11, 2.17 +0.24 -0.15",
    "a_saras_c5": "24.416 +0.027 -0.028, 5, 0.052 +0.0001 -0.0001, 7.05 +0.01 -0.01, 2.13 +0.06 -0.05",
    "b_qhii": "24.164 +0.262 -0.458, 4.760 +2.978 -2.485, 0.054 +0.0034 -0.0015, 7.13 +0.18 -0.10, 2.25 +0.20 -0.07",
    "b_qhii_c5": "24.373 +0.026 -0.037, 5, 0.053 +0.0005 -0.0007, 7.08 +0.04 -0.09, 2.24 +0.05 -0.04",
    "b_planck": "24.200 +0.247 -0.441, 5.081 +3.027 -2.610, 0.054 +0.0031 -0.0013, 7.12 +0.17 -0.10, 2.25 +0.15 -0.08",
    "b_planck_c5": "24.374 +0.025 -0.036, 5, 0.053 +0.0005 -0.0007, 7.08 +0.05 -0.08, 2.25 +0.06 -0.05",
    "b_saras": "24.273 +0.145 -0.141, 6.723 +1.933 -1.304, 0.051 +0.0004 -0.0004, 6.88 +0.01 -0.01, 2.24 +0.04 -0.03",
    "b_saras_c5": "24.370 +0.017 -0.016, 5, 0.053 +0.0001 -0.0001, 7.07 +0.01 -0.01, 2.25 +0.03 -0.04",
}
CHECK = "a_saras_mock_c1"
_DATA = {"qhii": "+QHII", "planck": "+QHII+Planck", "saras": "+QHII+Planck+SARAS"}
_REMARKS = """\
Ours are medians, and the paper gives means, with 68% intervals. SARAS is a noiseless mock without foregrounds.
The paper's log10_fesc_xi is 0.6 to 0.7 too low for its own Eq. 1, and its UV17(A) SARAS row with free C_HII
repeats the row without SARAS. See docs/papers.md."""


def _title(row: str) -> str:
    uv, data, *rest = row.split("_")
    ending = {"c5": ", C_HII=5", "c1": ", mock at C_HII=1"}[rest[-1]] if rest else ""
    return f"UV17({uv.upper()}){_DATA[data]}{ending}"


def draw(fits: Mapping[str, Fit], folder: Path) -> None:
    def pair(row: str) -> dict[str, Fit]:
        return {_title(f"{uv}_{row}"): fits[f"{uv}_{row}"] for uv in "ab"}

    curves = {f"UV17({uv.upper()})": fits[f"{uv}_uv"] for uv in "ab"}
    hyperparameters = ["gp_log10_amplitude", "gp_log10_length", "log10_rho_z1", "uv_a", "uv_b", "uv_z1"]
    sampled = ["log10_fesc_xi", "C_HII", *(f"log10_rho_{node}" for node in range(1, 5)), "tau_reio"]
    triangles = {
        "2a": "qhii",
        "2b": "qhii_c5",
        "2c": "planck",
        "2d": "planck_c5",
        "4a": "saras",
        "4b": "saras_c5",
    }
    with progress("Drawing figures", len(triangles)) as report:
        draw_triangle(curves, hyperparameters, folder / "fig1a")
        for panel, name in zip("bc", curves, strict=True):
            draw_uv_density({name: curves[name]}, folder / f"fig1{panel}")
        for done, (panel, row) in enumerate(triangles.items(), 1):
            draw_triangle(pair(row), sampled, folder / f"fig{panel}", {"tau_reio": 0.054})
            report(done)
        for uv, (left, right) in zip("ab", (("a", "c"), ("b", "d")), strict=True):
            both = {_title(row): fits[row] for row in (f"{uv}_planck", f"{uv}_planck_c5")}
            draw_ionized_fraction(both, folder / f"fig3{left}")
            draw_global_signal(both, folder / f"fig3{right}", fits[f"{uv}_saras"])
        draw_ionized_fraction(pair("saras"), folder / "fig4c")
        draw_global_signal(pair("saras"), folder / "fig4d")
        mocks = {"mock at C_HII=5": fits["a_saras"], "mock at C_HII=1": fits[CHECK]}
        draw_triangle(mocks, ["log10_fesc_xi", "C_HII", "tau_reio"], folder / "section7")


def fit_table(folder: Path, seed: int, workers: Workers) -> Reproduced:
    runs = {f"{uv}_uv": uv_curve_run({"dataset": f"uv17_{uv}"}) for uv in "ab"}
    runs |= {row: read_param(f"gp_table1_{row}") for row in (*PAPER, CHECK)}
    fits = fit_all(runs, folder, seed=seed, workers=workers)
    lines: list[tuple[str, ...]] = [("", "", *COLUMNS)]
    rows = {}
    for row in (*PAPER, CHECK):
        fit = fits[row]
        rows[row] = {
            name: statistics(fit.samples[name], fit.weights) for name in COLUMNS if name in fit.samples
        }
        lines.append(
            (_title(row), "here", *(interval(rows[row][n]) if n in rows[row] else "5" for n in COLUMNS))
        )
        lines += [("", "paper", *PAPER[row].split(", "))] if row in PAPER else []
    return fits, f"{aligned(lines)}\n\n{_REMARKS}", {"rows": rows}
