"""The surrogate for CLASS under another sampler, whose own likelihoods the pack cannot evaluate."""

from dataclasses import replace

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.parts import Needs
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.surrogate.training import needs_surrogate, train
from eor_gp.likelihoods.planck_mock import PlanckMock
from eor_gp.theory.choice import SURROGATE

from . import classy

_STEPS = 3.0  # the width, in steps, of the region for a parameter that only the host's likelihoods constrain
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}


def wants_surrogate(posterior: Posterior) -> bool:
    answer = posterior.run.settings.get(SURROGATE, "no")
    if str(answer).lower() not in _ANSWERS:
        raise InputError(f"{SURROGATE} must be 'yes' or 'no', not {answer!r}.", name=SURROGATE)
    return _ANSWERS[str(answer).lower()]


def _guide(posterior: Posterior) -> Posterior:
    """A posterior that lies about where the host's does: a Planck-like mock takes the place of its CMB data."""
    run = posterior.run
    likelihoods, needs = {name: run.likelihoods[name] for name in posterior.likelihoods}, Needs()
    if "lCl" in str(run.settings.get("output")) and len(likelihoods) < len(run.likelihoods):
        needs = Needs(l_max=int(run.settings.get("l_max_scalars", 2500)), all_cl=True)
        likelihoods.setdefault(PlanckMock.name, {"l_max": needs.l_max})
        likelihoods.pop("eor_tau", None)
    ours = {
        name: p
        for name, p in run.parameters.items()
        if p.role in ("cosmo", "derived") or name in posterior.nuisance_parameters
    }
    return Posterior(replace(run, parameters=ours, likelihoods=likelihoods), needs=needs)


def class_options(posterior: Posterior) -> classy.Options:
    """What `Class` needs to serve a host's run: with a trained surrogate, if its settings ask for one."""
    with posterior.run.located():
        wanted = wants_surrogate(posterior)
    if not (wanted and (guide := _guide(posterior)).names and needs_surrogate(guide)):
        return {"needs": posterior.needs}

    def confine(points: Array) -> Array:
        return guide.box.ln_start(points) / _STEPS**2

    surrogate = train(
        guide, confine=None if len(posterior.likelihoods) == len(posterior.run.likelihoods) else confine
    )
    surrogate.release()
    return {"needs": guide.needs, "solver": surrogate}
