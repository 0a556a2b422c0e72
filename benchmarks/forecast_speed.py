"""Effective samples per CPU second: the built-in engine against MontePython with exact CLASS.

    MONTEPYTHON_DIR=... python benchmarks/forecast_speed.py FOLDER [PARAM]

The engine starts with an empty cache, so its time includes training, checks and figures. MontePython gets the
engine's covariance matrix. Its cost is that of a step with exact CLASS, times its autocorrelation time on the
surrogate. A stage whose result is in FOLDER is not repeated.
"""

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from emcee.autocorr import integrated_time

import eor_gp
from eor_gp.adapters.host_chains import exact_sample, read_host_chain
from eor_gp.base.storage import write_named_rows
from eor_gp.inference.param_file.reader import format_param

EXACT_ESS, STEPS = 100, 30_000
folder, run = Path(sys.argv[1]).resolve(), eor_gp.read_param(sys.argv[2] if sys.argv[2:] else "joint")
root, names = Path(os.environ["MONTEPYTHON_DIR"]), tuple(run.varied)
os.environ |= {"EOR_GP_CACHE": str(folder / "cache"), "OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def measured(*arguments, cwd=None):
    """CPU seconds, wall seconds and peak memory of a Python command with its workers."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=cwd, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert process.returncode == 0
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"cpu": cpu, "wall": time.monotonic() - start, "GB": peak / 1e9}


def engine(*options):
    cost = measured("-m", "eor_gp", "run", "-p", run.source, "-o", folder / "run", *options)
    summary = json.loads((folder / "run/summary.json").read_text())
    return cost | {key: summary[key] for key in ("ess", "evaluations", "surrogate")}


def default():
    result = engine()
    chain = np.loadtxt(folder / "run/chain.txt")
    covariance = np.cov(chain[:, 2 : 2 + len(names)].T, aweights=chain[:, 0])
    write_named_rows(folder / "run.covmat", names, covariance)
    return result


def montepython():
    setup = folder / "montepython"
    eor_gp.montepython_setup(root, setup)
    on_surrogate = replace(run, settings={**run.settings, "surrogate": "yes"})
    (setup / "run.param").write_text(
        format_param(on_surrogate, "On the surrogate.", str(folder / "run.covmat"))
    )
    options = ("-p", "run.param", "-o", "chains", "-N", STEPS, "-j", "global", "--silent")
    cost = measured(root / "montepython/MontePython.py", "run", *options, cwd=setup)
    chain = read_host_chain(setup / "chains", burn_in=0.05)
    steps = np.repeat(chain.points, chain.weights.astype(int), axis=0)

    rows = np.linspace(0, len(chain.points) - 1, 11).astype(int)
    exact_sample(setup / "chains", chain.points[rows[0]])
    start = time.process_time()
    exact = np.array([exact_sample(setup / "chains", point).loglike for point in chain.points[rows[1:]]])
    step = (time.process_time() - start) / len(exact)
    built_in = eor_gp.Posterior(run)(chain.points[rows[1:]])
    return {
        "cpu_per_exact_step": step,
        "cpu_on_surrogate": cost["cpu"],
        "acceptance": len(chain.weights) / len(steps),
        "autocorrelation_times": dict(
            zip(names, integrated_time(steps[:, None], tol=0).round(), strict=True)
        ),
        "chi2_exact_minus_built_in_exact": float(np.abs(2 * (exact - built_in)).max()),
        "chi2_exact_minus_surrogate": (2 * (chain.loglikes[rows[1:]] - exact)).round(3).tolist(),
    }


def stage(name, function, *arguments):
    if not (file := folder / f"{name}.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(function(*arguments)))
    print(name, file.read_text(), flush=True)
    return json.loads(file.read_text())


first, peer = stage("default", default), stage("montepython", montepython)
# It resumes from the default run, whose whole cost is therefore added.
second = stage("exact", engine, "--exact", "--ess", EXACT_ESS)
times = [*peer["autocorrelation_times"].values()]
for label, cost in (
    ("default", first["cpu"] / first["ess"]),
    ("--exact", (first["cpu"] + second["cpu"]) / second["ess"]),
):
    slowest, fastest = (peer["cpu_per_exact_step"] * steps / cost for steps in (max(times), min(times)))
    print(f"{label}: {cost:.3f} CPU s per effective sample, {slowest:.0f} times MontePython's rate")
    print(f"  ({fastest:.0f} times, if MontePython is judged by its quickest parameter)")
