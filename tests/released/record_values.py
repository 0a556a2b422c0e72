"""Record ln L and the derived values of release 242572b. Run it with that release installed: see README.md."""

import gzip
import json
import re
import runpy
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np

import eor_gp

HERE = Path(__file__).parent
SHIPPED_RUNS = Path(str(files("eor_gp.montepython_likelihoods"))) / "input"
SHIPPED_DATA = Path(str(files("eor_gp.data"))) / "measurements"
DEFAULT_DATA = {
    "eor_uv": "uv17_a",
    "eor_qhii": "qhii_paper",
    "eor_tau": "paper_prior",
    "eor_emissivity": "ndot_ion",
    "eor_lya": "desi_dr1",
}
KEYED_TABLES = {"eor_tau": "tau.csv", "eor_lya": "lya_compressed.csv"}
HISTORY_TABLE = "# z Q\n0 1\n5.5 1\n6.2 0.85\n7 0.6\n8.5 0.25\n10 0.08\n12 0.02\n"

OF_HISTORY = ["tau_reio", "z_reio", "delta_z", "z_end", "Q_HI"]
OF_BACKGROUND = ["h", "H0", "omega_m", "Omega_m", "YHe"]
GALAXY_DATA = ["eor_uv", "eor_qhii", "eor_tau", "eor_emissivity", "eor_saras", "eor_prior"]
HISTORY_DATA = ["eor_qhii", "eor_tau", "eor_saras"]

# [start, min, max, step]
SOURCES = {"log10_fesc_xi": [25.15, 23.5, 27.5, 0.1], "C_HII": [4.0, 1.0, 10.0, 1.5]}
CURVE = {
    "log10_rho_pivot": [26.1, 24.0, 28.0, 0.03],
    "uv_a": [0.18, 0.0, 0.3, 0.02],
    "uv_b": [0.68, 0.0, 1.5, 0.1],
    "uv_z1": [9.2, 6.0, 12.0, 0.4],
    "gp_log10_length": [0.5, 0.0, 1.0, 0.2],
    "gp_log10_amplitude": [-1.2, -2.0, -0.31, 0.2],
    **{f"gp_u{mode}": [0.0, None, None, 1.0] for mode in (1, 2, 3, 8, 24)},
}
NODES = {
    "log10_rho_1": [26.47, 25.5, 27.5, 0.05],
    "log10_rho_2": [26.1, 25.0, 27.0, 0.05],
    "log10_rho_3": [25.64, 24.5, 26.5, 0.05],
    "log10_rho_4": [24.7, 23.0, 26.0, 0.2],
}
EVOLUTION = {
    "fesc_xi_slope": [-1.0, -6.0, 6.0, 1.0],
    "C_HII_slope": [-2.0, -6.0, 0.0, 1.0],
    "log10_f_front": [-0.3, -2.0, 0.0, 0.2],
}
SECOND_GP = {
    "fesc_log10_length": [0.6, 0.31, 1.0, 0.15],
    "fesc_log10_amplitude": [-1.0, -2.0, -0.31, 0.2],
    **{f"fesc_u{mode}": [0.0, None, None, 1.0] for mode in (1, 2, 14)},
}
CONVERSION = {"log10_Mmin": [9.0, 8.0, 10.0, 0.4], "log2_cell": [1.0, 0.0, 2.0, 0.5]}
DENSITIES = {"omega_b": [0.02237, 0.02, 0.025, 0.0003], "omega_cdm": [0.1201, 0.1, 0.14, 0.002]}
HUBBLE = {"h": [0.678, 0.6, 0.8, 0.01]}
BOX = {"Omega_m": [0.308, 0.2, 0.4, 0.02], **HUBBLE, "sigma8": [0.829, 0.7, 0.9, 0.02]}
BOX_SETTINGS = {"Omega_b": 0.0482, "n_s": 0.961}

# Each model's parameters, likelihoods and derived values.
MODELS = {
    "gp": (SOURCES | CURVE, GALAXY_DATA, [*OF_HISTORY, "log10_rho_z1"]),
    "nodes": (SOURCES | NODES, GALAXY_DATA, OF_HISTORY),
    "evolving": (SOURCES | CURVE | EVOLUTION, GALAXY_DATA, OF_HISTORY),
    "evolving_gp": (SOURCES | CURVE | EVOLUTION | SECOND_GP, GALAXY_DATA, OF_HISTORY),
    "tanh": (
        {"z_reio": [7.5, 4.0, 20.0, 0.5], "reionization_width": [0.6, 0.05, 3.0, 0.2]},
        HISTORY_DATA,
        OF_HISTORY,
    ),
}


