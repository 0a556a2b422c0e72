"""What a run on the surrogate for CLASS costs, from an empty cache.

    python benchmarks/forecast_speed.py stages FOLDER [PARAM]
    MONTEPYTHON_DIR=... python benchmarks/forecast_speed.py montepython FOLDER [PARAM]

`stages` runs PARAM, by default joint, on all cores. It prints the CPU seconds of each stage, workers included,
and the peak memory.

`montepython` sets the same run's effective samples per CPU second beside MontePython's with exact CLASS.
MontePython gets the engine's covariance matrix. Its cost is that of a step with exact CLASS, times its
autocorrelation time on the surrogate.

A measurement whose result is in FOLDER is not repeated.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

import eor_gp
from eor_gp.base.storage import write_named_rows
from eor_gp.inference.param_file.writer import format_param
from eor_gp.inference.surrogate import fitting

EXACT_ESS = 100
MONTEPYTHON_STEPS = 30_000
STAGES = {"on_trained_surrogate": "training", "_refined": "training", "fit": "sampling", "_check": "checking"}


class Meter:
    """The CPU time and the peak memory of this process and its workers."""

    def __init__(self):
        self.peak_bytes = 0
        self._seconds = {}  # by process, so that a worker that has ended still counts

    def cpu_seconds(self):
        memory = 0
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                self._seconds[process.pid] = times.user + times.system
                memory += process.memory_info().rss
        self.peak_bytes = max(self.peak_bytes, memory)
        return sum(self._seconds.copy().values())

    def watch(self):
        while True:
            self.cpu_seconds()
            time.sleep(0.25)


def engine(run, folder, **options):
    """Run the built-in engine in this process, and say what it cost."""
    meter = Meter()
    threading.Thread(target=meter.watch, daemon=True).start()
    stages = Counter()

    @contextmanager
    def counted(stage):
        start = meter.cpu_seconds()
        yield
        stages[stage] += meter.cpu_seconds() - start

    wall_start = time.monotonic()
    with ExitStack() as patches, counted("total"):
        for name, stage in STAGES.items():
            patches.enter_context(patch.object(fitting, name, counted(stage)(getattr(fitting, name))))
        summary = eor_gp.run(run, folder / "run", **options)
    stages["set-up, files and figures"] = 2 * stages["total"] - stages.total()
    cost = {"cpu": stages, "wall": time.monotonic() - wall_start, "GB": meter.peak_bytes / 1e9}
    return cost | {key: summary[key] for key in ("converged", "ess", "evaluations", "surrogate")}


def montepython_chain(run, folder):
    """Run MontePython on the surrogate, with the engine's covariance, and return its output folder."""
    root = Path(os.environ["MONTEPYTHON_DIR"])
    chain = np.loadtxt(folder / "run/chain.txt")
    covariance = np.cov(chain[:, 2 : 2 + len(run.varied)].T, aweights=chain[:, 0])
    write_named_rows(folder / "run.covmat", tuple(run.varied), covariance)

    setup = folder / "montepython"
    eor_gp.montepython_setup(root, setup)
    on_surrogate = replace(run, settings={**run.settings, "surrogate": "yes"})
    (setup / "run.param").write_text(
        format_param(on_surrogate, "On the surrogate.", str(folder / "run.covmat"))
    )
    options = ["-p", "run.param", "-o", "chains", "-N", str(MONTEPYTHON_STEPS), "-j", "global", "--silent"]
    command = [sys.executable, root / "montepython/MontePython.py", "run", *options]
    subprocess.run(command, cwd=setup, stdout=subprocess.DEVNULL, check=True)
    return setup / "chains"


def montepython_cost(run, folder):
    from emcee.autocorr import integrated_time

    from eor_gp.adapters.host_chains import exact_sample, read_host_chain

    chains = montepython_chain(run, folder)
    chain = read_host_chain(chains, burn_in=0.05)
    steps = np.repeat(chain.points, chain.weights.astype(int), axis=0)
    times = integrated_time(steps[:, None], tol=0).round()

    rows = np.linspace(0, len(chain.points) - 1, 10).astype(int)
    exact_sample(chains, chain.points[1])  # loads MontePython
    start = time.process_time()
    exact = np.array([exact_sample(chains, point).loglike for point in chain.points[rows]])
    step_seconds = (time.process_time() - start) / len(rows)
    built_in = eor_gp.Posterior(run)(chain.points[rows])
    return {
        "cpu_per_exact_step": step_seconds,
        "acceptance": len(chain.weights) / len(steps),
        "autocorrelation_times": dict(zip(run.varied, times, strict=True)),
        "chi2_exact_minus_built_in_exact": float(np.abs(2 * (exact - built_in)).max()),
        "chi2_exact_minus_surrogate": (2 * (chain.loglikes[rows] - exact)).round(3).tolist(),
    }


def stored(file, measure):
    """Print and return the result of `measure()`, which is kept in `file`."""
    if not file.exists():
        file.write_text(json.dumps(measure()))
    print(file.stem, file.read_text(), flush=True)
    return json.loads(file.read_text())


def stages(run, folder):
    return stored(folder / "default.json", lambda: engine(run, folder))


def montepython(run, folder):
    default = stages(run, folder)
    peer = stored(folder / "montepython.json", lambda: montepython_cost(run, folder))
    exact = stored(folder / "exact.json", lambda: engine(run, folder, exact=True, ess=EXACT_ESS))
    costs = {
        "default": default["cpu"]["total"] / default["ess"],
        # It resumes from the default run, whose whole cost is therefore added.
        "--exact": (default["cpu"]["total"] + exact["cpu"]["total"]) / exact["ess"],
    }
    peer_costs = peer["cpu_per_exact_step"] * np.array(list(peer["autocorrelation_times"].values()))
    for label, cost in costs.items():
        print(
            f"{label}: {cost:.3f} CPU s per effective sample, {peer_costs.max() / cost:.0f} times MontePython's rate"
        )
        print(f"  ({peer_costs.min() / cost:.0f} times, if MontePython is judged by its quickest parameter)")


def main(part, folder, param="joint"):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ |= {
        "EOR_GP_CACHE": str(folder / "cache"),
        "OMP_NUM_THREADS": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    {"stages": stages, "montepython": montepython}[part](eor_gp.read_param(param), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
