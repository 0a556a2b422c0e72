"""A shipped run under MontePython: its speed, its memory, and its posterior against the built-in engine's.

MONTEPYTHON_DIR=... python benchmarks/montepython_chains.py FOLDER RUN STEPS [CHAINS]

Chains that FOLDER already holds are used again.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from emcee.autocorr import integrated_time

import eor_gp
from eor_gp.inference.fit import fit, statistics

MONTEPYTHON = Path(os.environ["MONTEPYTHON_DIR"])
THIN = 20
BURN_IN = 0.02
SHORT = 1000  # the steps of a chain that is mostly start-up
LONG = 101_000


class Usage(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def montepython(folder, name, output, steps):
    """Run one chain, and return what it used."""
    command = [sys.executable, MONTEPYTHON / "montepython/MontePython.py", "run", "-p", f"input/{name}.param"]
    command += ["-o", output, "-N", str(steps), "--silent"]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def steps_per_second(folder, name):
    """Without the start-up. It prints the memory too, which would grow if a step leaked."""
    short = montepython(folder, name, f"{name}-{SHORT}", SHORT)
    long = montepython(folder, name, f"{name}-{LONG}", LONG)
    rate = (LONG - SHORT) / (long.cpu_seconds - short.cpu_seconds)
    print(f"{name}: {rate:.0f} steps a CPU second")
    print(f"{short.peak_megabytes:.0f} MB after {SHORT:,} steps, {long.peak_megabytes:.0f} MB after {LONG:,}")
    return rate


def thinned_chains(folder, name, steps, chains):
    """(steps, chains, parameters), from as many chains as are asked for, or more if the folder has them."""
    pattern = f"{name}/*_{steps}__*.txt"
    for _ in range(chains - len(list(folder.glob(pattern)))):
        montepython(folder, name, name, steps)
    thinned = []
    for file in folder.glob(pattern):
        table = np.loadtxt(file)
        row_of_step = np.repeat(np.arange(len(table)), table[:, 0].astype(int))
        thinned.append(table[row_of_step[int(BURN_IN * steps) : steps : THIN], 2:])
    length = min(map(len, thinned))
    return np.stack([each[:length] for each in thinned], axis=1)


def main(folder, name, steps, chains=1):
    folder = Path(folder)
    eor_gp.montepython_setup(MONTEPYTHON, folder)
    rate = steps_per_second(folder, name)
    chain = thinned_chains(folder, name, int(steps), int(chains))
    kept = chain[..., 0].size
    effective = kept / integrated_time(chain, tol=0)
    theirs = effective.min() * rate / (THIN * kept)
    print(f"MontePython: {effective.min():.0f} effective samples, {theirs:.2f} a CPU second")

    began = time.process_time()
    result = fit(eor_gp.Posterior(eor_gp.read_param(name)))
    ours = result.ess / (time.process_time() - began)
    print(
        f"built-in:    {result.ess:.0f} effective samples, {ours:.0f} a CPU second, {ours / theirs:.0f} times more"
    )
    for (parameter, values), column, count in zip(result.samples.items(), chain.T, effective, strict=True):
        found = statistics(values, result.weights)
        shift = (column.mean() - found["mean"]) / found["sd"]
        error = np.sqrt(1 / count + 1 / result.ess)
        print(f"  {parameter:20} {shift:+.3f} sigma (sampling error {error:.3f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
