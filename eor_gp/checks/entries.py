"""The checks of a finished run. Each gives an entry of checks.json, with its conclusions as `remarks`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from eor_gp.base.errors import InputError
from eor_gp.base.parallel import Parallel
from eor_gp.base.rounding import interval, rounded
from eor_gp.datasets.measurements import Measurements
from eor_gp.inference.fit import Fit
from eor_gp.inference.surrogate.region import needs_surrogate
from eor_gp.likelihoods.tau import OpticalDepth

from .evidence import evidence
from .influence import influence, leave_out
from .predictive import predictive_check
from .profile import profile
from .tau import TauPrior, TauSamples, cmb_sources, tensions
from .uv_prior import uv_prior

Entry = dict[str, Any]
_NO_MEASUREMENTS = "This run fits no real measurements of UV density, Q_HII, emissivity or tau."


def _posterior(samples: TauSamples) -> Entry:
    """The statistics, and a histogram to draw."""
    found = samples.statistics
    span = found["lo95"] - 2 * found["sd"], found["hi95"] + 2 * found["sd"]
    mass, edges = np.histogram(samples.values, 50, span, weights=samples.weights / samples.weights.sum())
    return found | {"tau": (edges[1:] + edges[:-1]) / 2, "density": mass / np.diff(edges)}


def _without_class(result: Fit) -> Fit:
    if needs_surrogate(result.posterior):
        raise InputError(
            "This check evaluates the model many thousand times, and each would call CLASS in this run."
        )
    return result


def predictive_entry(result: Fit) -> Entry:
    entries, remarks = predictive_check(_without_class(result))
    if not entries:
        raise InputError(_NO_MEASUREMENTS)
    return entries["predictive"] | {"remarks": remarks}


def influence_entry(result: Fit, parallel: Parallel, seed: int) -> Entry:
    tau = TauSamples.of(result).statistics
    if not (rows := influence(_without_class(result), parallel, seed)):
        raise InputError(_NO_MEASUREMENTS)
    strongest, oddest = (max(rows, key=lambda row: abs(row[key])) for key in ("shift", "sigma"))
    remarks = [
        f"tau = {interval(tau)} depends most on {strongest['label']}: without it, tau = "
        f"{interval(strongest['tau'])}, a shift of {strongest['shift'] / tau['sd']:+z.2f} standard deviations.",
        f"The other data predict {oddest['label']} least well: they miss it by {abs(oddest['sigma']):.1f} sigma.",
    ]
    return {"tau": tau, "measurements": rows, "remarks": remarks}


def prior_entry(result: Fit, seed: int) -> Entry:
    samples, given = TauSamples.of(result), uv_prior(result, seed)
    prior = TauPrior.implied(given, seed)
    before, after = samples.statistics, (flat := prior.flatten(samples)).statistics
    source = "With the UV data alone, the model's priors" if given.evidence else "The model's priors"
    remarks = [
        f"{source} give tau from {prior.statistics['lo95']:.3f} to {prior.statistics['hi95']:.3f} (95%).",
        f"A flat prior on tau instead turns {interval(before)} into {interval(after)}, "
        f"a shift of {(after['median'] - before['median']) / before['sd']:+z.2f} standard deviations.",
    ]
    implied = prior.statistics | {"tau": prior.tau, "density": prior.density}
    return {
        "prior": implied,
        "posterior": _posterior(samples),
        "flat": _posterior(flat),
        "ess": flat.ess,
        "remarks": remarks,
    }


def profile_entry(result: Fit, seed: int) -> Entry:
    found, samples = profile(_without_class(result)), TauSamples.of(result)
    limits, posterior = found.limits(), _posterior(samples)
    text = {
        key: "no limit" if x is None else rounded(posterior["sd"], x)[0]
        for key, x in (limits | {"best": found.best}).items()
    }
    remarks = [
        "The profile likelihood peaks at tau = {best}. Delta chi2 < 1: {lo68} to {hi68}; "
        "Delta chi2 < 3.84: {lo95} to {hi95}.".format(**text),
        f"The posterior's 95% interval is {posterior['lo95']:.4f} to {posterior['hi95']:.4f}.",
    ]
    for side, word in (("lo95", "lower"), ("hi95", "upper")):
        reach = abs(posterior[side] - posterior["median"])
        if (limit := limits[side]) is None or abs(limit - posterior["median"]) > 2 * reach:
            remarks.append(
                f"The posterior's {word} limit rests on the priors: histories far beyond it fit nearly as well, "
                "but take up little of the prior volume."
            )
    return {
        "best": found.best,
        **limits,
        **asdict(found),
        "posterior": posterior,
        "remarks": remarks,
    }


def tension_entry(result: Fit, parallel: Parallel, seed: int, depths: Sequence[Measurements]) -> Entry:
    samples = TauSamples.of(result)
    remarks = [
        f"{name} fits a mock, so this is no measurement of tension." for name in result.posterior.mocks
    ]
    for source in cmb_sources(result.posterior):
        removed = (
            leave_out(_without_class(result), parallel, seed, source) if source == OpticalDepth.name else {}
        )
        if not removed:
            raise InputError(f"{source} already tells this run the CMB's tau. Sample it again without that.")
        samples = next(iter(removed.values())).tau
        remarks.append(
            f"The run's own CMB tau, {result.posterior.likelihoods[source].source.name}, was taken out."
        )
    rows = tensions(samples, depths)
    tense = [f"{row['name']} ({abs(row['sigma']):.1f} sigma)" for row in rows if abs(row["sigma"]) >= 2]
    remarks.append(
        f"Without the CMB, tau = {interval(samples.statistics)}. It is within 2 sigma of "
        f"{len(rows) - len(tense)} of {len(rows)} CMB values"
        + (f", and differs from {', '.join(tense)}." if tense else ".")
    )
    return {"tau": samples.statistics, "cmb": rows, "remarks": remarks}


def evidence_entry(result: Fit, seed: int) -> Entry:
    whole, of_uv = evidence(_without_class(result), seed), uv_prior(result, seed).evidence
    given = whole.over(of_uv) if of_uv else whole
    remarks = [
        f"ln Z = {whole.ln_z:.2f} +- {whole.error:.2f} (nautilus); bridge sampling gives {whole.bridge:.2f} +- "
        f"{whole.bridge_error:.2f}. Compare it only with runs on the same data."
    ]
    if of_uv:
        remarks.append(
            f"Given the UV data, the other data have ln Z = {given.ln_z:.2f} +- {given.error:.2f}. "
            "This can also be compared between UV sets, and with models that have no galaxies."
        )
    if not (consistent := whole.consistent and given.consistent):
        remarks.append("The two methods DISAGREE: do not use this evidence. Sample with a larger --ess.")
    return {**asdict(whole), "given_uv": asdict(given), "consistent": consistent, "remarks": remarks}
