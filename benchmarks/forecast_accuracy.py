"""The longer checks of the forecasts. Each takes minutes.

python benchmarks/forecast_accuracy.py recovery    joint.param on noiseless mocks, against its Fisher forecast
python benchmarks/forecast_accuracy.py planck      eor_planck_mock against fake_planck_realistic, to l = 3000
"""

import sys
import tempfile
from pathlib import Path

import eor_gp
from eor_gp.base.parallel import open_parallel
from eor_gp.inference.fisher import mocked_posterior
from eor_gp.inference.surrogate.fitting import fit_posterior


def recovery():
    run = eor_gp.read_param("joint")
    with open_parallel() as parallel:
        fisher = eor_gp.fisher(run, workers=parallel.executor)["parameters"]
        summary = fit_posterior(mocked_posterior(run), checks=12, parallel=parallel).summary()
    print({key: summary[key] for key in ("converged", "ess", "chi2", "surrogate")})
    print(f"{'':20}  (best - injected)/sd  sd         sd/Fisher")
    for name in summary["main_parameters"]:
        sd, offset = summary["parameters"][name]["sd"], summary["best_fit"][name] - fisher[name]["value"]
        print(f"{name:20}  {offset / sd:20.4f}  {sd:9.3g}  {sd / fisher[name]['sd']:9.3f}")


def planck():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from likelihoods.test_planck_mock import stock_and_ours

    points = [{"omega_cdm": 0.1203, "z_reio": 7.7}, {"omega_cdm": 0.125, "z_reio": 9.0}]
    with tempfile.TemporaryDirectory() as folder:
        for stock, ours in -2 * stock_and_ours(Path(folder), 3000, points):
            print(f"chi2: stock {stock:.9f}, eor_planck_mock {ours:.9f}, difference {ours - stock:.1e}")


if __name__ == "__main__":
    {"recovery": recovery, "planck": planck}[sys.argv[1]]()
