"""Store a small folder of each kind, as release 242572b writes it. Run it with that release: see README.md."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np

import eor_gp

HERE = Path(__file__).parent
MONTEPYTHON = Path(os.environ["MONTEPYTHON_DIR"]).resolve()

MY_QHII = """z,x_HI,err_lo,err_hi,reference
5.9,<0.06,,0.05,first
7.0,0.55,0.15,0.11,second
7.6,0.7,0.15,0.15,third
"""
TANH = """data.cosmo_arguments['reio_model'] = 'tanh'
data.parameters['z_reio'] = [7.0, 5.0, 10.0, 0.3, 1, 'cosmo']
"""
WIDTH = "data.parameters['reionization_width'] = [1.0, 0.3, 2.0, 0.3, 1, 'cosmo']\n"
TAU = "data.parameters['tau_reio'] = [0, None, None, 0, 1, 'derived']\n"
INPUTS = {
    "my_qhii.csv": MY_QHII,
    "own_data.param": "data.experiments = ['eor_qhii']\neor_qhii.dataset = 'my_qhii.csv'\n"
    + TANH
    + WIDTH
    + TAU,
    "with_mock.param": "data.experiments = ['eor_saras']\neor_saras.channel_MHz = 2.0\n"
    "eor_saras.fiducial = {'z_reio': 7.4}\n" + TANH + TAU,
    "on_surrogate.param": "data.experiments = ['eor_planck_mock']\neor_planck_mock.l_max = 30\n" + TANH + TAU,
    "to_mock.param": """data.experiments = ['eor_uv', 'eor_qhii', 'eor_tau', 'eor_emissivity', 'eor_saras', 'eor_z7']
eor_uv.mock = True
eor_qhii.mock = True
eor_tau.mock = True
eor_emissivity.mock = True
eor_saras.channel_MHz = 2.0
data.cosmo_arguments['reio_model'] = 'gp'
data.parameters['log10_fesc_xi'] = [25.1, 23.5, 27.5, 0.1, 1, 'cosmo']
data.parameters['Omega_m'] = [0.308, None, None, 0, 1, 'cosmo']
data.parameters['Omega_b'] = [0.0482, None, None, 0, 1, 'cosmo']
data.parameters['h'] = [0.678, None, None, 0, 1, 'cosmo']
data.parameters['sigma8'] = [0.829, None, None, 0, 1, 'cosmo']
data.parameters['n_s'] = [0.961, None, None, 0, 1, 'cosmo']
""",
    "to_mock_with_class.param": """data.experiments = ['eor_planck_mock', 'eor_ska', 'eor_lya']
eor_planck_mock.l_max = 100
eor_ska.z_bins = 6
eor_ska.k_bins = 4
eor_lya.mock = True
data.cosmo_arguments['reio_model'] = 'gp'
data.parameters['log10_fesc_xi'] = [25.1, 23.5, 27.5, 0.1, 1, 'cosmo']
""",
}

# The arguments of each command, which the tests give it again.
OPTIONS = {
    "simulate": {"zeta": [10, 20], "box": 32.0, "cells": 16, "threads": 1},
    "campaign": {
        "cosmologies": 8,
        "held_out": 2,
        "held_out_pairs": 2,
        "box": 32.0,
        "cells": 16,
        "ranges": {"z": (6.5, 8.0), "log10_Mmin": (8.0, 10.0), "w0": (-1.0, -1.0), "Q_HI": (0.2, 1.0)},
        "workers": 1,
    },
    "train": {"effort": 0.002},
    "tabulate": {"realizations": 2, "cells": 16, "workers": 1},
    "compare": {"model": "tanh", "weighting": ["equal", "simulated"], "ess": 200, "workers": 1},
    "budget": {"model": "nodes", "uv": "uv17_a", "m_trunc": -17, "clumping": 3.0, "ess": 200, "workers": 1},
}
EMULATOR_INPUTS = {"Q_HI": [0.3, 0.7], "z": 7.0, "h": [0.65, 0.72], "log10_Mmin": 9.2}


class KilledError(Exception):
    """Stands for the end of a job that was killed."""


def thinned_chains(rows):
    """While this holds, a fit keeps only `rows` samples, and all its files are written from those."""
    module = import_module("eor_gp.commands.run")
    whole_fit = module.checked_fit

    def thinned_fit(*arguments, **options):
        fit = whole_fit(*arguments, **options)
        kept = np.linspace(0, len(fit.weights) - 1, rows).astype(int)
        return replace(
            fit,
            samples={name: column[kept] for name, column in fit.samples.items()},
            loglikes={name: column[kept] for name, column in fit.loglikes.items()},
            weights=fit.weights[kept],
            ess=min(fit.ess, rows),
        )

    return patch.object(module, "checked_fit", thinned_fit)


def evaluated(param):
    """ln L and the derived values half a step from a run's start."""
    posterior = eor_gp.Posterior(eor_gp.read_param(param))
    point = posterior.box.start + posterior.box.step / 2
    values = posterior.evaluate(point, posterior.run.derived)
    return {
        "point": dict(zip(posterior.names, point.tolist(), strict=True)),
        "values": {name: column.item() for name, column in values.items()},
    }


