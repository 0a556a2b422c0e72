"""Sampling on the surrogate for CLASS, and holding the result to exact CLASS."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.parallel import (
    SERIAL,
    Parallel,
)
from eor_gp.base.progress import progress
from eor_gp.base.storage import read_arrays, write_arrays
from eor_gp.inference.fit import Fit, fit
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.sampling.optimize import maximize
from eor_gp.inference.sampling.settings import DEFAULT_SAMPLING, Sampling
from eor_gp.theory.exact import ExactClass
from eor_gp.theory.surrogate.surrogate import Surrogate

from .training import efficiency, for_theory, needs_surrogate, train

CHECKS = 64  # posterior samples that every run gives to exact CLASS
MAX_SCATTER = 0.2  # of exact minus surrogate chi-square, and of a derived parameter in standard deviations
MAX_REFINEMENTS = 3
_MAX_CHAINS = 4
_SPARE = 2.5  # effective samples for each that exact CLASS is to keep, so that those are nearly independent


def error_statistics(ln_weights: Array) -> dict[str, Any]:
    """From exact minus surrogate ln L at posterior samples, which is not finite where CLASS failed."""
    errors = -2 * ln_weights[np.isfinite(ln_weights)]
    if len(errors) < 2:
        raise InputError(
            f"Exact CLASS could compute only {len(errors)} of {len(ln_weights)} posterior samples."
        )
    return {
        "delta_chi2_sd": float(errors.std(ddof=1)),
        "delta_chi2_mean": float(errors.mean()),
        "efficiency": efficiency(ln_weights),
        "passed": bool(errors.std(ddof=1) <= MAX_SCATTER),
        "checked": len(ln_weights),
        "class_failures": len(ln_weights) - len(errors),
    }


class ExactValues:
    """ln L and derived parameters from exact CLASS. Each point is computed once, and kept in `file`."""

    def __init__(self, posterior: Posterior, parallel: Parallel, file: Path | None = None) -> None:
        self.posterior, self.file = posterior.with_solver(ExactClass(parallel)), file
        self._chunk = 8 * parallel.size if parallel.executor else 4  # between saves
        self.names = (*sorted(posterior.likelihoods), *posterior.run.derived)
        stored = (
            read_arrays(file, formats.EXACT_VALUES)[0]
            if file and file.exists()
            else {"points": (), "values": ()}
        )
        self.known = {tuple(p): row for p, row in zip(stored["points"], stored["values"], strict=True)}

    def __call__(self, points: Array, label: str = "Running exact CLASS") -> dict[str, Array]:
        chunk = self._chunk
        missing = [*dict.fromkeys(key for key in map(tuple, points) if key not in self.known)]
        with progress(label, len(missing) or 1) as report:
            for first in range(0, len(missing), chunk):
                batch = missing[first : first + chunk]
                found = self.posterior.evaluate(batch, self.posterior.run.derived)
                self.known.update(zip(batch, np.array([found[n] for n in self.names]).T, strict=True))
                if self.file:
                    write_arrays(
                        self.file,
                        formats.EXACT_VALUES,
                        {"points": [*self.known], "values": [*self.known.values()]},
                        {},
                    )
                report(first + len(batch))
        return dict(zip(self.names, np.array([self.known[tuple(p)] for p in points]).T, strict=True))


def _total(values: Mapping[str, Array], posterior: Posterior) -> Array:
    return np.sum([values[name] for name in posterior.likelihoods], axis=0)


def _compared(posterior: Posterior, points: Array, exact: Mapping[str, Array]) -> dict[str, Any]:
    """The surrogate's error in chi-square, and that of its worst derived parameter in standard deviations."""
    ours = posterior.evaluate(points, posterior.run.derived)
    report, errors = error_statistics(_total(exact, posterior) - _total(ours, posterior)), [0.0]
    for name in posterior.run.derived:
        spread = np.nanstd(exact[name]) + 1e-4 * np.abs(
            np.nanmean(exact[name])
        )  # a constant has CLASS's noise
        errors.append(np.sqrt(np.nanmean((ours[name] - exact[name]) ** 2)) / spread)
    worst = float(np.nanmax(errors))
    return report | {"derived_error": worst, "passed": report["passed"] and worst <= MAX_SCATTER}


