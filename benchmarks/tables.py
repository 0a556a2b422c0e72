"""The CPU time of reading plain tables in a new process, imports included.

    python benchmarks/tables.py [PYTHON]

PYTHON is an interpreter that has release 0.1.0, to compare with. The two are run in turn.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

REPEATS = 9
# For each kind: the reader, its module, and its module in 0.1.0.
READERS = {
    "qhii": ("load_qhii", "datasets.qhii", "likelihoods.measurements"),
    "uv": ("load_uv", "datasets.uv.densities", "likelihoods.measurements"),
    "history": ("read_history", "datasets.history", "reionization.history_file"),
}
PROGRAM = """
import time, numpy
start = time.process_time()
from eor_gp.{module} import {reader}
{reader}({source!r})
print(time.process_time() - start)
"""


def write_tables(folder):
    """Each case's description, kind and source."""

    def saved(name, titles, *columns):
        np.savetxt(
            folder / name, np.transpose(columns), fmt="%.8g", delimiter=",", header=titles, comments=""
        )
        return str(folder / name)

    yield "qhii_modern, shipped", "qhii", "qhii_modern"
    yield "uv_modern, shipped", "uv", "uv_modern"
    for rows in (10, 2000):
        z = np.linspace(5, 12, rows)
        yield f"Q_HII, {rows} rows", "qhii", saved(f"q{rows}.csv", "z,x_HI,err", z, z / 15, z / 100)
    z = np.linspace(4, 12, 10)
    yield "UV densities, 10 rows", "uv", saved("uv.csv", "z,log10_rho,err", z, 27 - z / 6, z / 100)
    for rows in (100, 100_000):
        z = np.linspace(0, 30, rows)
        yield f"history, {rows} rows", "history", saved(f"h{rows}.csv", "z,Q", z, (1 + np.tanh(7.5 - z)) / 2)


def cpu_time(python, module, reader, source, folder):
    environment = {
        **os.environ,
        "PYTHONPYCACHEPREFIX": str(folder / "compiled"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command = [python, "-c", PROGRAM.format(module=module, reader=reader, source=source)]
    return float(subprocess.check_output(command, cwd=folder, env=environment))


def main(released=None):
    print(f"{'ms, median':24}{'now':>8}{'0.1.0' if released else '':>8}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for description, kind, source in write_tables(folder):
            reader, module, released_module = READERS[kind]
            versions = [(sys.executable, module), *([(released, released_module)] if released else [])]
            rounds = [
                [cpu_time(*version, reader, source, folder) for version in versions] for _ in range(REPEATS)
            ]
            medians = (statistics.median(times) for times in zip(*rounds, strict=True))
            print(f"{description:24}" + "".join(f"{1000 * median:8.0f}" for median in medians))


if __name__ == "__main__":
    main(*sys.argv[1:])
