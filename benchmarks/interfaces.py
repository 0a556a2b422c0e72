"""Every feature through every interface: cold and warm, at the usual size and ten times it, beside a baseline.

    [MONTEPYTHON_DIR=...] python benchmarks/interfaces.py [commands] [python] [cobaya] [montepython] [long]

Cold means that numba has compiled nothing and no CLASS run is cached. `long` adds the commands that take minutes.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
import timeit
from itertools import count
from pathlib import Path

import numpy as np

import eor_gp
from eor_gp.inference.param_file import SHIPPED

FOLDER = Path(tempfile.mkdtemp())
NUMBERS = count()
RUNS = ("reconstruction", "saras", "gp_table1_a_planck", "z7")
# name: (command, the same at ten times the size). OUT is a new folder, and LAST the one before.
COMMANDS = {
    "--help": ("--help", None),
    "history": ("history rows600.txt", "history rows6000.txt"),
    "history -o": ("history rows600.txt -o OUT", "history rows6000.txt -o OUT"),
    "uv-density": ("uv-density uv_modern --m-trunc -13", None),
    "mock": ("mock -p saras -o OUT", "mock -p fine.param -o OUT"),
    "emulate": ("emulate", None),
    "simulate": ("simulate -o OUT", "simulate --cells 276 --box 552 -o OUT"),
    "run z7": ("run -p z7 -o OUT", "run -p z7 -o OUT --ess 20000"),
    "reconstruct": ("reconstruct -o OUT", "reconstruct -o OUT --ess 20000"),
    "export": ("export LAST", None),
}
LONG = {
    "reconstruct": ("reconstruct -o OUT", None),
    "check": ("check LAST", None),
    "run saras": ("run -p saras -o OUT", "run -p fine.param -o OUT"),
    "fisher joint": ("fisher -p joint", None),
    "reproduce gp-table1": ("reproduce gp-table1 -o OUT", None),
}
STOCK_TAU = """import numpy as np, classy
z, Q = np.loadtxt('rows600.txt')[::10].T
c = classy.Class()
c.set(reio_parametrization='reio_inter', reio_inter_num=len(z), reio_inter_z=','.join(f'{x:.4f}' for x in z),
      reio_inter_xe=','.join(f'{x:.5f}' for x in [*(1.08 * Q[:-1] + 2e-4), 0]))
print(c.tau_reio())"""


def wall(command, cache=None):
    caches = {"NUMBA_CACHE_DIR": f"{cache}/numba", "EOR_GP_CACHE": f"{cache}/class"} if cache else {}
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, *command], cwd=FOLDER, env=os.environ | caches, check=True, capture_output=True
    )
    return time.perf_counter() - began


def commands(table=COMMANDS):
    for rows in (600, 6000):
        z = np.linspace(0, 30, rows)
        np.savetxt(FOLDER / f"rows{rows}.txt", np.column_stack([z, (1 + np.tanh(7.5 - z)) / 2]), header="z Q")
    (FOLDER / "fine.param").write_text(
        (SHIPPED / "saras.param").read_text() + "eor_saras.channel_MHz = 0.0122\n"
    )
    print(f"{'command line, wall s':24}{'cold':>8}{'warm':>8}{'10 times':>10}")
    last = ""
    for name, (usual, large) in table.items():
        cache, seconds = FOLDER / f"cache{next(NUMBERS)}", []
        for line in filter(None, (usual, usual, large)):
            last = f"out{next(NUMBERS)}" if "OUT" in line else last
            seconds.append(
                wall(["-m", "eor_gp", *shlex.split(line.replace("OUT", last).replace("LAST", last))], cache)
            )
        print(f"{name:24}" + "".join(f"{value:8.2f}" for value in seconds), flush=True)
    print(f"{'stock classy, 60 rows':32}{wall(['-c', STOCK_TAU]):8.2f}")


def microseconds(call, repeats=200):
    call()
    return 1e6 * min(timeit.repeat(call, number=repeats, repeat=3)) / repeats


def python():
    print(f"{'Python, us a point':24}{'1':>8}{'256':>8}{'2560':>8}")
    for name in RUNS:
        posterior = eor_gp.Posterior(eor_gp.read_param(name))
        batches = [posterior.box.draw(size, np.random.default_rng(0)) for size in (1, 256, 2560)]
        costs = [microseconds(lambda x=x, f=posterior: f(x), 1 + 300 // len(x)) / len(x) for x in batches]
        print(f"{name:24}" + "".join(f"{cost:8.1f}" for cost in costs))

    import classy

    for label, cosmo, name in (
        ("eor_gp.Class", eor_gp.Class(), "C_HII"),
        ("stock classy", classy.Class(), "z_reio"),
    ):
        step = lambda cosmo=cosmo, name=name: (cosmo.set({name: 7 + 1e-6 * next(NUMBERS)}), cosmo.tau_reio())  # noqa: E731
        print(f"{label + ', new tau':24}{microseconds(step, 20):8.1f}")


def cobaya():
    from cobaya.model import get_model

    from eor_gp.adapters.cobaya_input import cobaya_input

    print(f"{'Cobaya, us a point':24}{'pack':>8}{'empty':>8}")
    for name in RUNS:
        run = eor_gp.read_param(name)
        info, start = cobaya_input(run), np.array([p.start for p in run.varied])
        sampled = {key: value for key, value in info["params"].items() if key in [p.name for p in run.varied]}
        models = (
            get_model(info | {"sampler": None}),
            get_model({"params": sampled, "likelihood": {"one": None}}),
        )
        costs = [microseconds(lambda m=m, x=start: m.logposterior(x + 1e-9 * next(NUMBERS))) for m in models]
        print(f"{name:24}" + "".join(f"{cost:8.0f}" for cost in costs))


def montepython():
    root = os.environ["MONTEPYTHON_DIR"]
    eor_gp.montepython_setup(root, FOLDER)

    def chain(param, steps, cache=None):
        arguments = ["run", "-p", param, "-o", f"out{next(NUMBERS)}", "-N", str(steps), "--silent"]
        return wall([f"{root}/montepython/MontePython.py", *arguments], cache)

    print(
        f"{'MontePython, wall s':24}{'cold':>8}{'warm':>8}{'10 times':>10}{'steps/s':>9}   (3,000 and 30,000 steps)"
    )
    for name in RUNS:
        cache = FOLDER / f"cache{next(NUMBERS)}"
        cold, warm, large = (chain(f"input/{name}.param", steps, cache) for steps in (3000, 3000, 30000))
        print(f"{name:24}{cold:8.1f}{warm:8.1f}{large:10.1f}{27000 / (large - warm):9.0f}", flush=True)
    plain = (SHIPPED / "gp_table1_a_planck.param").read_text().split("data.covmat")[0]
    (FOLDER / "plain.param").write_text(plain)
    print(f"{'its default settings':50}{1000 / (chain('plain.param', 1010) - chain('plain.param', 10)):9.0f}")


if __name__ == "__main__":
    parts = {"commands": commands, "python": python, "cobaya": cobaya, "montepython": montepython}
    for part in sys.argv[1:] or [
        name for name in parts if name != "montepython" or "MONTEPYTHON_DIR" in os.environ
    ]:
        (parts | {"long": lambda: commands(LONG)})[part]()
