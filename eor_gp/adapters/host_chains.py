"""Chains that MontePython or Cobaya wrote, and their likelihoods again with exact CLASS."""

import io
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.datasets.text import read_text
from eor_gp.inference.param_file.reader import read_param
from eor_gp.theory.choice import SURROGATE

# From a row of a chain's varied parameters to ln L, and to every parameter in physical units.
Evaluator = Callable[[Array], tuple[float, dict[str, float]]]


@dataclass(frozen=True, eq=False)
class HostChain:
    weights: Array
    loglikes: Array
    points: Array  # the varied parameters, as the host wrote them
    bounds: dict[str, tuple[float, float]]


def _rows(files: list[Path], columns: int, burn_in: float) -> Array:
    """Each file less its burn-in, and less a last line that is still being written."""
    kept = []
    for file in files:
        with warnings.catch_warnings(action="ignore"):  # an empty chain
            try:
                with file.open(encoding="utf-8") as lines:
                    whole = (line for line in lines if line.endswith("\n"))
                    rows = np.loadtxt(whole, usecols=range(columns), ndmin=2)
            except ValueError as error:
                raise InputError(f"{file} is not a chain of this run: {error}") from error
        kept.append(rows[np.cumsum(rows[:, 0]) > burn_in * rows[:, 0].sum()])
    return np.vstack([np.empty((0, columns)), *kept])


def _cobaya_input(root: Path) -> dict[str, Any]:
    from cobaya.yaml import yaml_load_file

    return yaml_load_file(f"{root}.updated.yaml")


def read_host_chain(source: Path, burn_in: float) -> HostChain:
    """`source` is MontePython's output folder, or the root of Cobaya's files."""
    if (source / "log.param").is_file():
        varied = read_param(source / "log.param").varied
        rows = _rows(sorted(source.glob("*__*.txt")), 2 + len(varied), burn_in)
        return HostChain(rows[:, 0], -rows[:, 1], rows[:, 2:], {name: p.bounds for name, p in varied.items()})
    if not Path(f"{source}.updated.yaml").is_file():
        raise InputError(
            f"{source} is neither a folder with MontePython's log.param nor the root of Cobaya's .updated.yaml."
        )
    from cobaya import load_samples

    info, samples = _cobaya_input(source), load_samples(str(source), skip=burn_in, combined=True)
    if samples.temperature != 1:
        raise InputError(f"{source} was sampled at a temperature of {samples.temperature:g}, not 1.")
    priors = {name: info["params"][name]["prior"] for name in samples.sampled_params}
    priors = {
        name: dict(zip(("min", "max"), p, strict=True)) if isinstance(p, list) else p
        for name, p in priors.items()
    }
    bounds = {name: (p.get("min", -np.inf), p.get("max", np.inf)) for name, p in priors.items()}
    weights, chi2 = (samples.data[column].to_numpy(float) for column in ("weight", "chi2"))
    return HostChain(weights, -chi2 / 2, samples.data[[*priors]].to_numpy(float), bounds)


def _montepython(folder: Path) -> Evaluator:
    root = read_text(folder / "log.param").rpartition("data.path['root']")[2].split("'")[1]
    sys.path.insert(0, str(Path(root, "montepython")))
    from initialise import initialise

    # In a scratch folder, since MontePython opens a new chain wherever it starts.
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        shutil.copy(folder / "log.param", scratch)
        if SURROGATE in read_param(folder / "log.param").settings:
            with Path(scratch, "log.param").open("a") as log:
                log.write(f"\ndata.cosmo_arguments[{SURROGATE!r}] = 'no'\n")
        arguments, sys.argv[1:] = sys.argv[1:], ["run", "-o", scratch, "-N", "1", "--silent"]
        try:
            cosmo, data, _, _ = initialise()
        finally:
            sys.argv[1:] = arguments
    from sampler import compute_lkl

    varied, derived = data.get_mcmc_parameters(["varying"]), data.get_mcmc_parameters(["derived"])

    def evaluate(point: Array) -> tuple[float, dict[str, float]]:
        for name, value in zip(varied, point.tolist(), strict=True):
            data.mcmc_parameters[name]["current"] = value
        data.update_cosmo_arguments()
        data.need_cosmo_update = True
        for likelihood in data.lkl.values():
            likelihood.need_update = True
        loglike = compute_lkl(cosmo, data)
        entries = {name: data.mcmc_parameters[name] for name in (*varied, *derived)}
        values = {name: entry.get("current", np.nan) * entry["scale"] for name, entry in entries.items()}
        return float(loglike) if loglike > data.boundary_loglike else np.nan, values

    return evaluate


def _cobaya(root: Path) -> Evaluator:
    from cobaya.model import get_model

    info = _cobaya_input(root)
    for options in info["theory"].values():
        if SURROGATE in (options.get("extra_args") or {}):
            options["extra_args"][SURROGATE] = "no"
    model = get_model(
        {key: value for key, value in info.items() if key not in ("sampler", "output")}, debug=40
    )
    names = [*model.parameterization.sampled_params(), *model.parameterization.derived_params()]

    def evaluate(point: Array) -> tuple[float, dict[str, float]]:
        found = model.logposterior(point)
        values = dict.fromkeys(names, np.nan) | dict(zip(names, [*point, *found.derived], strict=False))
        return float(found.loglike) if np.isfinite(found.logpost) else np.nan, values

    return evaluate


@cache
def _evaluator(source: Path) -> Evaluator:
    return _montepython(source) if (source / "log.param").is_file() else _cobaya(source)


def exact_sample(source: Path, point: Array) -> tuple[float, dict[str, float]]:
    """ln L, or NaN where CLASS fails, and the parameters in physical units. It loads the host into this process."""
    return _evaluator(source)(point)