def _weighted(chain: Fit, points: Array, values: Mapping[str, Array], ln_weights: Array, ess: float) -> Fit:
    """`points`, with new `values` and importance weights."""
    posterior, kept = chain.posterior, np.isfinite(ln_weights)
    weights = np.exp(ln_weights[kept] - ln_weights[kept].max())
    samples = dict(zip(posterior.names, points[kept].T, strict=True))
    return replace(
        chain,
        samples=samples | {name: values[name][kept] for name in posterior.run.derived},
        loglikes={name: values[name][kept] for name in posterior.likelihoods},
        weights=weights / weights.mean(),
        ess=ess * efficiency(ln_weights),
    )


def _covered(chain: Fit, surrogate: Surrogate, retrain: bool) -> Fit:
    """The chain, reweighted to a surrogate that has been trained to hold at each of its samples."""
    posterior, points = chain.posterior, np.vstack([chain.points, chain.best])
    if not retrain and surrogate.holds(for_theory(posterior, points)).all():
        return chain
    surrogate.cover(for_theory(posterior, points))
    if not (inside := surrogate.holds(for_theory(posterior, points))[:-1]).mean() > 0.99:
        raise InputError(
            f"The surrogate cannot cover this posterior: it has {len(surrogate.cosmologies)} runs of CLASS, and "
            f"{surrogate.cosmologies.failures} more failed. Narrow the bounds of the cosmological parameters."
        )
    values = posterior.evaluate(points[:-1], posterior.run.derived)
    ln_weights = np.where(inside, _total(values, posterior) - _total(chain.loglikes, posterior), np.nan)
    best = maximize(posterior, posterior.box, points, chain.best)
    return replace(_weighted(chain, points[:-1], values, ln_weights, chain.ess), best=best)


def checked_fit(
    posterior: Posterior,
    sampling: Sampling = DEFAULT_SAMPLING,
    *,
    folder: Path | None = None,
    exact: bool = False,
    parallel: Parallel = SERIAL,
    checks: int = CHECKS,
) -> Fit:
    """`fit`, on a surrogate if CLASS is in the loop. With `exact`, CLASS reweights every sample that is kept.

    CLASS runs on `parallel`, and the walkers on up to `cores` local processes.
    """
    on_surrogate, chains = bool(posterior.names) and needs_surrogate(posterior), 0
    ess = sampling.ess
    wanted = _SPARE * ess if exact and on_surrogate else ess

    def sampled() -> Fit:
        nonlocal chains
        checkpoint = folder / f"checkpoint{chains or ''}.npz" if folder else None
        chains += 1
        return fit(posterior, replace(sampling, ess=wanted), checkpoint=checkpoint, parallel=parallel)

    if not on_surrogate:
        return sampled()
    surrogate = train(posterior, parallel)
    posterior = posterior.with_solver(surrogate)
    exact_values = ExactValues(posterior, parallel, folder and folder / "exact.npz")
    count = max(checks, round(1.1 * ess)) if exact else checks
    with threadpool_limits(1), np.errstate(all="ignore"):
        chain, refinements, points = sampled(), 0, None
        while True:
            result = _covered(chain, surrogate, retrain=points is not None)
            if result.ess < max(0.5 * chain.ess, min(ess, 0.9 * chain.ess)) and chains < _MAX_CHAINS:
                surrogate.focus(for_theory(posterior, chain.points))
                chain, points = sampled(), None
                continue
            points = result.draws(count) if points is None else points
            chosen = points[np.linspace(0, len(points) - 1, checks).astype(int)]
            values = exact_values(chosen, f"Checking {checks} samples against exact CLASS")
            report = _compared(posterior, chosen, values)
            if report["passed"] or refinements == MAX_REFINEMENTS:
                break
            worst = max(report["delta_chi2_sd"], report["derived_error"])
            surrogate.sharpen(min(2 * np.sqrt(worst / MAX_SCATTER), 10))
            refinements += 1

        if exact:
            points = result.draws(count) if refinements else points
            values = exact_values(points, f"Reweighting {len(points)} samples with exact CLASS")
            report, ln_weights = (
                _compared(posterior, points, values),
                _total(values, posterior) - posterior(points),
            )
            # What evenly spaced samples keep of a chain whose correlations decay exponentially.
            thinned = len(points) * float(np.tanh(result.ess / len(points)))
            result = _weighted(result, points, values, ln_weights, thinned)
    surrogate.release()
    runs = dict(zip(("class_runs", "low_l_runs"), map(len, surrogate.parts), strict=False))
    notes: dict[str, Any] = {**report, **runs, "refinements": refinements, "reweighted": exact}
    trusted = result.ess >= 0.9 * ess and (exact or report["passed"])
    return replace(result, converged=chain.converged and trusted, notes={**chain.notes, "surrogate": notes})
