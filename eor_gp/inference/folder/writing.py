"""The files that hold a fit: its summary, GetDist chains, median history, and inputs for MontePython."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.storage import atomic, write_columns, write_json, write_named_rows, write_text
from eor_gp.inference.fit import Fit
from eor_gp.inference.labels import chain_name, label
from eor_gp.inference.param_file.reader import format_param
from eor_gp.inference.run import Run
from eor_gp.reionization.history import History

from .history_table import write_history_table

HISTORY_DRAWS = 4000


def ranges(fit: Fit) -> dict[str, tuple[float | None, float | None]]:
    """The hard edges of each parameter, which a density estimate must not smooth across."""
    edges = {name: each.bounds for name, each in fit.posterior.declared_derived.items()}
    edges |= {name: each.bounds for name, each in fit.posterior.run.varied.items()}
    bounds = {name: edges.get(name, (-np.inf, np.inf)) for name in fit.samples}
    return {
        name: (low if low > -np.inf else None, high if high < np.inf else None)
        for name, (low, high) in bounds.items()
    }


def write_samples(
    root: Path,
    columns: Mapping[str, Array],
    weights: Array,
    ln_posterior: Array,
    varied: Collection[str],
    bounds: Mapping[str, tuple[float | None, float | None]],
    label: Callable[[str], str] = label,
) -> None:
    """GetDist's plain format: `root`.txt, .paramnames and .ranges."""
    names = [f"{chain_name(name)}{'*' * (name not in varied)}\t{label(name)}\n" for name in columns]
    write_text(root.with_suffix(".paramnames"), "".join(names))
    edges = "".join(f"{chain_name(name)} {low} {high}\n" for name, (low, high) in bounds.items())
    write_text(root.with_suffix(".ranges"), re.sub(r" (None|-?inf)\b", " N", edges))
    with atomic(root.with_suffix(".txt")) as scratch:
        np.savetxt(scratch, np.column_stack([weights, -ln_posterior, *columns.values()]), fmt="%.8g")


def write_chain(fit: Fit, root: Path) -> None:
    chi2 = {
        f"chi2_{name}": fit.posterior.likelihoods[name].chi2_from(values)
        for name, values in fit.loglikes.items()
    }
    ln_posterior = np.sum([*fit.loglikes.values()], axis=0)
    write_samples(
        root,
        {**fit.samples, **chi2},
        fit.weights,
        ln_posterior,
        fit.posterior.names,
        ranges(fit),
        fit.posterior.label,
    )


def posterior_history(fit: Fit, draws: int = HISTORY_DRAWS) -> History | None:
    """Histories drawn from the posterior, or None if no likelihood of the run looks at one."""
    posterior = fit.posterior
    if posterior.theory.model is None or not posterior.needs.depends_on_history:
        return None
    return posterior.predict(fit.draws(draws))[0].history


def write_median_history(history: History, path: Path) -> None:
    z = np.linspace(0, history.z_top, round(history.z_top / 0.025) + 1)
    write_columns(path, {"z": z, "x_e": np.median(history.xe(z), axis=0)})


def _moved(values: Mapping[str, float], run: Run) -> dict[str, float]:
    """Those of a mock's parameter values that are not the run's central ones."""
    central = run.starts("cosmo") | run.starts("nuisance")
    return {name: value for name, value in values.items() if value != central.get(name)}


def _jump(fit: Fit, covariance: Array) -> float:
    """The share of MontePython's usual step at which a fifth are accepted. A Gaussian posterior takes it whole."""
    points, size = fit.draws(1000), len(covariance)
    steps = (
        np.random.default_rng(0).normal(size=points.shape)
        @ np.linalg.cholesky(covariance).T
        * 2.4
        / size**0.5
    )
    here = fit.posterior(points)
    for share in (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12):
        if np.exp(np.minimum(fit.posterior(points + share * steps) - here, 0)).mean() > 0.17:
            break
    return share


def write_montepython_inputs(fit: Fit, stem: Path, heading: str) -> None:
    """`stem`.param, centred on the posterior, with its .covmat and .bestfit."""
    posterior, points = fit.posterior, fit.points
    covariance = np.atleast_2d(np.cov(points.T, aweights=fit.weights))
    run, centres = posterior.run, np.average(points, axis=0, weights=fit.weights)
    for name, centre, step in zip(posterior.names, centres, np.sqrt(np.diag(covariance)), strict=True):
        start = round(float(centre), 2 - int(np.floor(np.log10(step))))
        run = run.with_parameter(name, default=start, step=float(f"{step:.2g}"))
    mocks = {
        name: {**run.likelihoods[name], "fiducial": _moved(values, run)}
        for name, values in posterior.mocks.items()
    }
    run = replace(run, likelihoods={**run.likelihoods, **mocks})
    write_named_rows(stem.with_suffix(".covmat"), posterior.names, covariance)
    write_named_rows(stem.with_suffix(".bestfit"), posterior.names, fit.best)
    write_text(
        stem.with_suffix(".param"),
        format_param(run, heading, stem.with_suffix(".covmat").name, _jump(fit, covariance)),
    )


def write_run(fit: Fit, folder: Path) -> None:
    """The run, its chain, and xe.txt where there is a history."""
    write_text(folder / "run.param", format_param(fit.posterior.run, "The run that this folder holds."))
    write_chain(fit, folder / "chain")
    if history := posterior_history(fit):
        write_median_history(history, folder / "xe.txt")
        write_history_table(fit, folder / "history.csv")


def write_fit(fit: Fit, folder: Path) -> dict[str, Any]:
    """`write_run`, and last the summary, which is returned."""
    write_run(fit, folder)
    summary = dict(fit.summary())
    write_json(folder / "summary.json", formats.FIT_SUMMARY, summary)
    return summary