def param_text(likelihoods, settings, varied, derived, options=()):
    """A .param file. A derived name that is also an input is left out."""
    lines = [f"data.experiments = {likelihoods!r}", *options]
    lines += [f"data.cosmo_arguments[{name!r}] = {value!r}" for name, value in settings.items()]
    for name, entry in varied.items():
        role = "nuisance" if name in ("sigma_nl", "beta0_HI") else "cosmo"
        lines.append(f"data.parameters[{name!r}] = {[*entry, 1, role]!r}")
    for name in derived:
        if name not in varied:
            lines.append(f"data.parameters[{name!r}] = [0, None, None, 0, 1, 'derived']")
    return "\n".join(lines) + "\n"


def model_runs():
    """Every model under both weightings."""
    runs = {}
    table = {"reio_table_file": "history.txt"}
    by_tau = {"tau_reio": [0.056, 0.02, 0.1, 0.005]}
    for weighting, conversion in (("equal", {}), ("simulated", CONVERSION)):
        weighted = {"reio_weighting": weighting}
        for model, (varied, likelihoods, derived) in MODELS.items():
            settings = {"reio_model": model, **weighted}
            runs[f"{model}_{weighting}"] = param_text(likelihoods, settings, varied | conversion, derived)
        settings = {"reio_model": "tanh", **weighted}
        runs[f"tanh_by_tau_{weighting}"] = param_text(HISTORY_DATA, settings, by_tau | conversion, OF_HISTORY)
        varied = DENSITIES | conversion
        runs[f"table_{weighting}"] = param_text(HISTORY_DATA, table | weighted, varied, OF_HISTORY)
    arrays = {"reio_table_z": [0, 3, 4, 6, 8, 12], "reio_table_xe": [1.16, 1.16, 1.08, 1.05, 0.4, 0.0003]}
    runs["table_of_xe"] = param_text(HISTORY_DATA, arrays, HUBBLE, OF_HISTORY)
    runs["model_left_unnamed"] = param_text(GALAXY_DATA, {}, SOURCES | EVOLUTION, OF_HISTORY)
    return runs


def background_runs():
    """The `gp` model in other cosmologies."""
    fluid = {"w0_fld": [-0.9, -2.0, -0.4, 0.1], "wa_fld": [-0.2, -2.0, 0.3, 0.2]}
    neutrinos = {"N_ncdm": 1, "deg_ncdm": 3, "N_ur": 0.00441}
    theta = {"100*theta_s": [1.0419, 1.03, 1.05, 0.002]}
    cosmologies = {
        "flat": ({}, DENSITIES | HUBBLE),
        "curvature": ({}, HUBBLE | {"Omega_k": [0.01, -0.1, 0.1, 0.02]}),
        "w0_wa": ({"Omega_Lambda": 0}, HUBBLE | fluid),
        "neutrinos": (neutrinos, HUBBLE | {"M_tot": [0.15, 0.0, 1.0, 0.05]}),
        "N_ur": ({}, {"H0": [68.0, 60.0, 80.0, 1.0], "N_ur": [3.2, 2.0, 4.0, 0.2]}),
        "Omega_m": ({}, HUBBLE | {"Omega_m": [0.31, 0.2, 0.4, 0.01]}),
        "theta_s": ({}, DENSITIES | theta),
    }
    return {
        f"background_{name}": param_text(
            GALAXY_DATA, {"reio_model": "gp", **settings}, SOURCES | varied, OF_HISTORY + OF_BACKGROUND
        )
        for name, (settings, varied) in cosmologies.items()
    }


