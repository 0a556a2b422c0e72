"""How well the default reconstruction fits its data, what it predicts of others, and when it ends.

python benchmarks/default_fit.py [SEED]
"""

import sys

import numpy as np

from eor_gp import Posterior
from eor_gp.base.rounding import interval
from eor_gp.checks.predictive import check_predictive
from eor_gp.checks.residuals import significance
from eor_gp.inference.fit import fit, statistics
from eor_gp.inference.reconstruction import Choices, reconstruction_run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.emissivity import Emissivity

ESS = 10_000
DRAWS = 4000
UNFITTED = ("ndot_ion:Becker2021", "ndot_ion:BeckerBolton2013")
EMISSIVITY_UNIT = 51  # log10 of photons per s and comoving Mpc^3


def print_goodness(result):
    predictive = check_predictive(result)
    for each in predictive.sets.values():
        print(
            f"{each.name}: p = {each.p:.3f}, with a mean chi2 of {each.chi2_mean:.1f} for {each.points} points"
        )
    print(*predictive.remarks, sep="\n")


def print_emissivities(result):
    """Each pull counts the spread of the prediction as well as the measurement's error."""
    prediction, _ = result.posterior.predict(result.draws(DRAWS))
    for dataset in UNFITTED:
        likelihood = Emissivity(dataset=dataset)
        model = likelihood.model(prediction)
        sigmas = significance(likelihood.pulls(model))
        predicted = 10 ** (model - EMISSIVITY_UNIT)
        measured = 10 ** (likelihood.data.value - EMISSIVITY_UNIT)
        for row, z in enumerate(likelihood.data.z):
            summary = interval(statistics(predicted[:, row], np.ones(DRAWS)))
            print(f"{dataset}, z = {z:g}: {summary} against {measured[row]:.2f}, {sigmas[row]:+.1f} sigma")


def print_end(result):
    z_end = result.samples["z_end"]
    is_early = z_end > 6
    share = np.average(is_early, weights=result.weights)
    print(f"z_end = {interval(statistics(z_end, result.weights))}, and at most {z_end.max():.2f}")
    print(f"Ends before z = 6: {share:.2%} of the weight, in {is_early.sum()} of {len(z_end)} samples")


def main(seed=0):
    result = fit(Posterior(reconstruction_run(Choices())), Sampling(seed=int(seed), ess=ESS))
    tau = interval(statistics(result.samples["tau_reio"], result.weights))
    print(f"tau = {tau}, from {result.ess:.0f} effective samples. Converged: {result.converged}")
    print_goodness(result)
    print_emissivities(result)
    print_end(result)


if __name__ == "__main__":
    main(*sys.argv[1:])