def record_fits():
    with thinned_chains(rows=1000):
        eor_gp.reconstruct("reconstruct", workers=1)
        eor_gp.run("own_data.param", "own_data", workers=1)
        eor_gp.run("with_mock.param", "with_mock", workers=1)
        eor_gp.run("on_surrogate.param", "on_surrogate", workers=1)
    with thinned_chains(rows=500):
        eor_gp.compare("compare", **OPTIONS["compare"])
        eor_gp.budget("budget", **OPTIONS["budget"])
    for checkpoint in Path().rglob("checkpoint*.npz"):
        checkpoint.unlink()
    eor_gp.check("reconstruct", only=["predictive", "tension"], workers=1)
    eor_gp.check("own_data", workers=1)
    for folder in ("reconstruct", "own_data", "with_mock", "on_surrogate"):
        eor_gp.export(folder)
    eor_gp.fisher("with_mock.param", "fisher", workers=1)

    with patch("eor_gp.commands.run.write_fit", side_effect=KilledError), suppress(KilledError):
        eor_gp.run("own_data.param", "unfinished_run", max_steps=40, workers=1)


def record_simulations():
    eor_gp.simulate("simulate", **OPTIONS["simulate"])
    with patch("eor_gp.commands.simulate.gather_stored", side_effect=KilledError), suppress(KilledError):
        eor_gp.simulate("unfinished_simulate", **OPTIONS["simulate"])
    eor_gp.tabulate("tabulate", **OPTIONS["tabulate"])
    eor_gp.campaign("campaign", **OPTIONS["campaign"])
    eor_gp.train("campaign", "emulator", **OPTIONS["train"])
    with patch("eor_gp.commands.train.compare", side_effect=KilledError), suppress(KilledError):
        eor_gp.train("campaign", "unfinished_train", **OPTIONS["train"])


def record_hosts():
    eor_gp.cobaya_input("own_data.param", "own_data.yaml")
    eor_gp.montepython_setup(MONTEPYTHON, "mp")
    options = ["--conf", "mp/default.conf", "-p", "with_mock.param", "-o", "mcmc", "-N", "200", "--silent"]
    command = [sys.executable, "-B", MONTEPYTHON / "montepython/MontePython.py", "run", *options]
    subprocess.run(command, check=True)
    for shipped in Path("mp/input").iterdir():  # runs.json.gz has them
        shipped.unlink()


def emulated():
    result = eor_gp.load_emulator("emulator")(**EMULATOR_INPUTS)
    names = ("zeta", "Q_HI_volume", "auto", "cross", "matter", "delta2_21")
    return {
        "inputs": EMULATOR_INPUTS,
        "values": {name: getattr(result, name).tolist() for name in names},
        "error_of_auto": result.error("auto").tolist(),
    }


def pack(root):
    """Archive all but figures and links, with placeholders for this machine's folders."""
    with tarfile.open(HERE / "stored.tar.xz", "w:xz") as archive:
        for path in sorted(root.rglob("*")):
            if path.is_symlink() or path.is_dir() or path.suffix in (".png", ".pdf", ".pyc"):
                continue
            content = path.read_bytes()
            if path.suffix != ".npz":
                content = content.replace(bytes(root), b"@ROOT@")
                content = content.replace(bytes(MONTEPYTHON), b"@MONTEPYTHON@")
            entry = tarfile.TarInfo(str(path.relative_to(root)))
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for file, text in INPUTS.items():
            Path(file).write_text(text)
        record_hosts()
        eor_gp.mock("to_mock.param", "mock", noise=True, seed=3)
        eor_gp.mock("to_mock_with_class.param", "mock_with_class", noise=True, seed=3)
        record_simulations()
        record_fits()
        params = [
            "mock/mock.param",
            "mock_with_class/mock.param",
            "own_data/run.param",
            "with_mock/run.param",
            "reconstruct/reconstruction.param",
        ]
        expected = {
            "options": OPTIONS,
            "params": {param: evaluated(param) for param in params},
            "emulator": emulated(),
        }
        Path("expected.json").write_text(json.dumps(expected, allow_nan=False))
        pack(Path.cwd())


if __name__ == "__main__":
    main()
