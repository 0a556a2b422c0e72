"""Small runs for the tests of the checks."""

from functools import cache

from eor_gp.base.parameters import Parameter
from eor_gp.commands.batch import finish
from eor_gp.inference.fit import fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.reconstruction import model_run
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling

SAMPLING = Sampling()


def tanh_run(qhii="qhii_modern", tau=None, **fixed):
    sets = {"eor_qhii": qhii, "eor_tau": tau}
    return model_run("tanh", {name: {"dataset": str(x)} for name, x in sets.items() if x}, fixed, "equal")


def depth_run(**likelihoods):
    """tau itself is the one parameter, flat from 0.02 to 0.12."""
    return Run(
        {"tau_reio": Parameter(0.055, lower=0.02, upper=0.12, step=0.007)},
        {"reio_model": "tanh"},
        likelihoods,
    )


def sampled(run):
    return fit(Posterior(run))


@cache
def modern_fit():
    return sampled(tanh_run())


def written(run, folder):
    finish(run, folder, SAMPLING)
    return folder


def fractions(path, rows, header="z,Q,err,reference"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path
