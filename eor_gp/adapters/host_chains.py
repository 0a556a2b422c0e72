"""Chains that MontePython or Cobaya wrote, and their likelihoods again with exact CLASS."""

import io
import logging
import math
import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.parameters import Interval
from eor_gp.datasets.text import read_text
from eor_gp.inference.labels import label
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.posterior import Posterior
from eor_gp.theory.choice import SURROGATE

LOG = "log.param"


@dataclass(frozen=True, eq=False)
class HostChain:
    """All the chains of a run, one after another, without their burn-in.

    Attributes:
        weights: The number of steps spent at each point: (points,).
        loglikes: ln L as the host had it: (points,).
        points: The varied parameters as the host wrote them, which for MontePython is in units of
            their scales: (points, varied).
        bounds: The edges of each varied parameter's prior, in physical units.
    """

    weights: Array
    loglikes: Array
    points: Array
    bounds: Mapping[str, Interval]


@dataclass(frozen=True)
class ExactSample:
    """One point of a chain, evaluated with exact CLASS.

    Attributes:
        loglike: ln L of the whole run, or NaN where CLASS fails.
        values: The varied and derived parameters in physical units, and then `chi2_` and the name of
            each of eor-gp's likelihoods of data.
        labels: The LaTeX of each of `values`.
    """

    loglike: float
    values: Mapping[str, float]
    labels: Mapping[str, str]


# From a row of `HostChain.points` to its exact values.
Evaluator = Callable[[Array], ExactSample]


def read_host_chain(source: Path, burn_in: float) -> HostChain:
    """Read a run's chains, which may still be growing.

    Args:
        source: MontePython's output folder, or the root of Cobaya's files.
        burn_in: The share of each chain to drop.

    Raises:
        InputError: If `source` is neither, or a chain cannot be read.
    """
    if (source / LOG).is_file():
        return _read_montepython(source, burn_in)
    if _cobaya_input_file(source).is_file():
        return _read_cobaya(source, burn_in)
    raise InputError(
        f"{source} is neither a folder with MontePython's log.param nor the root of Cobaya's .updated.yaml."
    )


def exact_sample(source: Path, point: Array) -> ExactSample:
    """Evaluate a row of the `points` of `read_host_chain(source)`. It loads the host into this process."""
    return _evaluator(source)(point)


@cache
def _evaluator(source: Path) -> Evaluator:
    return _montepython_evaluator(source) if (source / LOG).is_file() else _cobaya_evaluator(source)


def _sample(
    loglike: float,
    parameters: Mapping[str, float],
    loglikes: Mapping[str, float],
    posterior: Posterior | None,
) -> ExactSample:
    """Add the chi-squares and labels that eor-gp's parts declare. `loglikes` is by eor-gp's names."""
    values = dict(parameters)
    if posterior is None:
        return ExactSample(loglike, values, {name: label(name) for name in values})
    for name, likelihood in posterior.data_likelihoods.items():
        values[f"chi2_{name}"] = float(likelihood.chi2_from(np.asarray(loglikes[name])))
    return ExactSample(loglike, values, {name: posterior.label(name) for name in values})


# MontePython


def _read_montepython(folder: Path, burn_in: float) -> HostChain:
    varied = read_param(folder / LOG).varied
    columns = 2 + len(varied)  # the weight, -ln L, and the parameters
    chains = [_read_rows(file, columns) for file in sorted(folder.glob("*__*.txt"))]
    kept = [rows[np.cumsum(rows[:, 0]) > burn_in * rows[:, 0].sum()] for rows in chains]
    rows = np.vstack([np.empty((0, columns)), *kept])
    bounds = {name: parameter.bounds for name, parameter in varied.items()}
    return HostChain(weights=rows[:, 0], loglikes=-rows[:, 1], points=rows[:, 2:], bounds=bounds)


def _read_rows(file: Path, columns: int) -> Array:
    """The first `columns` of a chain, which may be empty, without a last line that is still being written."""
    with warnings.catch_warnings(action="ignore"), file.open(encoding="utf-8") as lines:
        whole_lines = (line for line in lines if line.endswith("\n"))
        try:
            return np.loadtxt(whole_lines, usecols=range(columns), ndmin=2)
        except ValueError as error:
            raise InputError(f"{file} is not a chain of this run: {error}") from error


