"""A shipped run under MontePython: its speed, its memory, and its posterior against the built-in engine's.

MONTEPYTHON_DIR=... python benchmarks/montepython_chains.py FOLDER RUN STEPS [CHAINS]

Chains that FOLDER already holds are used again.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import eor_gp
from eor_gp.inference.fit import fit
from eor_gp.inference.sampling.convergence import autocorrelation_times

MONTEPYTHON = Path(os.environ["MONTEPYTHON_DIR"])
THIN = 20


def montepython(folder, name, output, steps):
    """CPU seconds and peak MB of one chain."""
    command = [sys.executable, MONTEPYTHON / "montepython/MontePython.py", "run", "-p", f"input/{name}.param"]
    command += ["-o", output, "-N", str(steps), "--silent"]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(folder, name, steps, chains=1):
    folder, steps, chains = Path(folder), int(steps), int(chains)
    eor_gp.montepython_setup(MONTEPYTHON, folder)
    (start_up, small), (seconds, large) = (
        montepython(folder, name, f"{name}-{n}", n) for n in (1000, 101_000)
    )
    rate = 100_000 / (seconds - start_up)
    print(
        f"{name}: {rate:.0f} steps a CPU second; {small:.0f} MB after 1,000 steps, {large:.0f} MB after 101,000"
    )
    for _ in range(chains - len([*(folder / name).glob(f"*_{steps}__*.txt")])):
        montepython(folder, name, name, steps)

    tables = [np.loadtxt(file) for file in (folder / name).glob(f"*_{steps}__*.txt")]
    rows = [
        np.repeat(np.arange(len(table)), table[:, 0].astype(int))[steps // 50 : steps : THIN]
        for table in tables
    ]
    length = min(map(len, rows))
    chain = np.stack([table[kept[:length], 2:] for table, kept in zip(tables, rows, strict=True)], axis=1)
    effective = chain[..., 0].size / autocorrelation_times(chain)
    theirs = effective.min() * rate / (THIN * chain[..., 0].size)
    print(f"MontePython: {effective.min():.0f} effective samples, {theirs:.2f} a CPU second")

    began = time.process_time()
    result = fit(eor_gp.Posterior(eor_gp.read_param(name)))
    ours = result.ess / (time.process_time() - began)
    print(
        f"built-in:    {result.ess:.0f} effective samples, {ours:.0f} a CPU second, {ours / theirs:.0f} times more"
    )
    for (parameter, values), column, count in zip(result.samples.items(), chain.T, effective, strict=True):
        shift = (column.mean() - values.mean()) / values.std()
        print(
            f"  {parameter:20} {shift:+.3f} sigma (sampling error {np.sqrt(1 / count + 1 / result.ess):.3f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
