"""What a model predicts before it meets the ionization data: its priors, updated by the UV data alone.

The UV data say how bright galaxies are, not what they ionize. So this is the prior that a run puts on tau,
and the evidence of the other data given the UV data can be compared between all models and UV sets.
"""

from dataclasses import asdict, astuple, dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cache import cached
from eor_gp.base.errors import InputError
from eor_gp.inference.fit import Fit, fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.prior import Prior
from eor_gp.likelihoods.uv import UVDensity
from eor_gp.reionization.history import HISTORY_PARAMETERS

from .evidence import Evidence, evidence

_KEPT = 10_000  # samples of the fit to the UV data
_PROBES = 256


@dataclass(frozen=True, eq=False)
class UVPrior:
    posterior: Posterior  # varies the model's parameters, with no data but the UV densities
    informed: list[int]  # its columns that those data, or a tie in eor_prior, bear on
    samples: Array  # of these columns
    evidence: Evidence | None  # of the UV data, if there are any

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        points = RunPrior(self.posterior).draw(count, rng)
        points[:, self.informed] = rng.choice(self.samples, count)
        return points


def _held(run: Run, values: dict[str, float]) -> Run:
    for name, value in values.items():
        run = run.with_parameter(name, default=float(value), step=0.0)
    return run


def _uv_run(result: Fit) -> Run:
    """The run without its other data. A cosmology that it varies is held at the best fit."""
    posterior, model = result.posterior, result.posterior.theory.model
    own = model.parameters if model else {}
    run = _held(
        posterior.run, {n: x for n, x in zip(posterior.names, result.best, strict=True) if n not in own}
    )
    likelihoods = {
        name: dict(run.likelihoods[name]) for name in (UVDensity.name, Prior.name) if name in run.likelihoods
    }
    if UVDensity.name in posterior.mocks:
        fiducial = posterior.mocks[UVDensity.name].items()
        likelihoods[UVDensity.name]["fiducial"] = {
            n: x for n, x in fiducial if n not in posterior.nuisance_parameters
        }
    if gaussians := likelihoods.get(Prior.name, {}).get("gaussian"):
        kept = {name: pair for name, pair in gaussians.items() if name in (*own, *HISTORY_PARAMETERS)}
        likelihoods[Prior.name]["gaussian"] = kept
    return Run(
        {name: p for name, p in run.parameters.items() if p.role == "cosmo"}, run.settings, likelihoods
    )


def _informed(posterior: Posterior) -> list[int]:
    """Found by trial, so that no model has to declare it."""
    prior, rng = RunPrior(posterior), np.random.default_rng(0)
    points, others = prior.draw(_PROBES, rng), prior.draw(_PROBES, rng)

    def ln_weight(trial: Array) -> Array:
        return posterior.evaluate(trial).get(UVDensity.name, 0.0) + prior.ln_joint(trial)

    before, switches = ln_weight(points), np.eye(len(posterior.names), dtype=bool)
    changed = (ln_weight(np.where(switch, others, points)) for switch in switches)
    return [
        column for column, after in enumerate(changed) if not np.allclose(after, before, rtol=0, atol=1e-8)
    ]


def _fitted(posterior: Posterior, seed: int) -> dict[str, Array]:
    if not (curve := fit(posterior, Sampling(seed=seed))).converged:
        raise InputError("The fit to the UV data alone did not converge. Try another --seed.")
    return {"samples": curve.draws(_KEPT), "evidence": np.array(astuple(evidence(curve, seed)))}


def uv_prior(result: Fit, seed: int = 0) -> UVPrior:
    """The fit to the UV data is cached, and shared by all models that have the same UV curve."""
    posterior = Posterior(run := _uv_run(result))
    if not (informed := _informed(posterior)):
        constant = posterior.evaluate(posterior.box.start).get(UVDensity.name)
        known = None if constant is None else Evidence(constant[0], 0.0, constant[0], 0.0)
        return UVPrior(posterior, [], np.empty((1, 0)), known)
    idle = {name: p.default for column, (name, p) in enumerate(run.varied.items()) if column not in informed}
    reduced = Posterior(_held(run, idle))
    # The key holds values of the density itself, so no change of data, model or code can leave it stale.
    probes = reduced(reduced.box.draw(_PROBES, np.random.default_rng(0)))
    key = [
        {name: asdict(p) for name, p in reduced.run.varied.items()},
        [f"{value:.5g}" for value in probes],
        seed,
    ]
    arrays = cached("uv_fits", key, lambda: _fitted(reduced, seed))
    known = Evidence(*arrays["evidence"].tolist()) if UVDensity.name in run.likelihoods else None
    return UVPrior(posterior, informed, arrays["samples"], known)
