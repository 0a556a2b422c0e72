import json
import resource
import subprocess
import time

import numpy as np
import pytest
from getdist import loadMCSamples

import eor_gp

from support.command_line import EOR_GP, cli

pytestmark = pytest.mark.slow

SMALL = """data.experiments = ['eor_qhii', 'eor_tau']
data.parameters['log10_fesc_xi'] = [25.1, 23.5, 27.5, 0.1, 1, 'cosmo']
data.parameters['C_HII'] = [5, 1, 10, 2, 1, 'cosmo']
data.parameters['tau_reio'] = [0, None, None, 0, 1, 'derived']
"""


def limit_files_to_300_kB():
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))


def test_a_run_survives_a_kill_and_a_full_disk(tmp_path, drawn):
    param = tmp_path / "x.param"
    param.write_text(SMALL)
    folder = tmp_path / "out"
    command = ["run", "-p", str(param), "--ess", "20000", "--workers", "1", "-o", str(folder)]
    with subprocess.Popen([*EOR_GP, *command], stderr=subprocess.DEVNULL) as victim:
        while not (folder / "checkpoint.npz").exists() and victim.poll() is None:
            time.sleep(0.01)
        victim.kill()
    assert not (folder / "summary.json").exists()

    full = cli(*command, preexec_fn=limit_files_to_300_kB)
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1].startswith("error: ")
    assert not (folder / "summary.json").exists()

    resumed = eor_gp.run(param, folder, ess=20000, workers=1)
    whole = eor_gp.run(param, tmp_path / "whole", ess=20000, workers=1)
    assert resumed["parameters"] == whole["parameters"]
    param.write_text(SMALL.replace("27.5", "27"))
    with pytest.raises(eor_gp.InputError, match="differs in: log10_fesc_xi"):
        eor_gp.run(param, folder)


def test_every_file_of_an_unconverged_run_says_so_and_why_and_can_still_be_read(tmp_path, drawn):
    summary = eor_gp.reconstruct(tmp_path, model="tanh", ess=1e6, max_steps=1, workers=1)
    assert json.loads((tmp_path / "summary.json").read_text())["converged"] is False
    mark = " ".join(
        ["NOT CONVERGED: do not use these numbers.", *(each["message"] for each in summary["diagnosis"][:1])]
    )
    files = [
        file
        for ending in ("txt", "csv", "param", "covmat", "bestfit")
        for file in tmp_path.glob(f"*.{ending}")
    ]
    assert {file.name for file in files} >= {"chain.txt", "xe.txt", "history.csv", "reconstruction.covmat"}
    assert [file.name for file in files if f"# {mark}\n" not in file.read_text()] == []

    assert drawn.keys() >= {"triangle", "ionized_fraction", "cl_ee", "xe"}
    stamps = {" ".join(canvas.texts[-1].get_text().split()) for canvas in drawn.values()}
    assert {stamp.replace("- ", "-") for stamp in stamps} == {mark.replace("- ", "-")}

    tau = summary["parameters"]["tau_reio"]["mean"]
    assert loadMCSamples(str(tmp_path / "chain"), no_cache=True).mean("tau_reio") == pytest.approx(tau)
    size = len(eor_gp.read_param(tmp_path / "reconstruction.param").varied)
    assert np.loadtxt(tmp_path / "reconstruction.covmat").shape == (size, size)
    with pytest.raises(eor_gp.InputError, match="has not converged"):
        eor_gp.export(tmp_path)
