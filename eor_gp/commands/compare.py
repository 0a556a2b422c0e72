"""`eor-gp compare`: models, weightings and UV sets side by side, and the error budget of tau."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.identity import digest
from eor_gp.base.parallel import (
    SERIAL,
    Workers,
    open_parallel,
)
from eor_gp.base.storage import write_json
from eor_gp.checks.error_budget import AXES, PUBLISHED, error_budget
from eor_gp.checks.tau import TauSamples
from eor_gp.datasets.names import match_name
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.figures.comparison import draw_comparison, draw_error_budget
from eor_gp.inference.reconstruction import Choices, reconstruction_run
from eor_gp.inference.sampling.settings import ESS, MAX_STEPS, Sampling
from eor_gp.reionization.models import MODELS
from eor_gp.theory.volume import WEIGHTINGS

from .batch import MAX_RUNS, check_data, finish, several
from .check import required, run_checks

ALTERNATIVES = {
    "model": ("gp", "nodes", "evolving", "evolving_gp", "tanh"),  # these enter the published error budget
    "weighting": WEIGHTINGS,
    "uv": ("uv17_a", "uv_harikane23", "uv_finkelstein24"),  # Hubble alone, and other JWST analyses
}
Names = Iterable[str | Path] | str | Path


def _variants(base: Choices, asked: Mapping[str, list[Any]]) -> list[Choices]:
    """Every combination if an option is repeated. Otherwise each option not given is varied in turn."""
    first = replace(base, **{axis: values[0] for axis, values in asked.items() if values})
    first = replace(first, weighting=first.weighting or MODELS[first.model].weighting)
    if any(len(values) > 1 for values in asked.values()):
        grid = product(*(asked[axis] or [getattr(first, axis)] for axis in AXES))
        changes = [dict(zip(AXES, values, strict=True)) for values in grid]
    else:
        changes = [{}, *({axis: value} for axis in AXES if not asked[axis] for value in ALTERNATIVES[axis])]
    variants = [replace(first, **change) for change in changes]
    bare: dict[str, Any] = {"uv": "none", "clumping": None, "m_trunc": None}
    variants = several(v if MODELS[v.model].has_galaxies else replace(v, **bare) for v in variants)
    if len(variants) > MAX_RUNS:
        raise InputError(f"These options ask for {len(variants)} runs. The limit is {MAX_RUNS}.")
    return variants


def _described(variants: list[Choices]) -> list[dict[str, Any]]:
    """The model, weighting, UV set and folder of each. Two files of one name go by their paths."""
    sets = {v.uv: load_uv(str(v.uv), v.m_trunc).name for v in variants if MODELS[v.model].has_galaxies}
    names = {uv: name if [*sets.values()].count(name) == 1 else str(uv) for uv, name in sets.items()}
    rows = []
    for v in variants:
        name = names.get(v.uv)
        plain = re.sub(r"[^a-z0-9_]", "_", (name or "").lower())[-60:]
        ending = [] if name is None else [plain if plain == name else f"{plain}_{digest(name)[:6]}"]
        folder = "-".join([v.model, str(v.weighting), *ending])
        rows.append({"model": v.model, "weighting": v.weighting, "uv": name, "folder": folder})
    return rows


def _assess(choices: Choices, folder: Path, sampling: Sampling) -> dict[str, Any]:
    result = finish(reconstruction_run(choices, sampling, folder), folder, sampling)
    checks = required(run_checks(folder, ("predictive", "evidence"), SERIAL, sampling.seed))
    predictive, evidence, summary = checks["predictive"], checks["evidence"], result.summary()
    return {
        "tau": TauSamples.of(result).statistics,
        "z_end": summary["parameters"]["z_end"],
        "chi2": summary["chi2"],
        "points": {name: each["points"] for name, each in predictive["sets"].items()},
        "p": {"all": predictive["p"]} | {name: each["p"] for name, each in predictive["sets"].items()},
        "acceptable": predictive["acceptable"],
        "evidence": evidence["given_uv"] | {"consistent": evidence["consistent"]},
    }


def compare(
    output: Path | str,
    *,
    model: Names = (),
    weighting: Names = (),
    uv: Names = (),
    seed: int = 0,
    ess: float = ESS,
    max_steps: int = MAX_STEPS,
    workers: Workers = None,
    mpi: bool = False,
    **choices: Any,
) -> dict[str, Any]:
    """Fit each variant in a folder inside `output`, and return what compare.json holds. Calling again resumes.

    The first value of each option is the baseline. `choices` are the other fields of `Choices`, and
    hold for every run. There is no CMB tau unless one is given.
    """
    folder, base = Path(output), replace(Choices(tau=None), **choices)
    asked = {
        "model": several(match_name(name, MODELS, "model") for name in several(model)),
        "weighting": several(match_name(name, WEIGHTINGS, "weighting") for name in several(weighting)),
        "uv": several(map(str, several(uv))),
    }
    check_data(base)
    rows = _described(variants := _variants(base, asked))
    sampling = Sampling(seed=seed, ess=ess, max_steps=max_steps)
    shared = {name: str(value) for name, value in vars(base).items() if name not in AXES}
    with (
        open_parallel(workers, mpi=mpi) as parallel,
        output_folder(folder, {"command": "compare", "seed": seed, **shared}),
    ):
        jobs = [
            (variant, folder / row["folder"], sampling) for variant, row in zip(variants, rows, strict=True)
        ]
        for row, found in zip(
            rows, parallel.map(_assess, jobs, label=f"Fitting {len(jobs)} runs"), strict=True
        ):
            row |= found
        left_out = run_checks(jobs[0][1], ["influence"], parallel, seed)["influence"].get("measurements", [])
        cmb = None if str(base.tau).lower() == "none" else str(base.tau)
        result = {"runs": rows, "budget": error_budget(rows, left_out), "published": PUBLISHED, "cmb": cmb}
        draw_comparison(result, folder / "comparison")
        draw_error_budget(result, folder / "error_budget")
        write_json(folder / "compare.json", formats.COMPARISON, result)
    return result
