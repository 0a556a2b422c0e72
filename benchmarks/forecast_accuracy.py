"""The longer checks of the forecasts and of the surrogate for CLASS. Each takes minutes.

python benchmarks/forecast_accuracy.py recovery           joint.param on noiseless mocks, against its Fisher forecast
python benchmarks/forecast_accuracy.py planck             eor_planck_mock against fake_planck_realistic, to l = 3000
python benchmarks/forecast_accuracy.py outskirts FOLDER   joint_mnu.param: the surrogate against CLASS at 200 samples
python benchmarks/forecast_accuracy.py quick FOLDER       what training at quick precision costs, and the error it adds

The last two sample joint_mnu.param in FOLDER, unless a finished run is there, and resume if they are killed.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import eor_gp
from eor_gp.base.parallel import open_parallel
from eor_gp.inference.fisher import mocked_posterior
from eor_gp.inference.folder.reading import read_fit
from eor_gp.inference.surrogate.accuracy import MAX_DIFFERENCE, total_loglike
from eor_gp.inference.surrogate.exact_values import ExactValues
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.inference.surrogate.region import required_surrogate, share_of_reach, theory_points
from eor_gp.inference.surrogate.stored import on_stored_surrogate
from eor_gp.reports.summary import aligned
from eor_gp.theory.class_run import each_sample
from eor_gp.theory.exact import full_run
from eor_gp.theory.surrogate.interpolation import whitening

OUTSKIRTS = 200
QUICK_SAMPLES = 6


def recovery():
    run = eor_gp.read_param("joint")
    with open_parallel() as parallel:
        fisher = eor_gp.fisher(run, workers=parallel.executor)["parameters"]
        summary = fit_posterior(mocked_posterior(run), checks=12, parallel=parallel).summary()
    print({key: summary[key] for key in ("converged", "ess", "chi2", "surrogate")})
    rows = [("", "(best - injected) / sd", "sd", "sd / Fisher")]
    for name in summary["main_parameters"]:
        sd = summary["parameters"][name]["sd"]
        offset = summary["best_fit"][name] - fisher[name]["value"]
        rows.append((name, f"{offset / sd:.4f}", f"{sd:.3g}", f"{sd / fisher[name]['sd']:.3f}"))
    print(aligned(rows))


def planck():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from likelihoods.test_planck_mock import stock_and_ours

    points = [{"omega_cdm": 0.1203, "z_reio": 7.7}, {"omega_cdm": 0.125, "z_reio": 9.0}]
    with tempfile.TemporaryDirectory() as folder:
        for stock, ours in -2 * stock_and_ours(Path(folder), 3000, points):
            print(f"chi2: stock {stock:.9f}, eor_planck_mock {ours:.9f}, difference {ours - stock:.1e}")


def finished_run(folder):
    """The posterior of joint_mnu.param on its surrogate, and every distinct row of its chain."""
    if not (folder / "summary.json").exists():
        eor_gp.run("joint_mnu", folder)
    fit = read_fit(folder)
    return on_stored_surrogate(fit.posterior, folder, fit.points), np.unique(fit.points, axis=0)


def outermost(posterior, points, count):
    """The rows that are most extreme by each of several measures in turn, whatever their weight."""
    offsets = (points - points.mean(axis=0)) @ whitening(points)
    measures = [
        share_of_reach(posterior, points),
        -posterior(points),
        np.sum(offsets**2, axis=1),
        *theory_points(posterior, points).T,
        *-theory_points(posterior, points).T,
    ]
    by_rank = np.argsort(-np.array(measures), axis=1).T.ravel()
    return points[list(dict.fromkeys(by_rank))[:count]]


def outskirts(folder):
    folder = Path(folder)
    posterior, points = finished_run(folder)
    chosen = outermost(posterior, points, OUTSKIRTS)
    with open_parallel() as parallel:
        exact = ExactValues(posterior, parallel, folder / "outskirts")(chosen)
    differences = 2 * np.abs(total_loglike(posterior, exact) - posterior(chosen))
    masses = chosen[:, posterior.names.index("M_tot")]
    depth = 2 * (posterior(points).max() - posterior(chosen).min())
    print(f"{len(chosen)} of {len(points)} samples: M_tot from {masses.min():.4f} to {masses.max():.3f} eV,")
    print(f"and chi2 up to {depth:.0f} above the best.")
    print(
        f"|Exact minus surrogate chi2|: median {np.median(differences):.3f}, largest {differences.max():.3f}"
    )
    assert differences.max() <= MAX_DIFFERENCE


def quick(folder):
    """The error is that of a difference from the centre, as the CMB mock sees it at the centre."""
    posterior, points = finished_run(Path(folder))
    surrogate = required_surrogate(posterior)
    chosen = theory_points(posterior, outermost(posterior, points, QUICK_SAMPLES))
    cosmologies = [surrogate.centre, *each_sample(posterior.theory.cosmology(chosen))]
    differences = {}
    for title, precision in (("default", {}), ("quick", surrogate.precision)):
        start = time.process_time()
        inputs = [{**precision, **each, **surrogate.central_history} for each in cosmologies]
        runs = [full_run(each, surrogate.request, surrogate.varied) for each in inputs]
        print(f"{title}: {(time.process_time() - start) / len(runs):.2f} CPU s a run")
        spectra = np.array([[[run["tt"], run["te"]], [run["te"], run["ee"]]] for run in runs])
        differences[title] = spectra[1:] - spectra[0]

    cmb = posterior.likelihoods["eor_planck_mock"]
    tt, ee, te = cmb.observed.stacked()[:3]
    inverse = np.linalg.inv(np.array([[tt, te], [te, ee]]).transpose(2, 0, 1))
    error = differences["quick"] - differences["default"]
    for title, change in (("difference", differences["default"]), ("its error", error)):
        relative = inverse @ change[..., cmb.l_min : cmb.l_max + 1].transpose(0, 3, 1, 2)
        chi2 = np.einsum("nlij,nlji->nl", relative, relative) @ ((cmb.ell + 0.5) * cmb.f_sky)
        print(f"{title}, in standard deviations:", np.sqrt(chi2).round(3))


if __name__ == "__main__":
    parts = {"recovery": recovery, "planck": planck, "outskirts": outskirts, "quick": quick}
    parts[sys.argv[1]](*sys.argv[2:])
