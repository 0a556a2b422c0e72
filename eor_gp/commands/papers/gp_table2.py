"""Table 2 and Fig. 5 of Mukherjee, Dey & Pal (2024)."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eor_gp.base.parallel import Parallel
from eor_gp.base.progress import console, progress
from eor_gp.base.rounding import rounded
from eor_gp.figures.ska import draw_ska_power
from eor_gp.figures.triangle import draw_triangle
from eor_gp.inference.fit import Fit
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.sampling.settings import Sampling

from .table import PaperTable, fit_one

COLUMNS = {"tanh": "tanh", "a": "UV17(A)", "b": "UV17(B)"}
# As printed, for each column: the mean, with the distances up and down to the ends of its 68% interval.
PAPER = {
    "log10_fesc_xi": ("", "24.94 +0.0095 -0.01", "24.95 +0.093 -0.11"),
    "C_HII": ("", "1.006 +0.0059 -0.006", "1.003 +0.0037 -0.003"),
    "omega_b": ("0.02236 +-0.00015", "0.02235 +0.000095 -0.00013", "0.02232 +0.0001 -0.00013"),
    "omega_cdm": ("0.1202 +-0.0014", "0.1196 +0.00033 -0.00031", "0.1197 +0.0003 -0.0004"),
    "H0": ("67.27 +-0.60", "67.92 +0.19 -0.21", "67.9 +0.21 -0.22"),
    "ln10^{10}A_s": ("3.045 +-0.016", "3.047 +0.0066 -0.0045", "3.045 +0.0056 -0.0064"),
    "n_s": ("0.9649 +-0.0044", "0.9658 +0.0023 -0.0019", "0.9656 +0.0024 -0.002"),
    "tau_reio": ("0.0544 +0.0070 -0.0081", "0.0566 +0.003 -0.0025", "0.05595 +0.0037 -0.0027"),
    "100*theta_s": ("1.04077 +-0.00047", "1.044 +0.00027 -0.00024", "1.044 +0.00027 -0.00029"),
    "z_reio": ("7.68 +-0.79", "7.93 +0.28 -0.26", "7.865 +0.36 -0.26"),
    "sigma8": ("0.8120 +-0.0073", "0.8088 +0.0019 -0.0013", "0.8087 +0.002 -0.0015"),
}
_REMARKS = """\
Means with standard deviations. Compare the widths: the means here follow the mocks, which have massless neutrinos.
The paper's tanh column is Planck 2018, and the one here is the Planck-like mock alone. DESI's forest takes the
place of MIKE and HIRES. The paper samples tau_reio, which here follows from the history. See docs/forecasts.md."""
_IN_FIGURE = ("log10_fesc_xi", "C_HII", "omega_b", "omega_cdm", "H0", "ln10^{10}A_s", "n_s", "tau_reio")
_FIGURE_DATA = "Planck+SKA+Ly\N{GREEK SMALL LETTER ALPHA}"


def fit_table(folder: Path, sampling: Sampling, parallel: Parallel) -> PaperTable:
    """Sample the run of each column in turn, since each has work for all the workers in CLASS."""
    fits = {}
    columns = {}
    for column, title in COLUMNS.items():
        console.print(f"Column {title}")
        fits[column] = fit_one(read_param(f"gp_table2_{column}"), folder / column, sampling, parallel)
        summary: dict[str, Any] = dict(fits[column].summary())
        columns[column] = {key: summary[key] for key in ("converged", "ess", "parameters", "surrogate")}

    lines = [["", "", *COLUMNS.values()]]
    for name, printed in PAPER.items():
        cells = [_mean_and_sd(columns[column]["parameters"].get(name)) for column in COLUMNS]
        lines.append([name, "here", *cells])
        lines.append(["", "paper", *printed])
    return PaperTable(fits=fits, lines=lines, remarks=_REMARKS, entries={"columns": columns})


def draw(fits: Mapping[str, Fit], folder: Path) -> None:
    """Draw Fig. 5, and the SKA's mock spectra."""
    with_galaxies = {f"{_FIGURE_DATA}+{COLUMNS[column]}": fits[column] for column in ("a", "b")}
    with progress("Drawing figures"):
        draw_triangle(with_galaxies, _IN_FIGURE, folder / "fig5")
        draw_ska_power(fits["a"].posterior, folder / "ska_power")


def _mean_and_sd(found: Mapping[str, float] | None) -> str:
    """A cell of the table. It is empty for a parameter that the column lacks."""
    if found is None:
        return ""
    mean, sd = rounded(found["sd"], found["mean"], found["sd"])
    return f"{mean} +-{sd}"