def _start_montepython(folder: Path) -> tuple[Any, Any]:
    """MontePython's CLASS and `Data` for the run in `folder`, with no surrogate."""
    from .montepython.folder import copy_without_surrogate  # which imports CLASS

    root = read_text(folder / LOG).rpartition("data.path['root']")[2].split("'")[1]
    sys.path.insert(0, str(Path(root, "montepython")))
    # In a scratch folder, since MontePython opens a new chain wherever it starts.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        copy_without_surrogate(folder, Path(scratch))
        with patch.object(sys, "argv", [sys.argv[0], "run", "-o", scratch, "-N", "1", "--silent"]):
            try:
                cosmo, data, _, _ = import_module("initialise").initialise()
            except SystemExit as refusal:
                message = str(refusal).removeprefix("error: ").replace(scratch, str(folder))
                raise InputError(message) from None
    return cosmo, data


def _montepython_evaluator(folder: Path) -> Evaluator:
    cosmo, data = _start_montepython(folder)
    posterior = cosmo.active.posterior
    sampler = import_module("sampler")
    varied = data.get_mcmc_parameters(["varying"])
    derived = data.get_mcmc_parameters(["derived"]) + data.get_mcmc_parameters(["derived_lkl"])
    entries = {name: data.mcmc_parameters[name] for name in varied + derived}

    def evaluate(point: Array) -> ExactSample:
        for name, value in zip(varied, point.tolist(), strict=True):
            entries[name]["current"] = value
        data.update_cosmo_arguments()
        data.need_cosmo_update = True
        for likelihood in data.lkl.values():
            likelihood.need_update = True
            likelihood.backup_value = math.nan  # where MontePython leaves its ln L
        total = sampler.compute_lkl(cosmo, data)
        loglike = float(total) if total > data.boundary_loglike else math.nan
        parameters = {name: entry["current"] * entry["scale"] for name, entry in entries.items()}
        loglikes = {name: likelihood.backup_value for name, likelihood in data.lkl.items()}
        return _sample(loglike, parameters, loglikes, posterior)

    return evaluate


# Cobaya, which is imported only if a chain is its own


def _cobaya_input_file(root: Path) -> Path:
    return Path(f"{root}.updated.yaml")


def _cobaya_input(root: Path) -> dict[str, Any]:
    from cobaya.yaml import yaml_load_file

    return yaml_load_file(str(_cobaya_input_file(root)))


def _read_cobaya(root: Path, burn_in: float) -> HostChain:
    from cobaya import load_samples

    samples = load_samples(str(root), skip=burn_in, combined=True)
    if samples.temperature != 1:
        raise InputError(f"{root} was sampled at a temperature of {samples.temperature:g}, not 1.")
    described = _cobaya_input(root)["params"]
    varied = list(samples.sampled_params)
    return HostChain(
        weights=samples.data["weight"].to_numpy(float),
        loglikes=-samples.data["chi2"].to_numpy(float) / 2,
        points=samples.data[varied].to_numpy(float),
        bounds={name: _prior_bounds(described[name]["prior"]) for name in varied},
    )


def _prior_bounds(prior: list[float] | Mapping[str, Any]) -> Interval:
    """Cobaya writes a flat prior as [min, max], or with those keys."""
    if isinstance(prior, list):
        return prior[0], prior[1]
    return prior.get("min", -math.inf), prior.get("max", math.inf)


def _cobaya_evaluator(root: Path) -> Evaluator:
    from cobaya.model import get_model

    info = {key: value for key, value in _cobaya_input(root).items() if key not in ("sampler", "output")}
    for options in info["theory"].values():
        if SURROGATE in (options.get("extra_args") or {}):
            options["extra_args"][SURROGATE] = "no"
    model = get_model(info, debug=logging.ERROR)
    posterior = next(filter(None, (getattr(each, "posterior", None) for each in model.theory.values())), None)
    varied = list(model.parameterization.sampled_params())
    derived = list(model.parameterization.derived_params())
    likelihoods = [getattr(each, "pack_name", name) for name, each in model.likelihood.items()]

    def evaluate(point: Array) -> ExactSample:
        found = model.logposterior(point)
        parameters = dict(zip(varied, point.tolist(), strict=True))
        if not np.isfinite(found.logpost):
            parameters |= dict.fromkeys(derived, math.nan)
            return _sample(math.nan, parameters, dict.fromkeys(likelihoods, math.nan), posterior)
        parameters |= dict(zip(derived, found.derived, strict=True))
        loglikes = dict(zip(likelihoods, found.loglikes, strict=True))
        return _sample(float(found.loglike), parameters, loglikes, posterior)

    return evaluate
