"""Table 2 and Figs. 1-4 and 6-9 of Maity (2025)."""

from collections.abc import Mapping
from pathlib import Path

from eor_gp.base.parallel import Parallel
from eor_gp.base.progress import progress
from eor_gp.figures.emulator import draw_validation
from eor_gp.figures.triangle import draw_triangle
from eor_gp.inference.fit import Fit, statistics
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reionization.emulator_tables import load_held_out, load_mock

from .table import PaperTable, fit_all

NAMES = ("Omega_m", "h", "sigma8", "Q_HI")
TITLES = {
    "fiducial": "all three, 5%",
    "errors10": "all three, 10%",
    "early": "all three, zeta = 10",
    "late": "all three, zeta = 20",
    "no_bias": "auto and cross",
    "auto": "auto alone",
    "default": "z7.param",
}
# The paper's columns, with their means and 95% limits as printed.
PAPER = {
    "fiducial": ("> 0.26", "0.69 [0.66, 0.73]", "0.80 [0.75, 0.85]", "0.47 [0.44, 0.50]"),
    "errors10": ("> 0.25", "0.69 [0.63, 0.74]", "0.80 [0.73, 0.86]", "0.47 [0.43, 0.50]"),
    "early": ("> 0.26", "0.70 [0.65, 0.75]", "0.79 [0.73, 0.85]", "0.64 [0.60, 0.68]"),
    "late": ("> 0.26", "0.68 [0.61, 0.78]", "< 0.83", "0.29 [0.23, 0.33]"),
    "no_bias": ("> 0.27", "0.69 [0.65, 0.73]", "< 0.86", "0.46 [0.42, 0.50]"),
    "auto": ("> 0.25", "< 0.77", "-", "0.46 [0.34, 0.57]"),
}
_FIGURES = {
    "fig7_observables": ("auto", "no_bias", "fiducial"),
    "fig8_states": ("fiducial", "late", "early"),
    "fig9_errors": ("errors10", "fiducial"),
}
_REMARKS = """\
Means with 95% intervals. The data are noiseless mocks: averages of simulations, at the input values.
Errors are 5% unless stated, and independent, as in the paper. The last row is z7.param, which fits the
matter spectrum in place of the bias and allows for the box's sample covariance. See docs/z7.md."""


def fit_table(folder: Path, sampling: Sampling, parallel: Parallel) -> PaperTable:
    """Sample the run of each of the paper's columns, and z7.param."""
    runs = {column: read_param(f"z7_table2_{column}") for column in PAPER}
    runs["default"] = read_param("z7")
    fits = fit_all(runs, folder, sampling, parallel)

    lines = [["", "", *NAMES]]
    columns = {}
    for column, fit in fits.items():
        inputs = _inputs(fit)
        found = {name: statistics(fit.samples[name], fit.weights) | {"input": inputs[name]} for name in NAMES}
        columns[column] = found
        lines.append([TITLES[column], "input", *(f"{inputs[name]:.3f}" for name in NAMES)])
        lines.append(["", "here", *(_mean_and_limits(found[name]) for name in NAMES)])
        if column in PAPER:
            lines.append(["", "paper", *PAPER[column]])
    return PaperTable(fits=fits, lines=lines, remarks=_REMARKS, entries={"columns": columns})


def draw(fits: Mapping[str, Fit], folder: Path) -> None:
    """Draw the emulator's validation, and the triangle plots with the inputs that their runs share."""
    names = list(fits["fiducial"].samples)
    with progress("Drawing figures", 1 + len(_FIGURES)) as report:
        draw_validation(folder, load_held_out())
        for done, (stem, columns) in enumerate(_FIGURES.items(), start=1):
            report(done)
            titled = {TITLES[column]: fits[column] for column in columns}
            shared_inputs = set.intersection(*(set(_inputs(fit).items()) for fit in titled.values()))
            draw_triangle(titled, names, folder / stem, markers=dict(shared_inputs))


def _inputs(fit: Fit) -> dict[str, float]:
    """The parameters of the simulations that a run fits, and their mean Q_HI."""
    values = fit.posterior.mocks["eor_z7"]
    return values | {"Q_HI": float(load_mock(values["zeta"]).mean.Q_HI)}


def _mean_and_limits(found: Mapping[str, float]) -> str:
    return f"{found['mean']:.3f} [{found['lo95']:.3f}, {found['hi95']:.3f}]"