def option_runs():
    """Options of likelihoods that no shipped run sets."""
    gp = {"reio_model": "gp"}
    measured = [
        "eor_qhii.drop = [0, 3]",
        "eor_tau.mock = True",
        "eor_tau.fiducial = {'C_HII': 2.0}",
        "eor_saras.band = [100, 180]",
        "eor_saras.hours = 20",
        "eor_saras.foreground_terms = 3",
        "eor_prior.gaussian = {'C_HII': [3, 1], 'z_end': [6, 0.5]}",
    ]
    emulated = ["eor_z7.mock = 'emulator'", "eor_z7.error = 'ska'"]
    small_forecast = [
        "eor_planck_mock.l_max = 300",
        "eor_ska.signal = 'linear'",
        "eor_ska.array = 'AA*'",
        "eor_ska.wedge_deg = 30",
    ]
    bubbles = BOX | {"log10_Mmin": CONVERSION["log10_Mmin"]}
    zeta = {"zeta": [15.0, 1.0, 40.0, 3.0]}
    nuisance = {"sigma_nl": [1.0, 0.0, None, 0.1], "beta0_HI": [1.0, None, None, 0.02]}
    return {
        "options_of_measurements": param_text(GALAXY_DATA, gp, SOURCES, OF_HISTORY, measured),
        "z7_with_history": param_text(
            ["eor_z7", "eor_uv", "eor_qhii"], gp | BOX_SETTINGS, SOURCES | bubbles, OF_HISTORY
        ),
        "z7_emulated_mock": param_text(["eor_z7"], BOX_SETTINGS, bubbles | zeta, ["Q_HI"], emulated),
        "linear_forecast": param_text(
            ["eor_planck_mock", "eor_ska", "eor_prior"],
            gp,
            SOURCES | HUBBLE | nuisance,
            [*OF_HISTORY, "sigma8"],
            small_forecast,
        ),
    }


def without_montepython(text):
    """lya_abg.param without the likelihood that only MontePython has, and its parameters."""
    lines = [line for line in text.splitlines() if not re.search("'(nuisance|derived_lkl)'", line)]
    return "\n".join(lines).replace(", 'Lya_abg'", "") + "\n"


def with_own_data(text):
    """The run with a file in place of each shipped data set, and those files' texts by name."""
    tables = {}
    experiments = re.search(r"data.experiments = .*", text)[0]
    for likelihood, default in DEFAULT_DATA.items():
        if repr(likelihood) not in experiments:
            continue
        setting = re.search(rf"{likelihood}.dataset = '(\w+)'\n", text)
        dataset = setting[1] if setting else default
        if likelihood in KEYED_TABLES:
            rows = (SHIPPED_DATA / KEYED_TABLES[likelihood]).read_text().splitlines(keepends=True)
            table = "".join(row for row in rows if row.startswith(("key,", f"{dataset},")))
        elif dataset == "uv_modern":
            with tempfile.TemporaryDirectory() as folder:
                eor_gp.uv_density(dataset, output=Path(folder, "uv.csv"))
                table = Path(folder, "uv.csv").read_text()
        else:
            table = (SHIPPED_DATA / f"{dataset}.csv").read_text()
        tables[f"{dataset}.csv"] = table
        line = f"{likelihood}.dataset = '{dataset}.csv'\n"
        text = text.replace(setting[0], line) if setting else text + line
    return text, tables


def points_of(posterior):
    """The start and three points about a step from it; only one such point where CLASS's spectra are needed."""
    box = posterior.box
    rng = np.random.default_rng(0)
    drawn = box.draw(3, rng).round(7)
    if posterior.theory.needs.spectra:
        return drawn[:1]
    return np.vstack([box.start, drawn])


def recorded(path):
    posterior = eor_gp.Posterior(eor_gp.read_param(path))
    points = points_of(posterior)
    values = posterior.evaluate(points, posterior.run.derived)
    return {
        "uses_class": posterior.theory.uses_class,
        "points": dict(zip(posterior.names, points.T.tolist(), strict=True)),
        "values": {name: column.tolist() for name, column in values.items()},
    }


def main():
    runs = {path.stem: path.read_text() for path in sorted(SHIPPED_RUNS.glob("*.param"))}
    runs["lya_abg"] = without_montepython(runs["lya_abg"])
    runs |= model_runs() | background_runs() | option_runs()

    texts = {"history.txt": HISTORY_TABLE}
    for name, text in runs.items():
        texts[f"{name}.param"], tables = with_own_data(text)
        texts |= tables
    (HERE / "runs.json.gz").write_bytes(gzip.compress(json.dumps(texts).encode(), mtime=0))

    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for file, text in texts.items():
            Path(folder, file).write_text(text)
        for name in runs:
            print(name, flush=True)
            record = recorded(Path(folder, f"{name}.param"))
            lines.append(f'"{name}":' + json.dumps(record, separators=(",", ":"), allow_nan=False))
    (HERE / "values.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    arithmetic = runpy.run_path(str(HERE / "arithmetic.py"))["describe_arithmetic"]()
    (HERE / "arithmetic.json").write_text(json.dumps(arithmetic, indent=1) + "\n")


if __name__ == "__main__":
    main()
