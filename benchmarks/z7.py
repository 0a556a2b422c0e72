"""The z = 7 forecast: its speed under each engine, and how often its intervals hold the truth.

python benchmarks/z7.py speed       needs MONTEPYTHON_DIR
python benchmarks/z7.py coverage    each shipped box as the data, with and without the sample covariance
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import eor_gp
from eor_gp import Posterior, read_param
from eor_gp.inference.fit import fit
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reionization.emulator_tables import load_mock
from eor_gp.theory.bubbles import Bubbles

STEPS = (1000, 11_000)


def timed(*arguments, cwd):
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, done.stdout


def speed():
    posterior = Posterior(read_param("z7"))
    points = posterior.box.draw(25_600, np.random.default_rng(0))
    seconds = min(timeit.repeat(lambda: posterior(points), number=1, repeat=5))
    print(f"ln posterior in batches: {1e6 * seconds / len(points):.1f} us a point")
    with tempfile.TemporaryDirectory() as folder:
        seconds, printed = timed("-m", "eor_gp", "run", "-p", "z7.param", "-o", "run", cwd=folder)
        print(f"eor-gp run, figures included: {seconds:.1f} s. {printed.splitlines()[-2]}")
        root = Path(os.environ["MONTEPYTHON_DIR"])
        eor_gp.montepython_setup(root, folder)
        command = (root / "montepython/MontePython.py", "run", "-p", "input/z7.param", "--silent")
        short, long = (timed(*command, "-o", f"steps{n}", "-N", n, cwd=folder)[0] for n in STEPS)
        chain = np.loadtxt(next(Path(folder, f"steps{STEPS[1]}").glob("*__1.txt")))
        rate = (STEPS[1] - STEPS[0]) / (long - short)
        print(f"MontePython: {rate:.0f} steps a second, {len(chain) / chain[:, 0].sum():.0%} accepted")


def coverage():
    """By importance weights on one chain whose errors are wide enough to cover every box's posterior."""
    run = read_param("z7")
    boxes = load_mock()
    truth = boxes.parameters | {"Q_HI": boxes.mean.Q_HI}
    rng = np.random.default_rng(0)
    chain = fit(Posterior(run.with_options("eor_z7", error=0.12, boxes=0.15)), Sampling(ess=40_000))
    prediction, _ = chain.posterior.predict(chain.points)
    bubbles = prediction.of(Bubbles())
    for error, covariance in itertools.product((0.05, 0.02), ("simulated", "diagonal")):
        z7 = Posterior(run.with_options("eor_z7", error=error, covariance=covariance)).likelihoods["eor_z7"]
        whitening = np.linalg.inv(np.linalg.cholesky(z7.covariance_matrix)).T
        models = z7.layout.values(bubbles) @ whitening
        noiseless = z7.layout.values(boxes.realizations)
        noisy = noiseless + rng.normal(0, z7.errors, noiseless.shape)
        ranks = []  # of the truth in each box's posterior: (boxes, parameters)
        for data in noisy @ whitening:
            ln_weights = -0.5 * np.sum((models - data) ** 2, axis=1) - chain.loglikes["eor_z7"]
            weights = np.exp(ln_weights - ln_weights.max())
            is_below = [values < truth[name] for name, values in chain.samples.items()]
            ranks.append(np.average(is_below, axis=1, weights=weights))
        inside = np.mean(np.abs(np.array(ranks) - 0.5) < 0.475, axis=0)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in zip(chain.samples, inside, strict=True))
        print(f"{error:.0%} errors, {covariance}: {shares}")


with threadpool_limits(1):
    {"speed": speed, "coverage": coverage}[sys.argv[1]]()
