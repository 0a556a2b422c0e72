"""How far the `linear` signal is from `patchy`, in the model of joint.param.

python benchmarks/patchy.py ratio     patchy / linear, and the time that each takes
python benchmarks/patchy.py misfit    `linear` fitted to a patchy mock, at the true cosmology
python benchmarks/patchy.py fisher    the errors of joint.param with each, and with finer redshift bins
"""

import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import eor_gp
from eor_gp import Posterior
from eor_gp.base.parallel import SERIAL
from eor_gp.base.parameters import Parameter
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.inference.surrogate.training import stepped_surrogate
from eor_gp.reports.summary import aligned

JOINT = eor_gp.read_param("joint")
COSMOLOGY = ("omega_b", "omega_cdm", "H0", "ln10^{10}A_s", "n_s")
HISTORY = ("tau_reio", "z_reio", "delta_z", "z_end")


def linear(run):
    biases = dict.fromkeys(("beta0_HI", "beta1_HI"), Parameter(1.0, step=0.02, role="nuisance"))
    run = run.with_parameter("log10_Mmin", step=0).with_options("eor_ska", signal="linear")
    return replace(run, parameters={**run.parameters, **biases})


def without_cmb(run):
    kept = {name: p for name, p in run.parameters.items() if name != "100*theta_s"}
    run = replace(
        run, parameters=kept, likelihoods={n: run.likelihoods[n] for n in ("eor_ska", "eor_uv", "eor_prior")}
    )
    for name in COSMOLOGY:
        run = run.with_parameter(name, step=0)
    return run


def ratio():
    z, k = np.array([6.5, 6.75, 7, 7.25, 7.5, 8, 9, 10, 12]), np.array([0.1, 0.2, 0.5])
    ln_k, mu2 = np.broadcast_arrays(np.log(np.tile(k, 2)), np.repeat([0.0, 1.0], 3) * np.ones((1, len(z), 1)))
    powers = []
    for run in (JOINT, linear(JOINT)):
        posterior = Posterior(run)
        posterior = posterior.with_solver(stepped_surrogate(posterior, posterior.box.start, SERIAL))
        ska, (prediction, nuisance) = posterior.likelihoods["eor_ska"], posterior.predict(posterior.box.start)
        spectrum = prediction.of(replace(ska.observable, z=tuple(z)))
        powers.append(spectrum.at(ln_k.copy(), mu2.copy())[0] * ska.bias(z, nuisance).T ** 2)
        points = posterior.box.start + 0.1 * (
            posterior.box.draw(2560, np.random.default_rng(0)) - posterior.box.start
        )
        seconds = min(timeit.repeat(lambda: posterior(points), number=1, repeat=5))  # noqa: B023
        print(f"{ska.signal}: {1e6 * seconds / len(points):.0f} us for each point of joint.param")
    rows = [("z", "Q", *(f"k={each:g}, mu={mu}" for mu in (0, 1) for each in k))]
    for redshift, Q, ratios in zip(z, prediction.history.Q(z)[0], np.divide(*powers), strict=True):
        rows.append((f"{redshift:g}", f"{Q:.2f}", *(f"{each:.2g}" for each in ratios)))
    print(aligned(rows))


def misfit():
    run = without_cmb(JOINT)
    mocked = Posterior(run)
    true = mocked.evaluate(mocked.box.start, HISTORY)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, mocked.likelihoods["eor_ska"].write(Path(folder))["data_file"])
        posterior = Posterior(linear(run).with_options("eor_ska", data_file=str(file)))
        summary = fit_posterior(posterior, Sampling(max_steps=300), checks=4).summary()
    print("chi2 at the best fit:", {name: round(value) for name, value in summary["chi2"].items()})
    rows = [(name, f"{true[name].item():.4g}", f"{summary['best_fit'][name]:.4g}") for name in HISTORY]
    print(aligned([("", "injected", "best fit"), *rows]))


def fisher():
    runs = {
        "patchy": JOINT,
        "96 bins in z": JOINT.with_options("eor_ska", z_bins=96),
        "linear": linear(JOINT),
    }
    errors = [eor_gp.fisher(run)["parameters"] for run in runs.values()]
    names = (*COSMOLOGY, "log10_Mmin", *HISTORY)
    rows = [(name, *(f"{each[name]['sd']:.2g}" if name in each else "" for each in errors)) for name in names]
    print(aligned([("", *runs), *rows]))


with threadpool_limits(1):
    {"ratio": ratio, "misfit": misfit, "fisher": fisher}[sys.argv[1]]()
