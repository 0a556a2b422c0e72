"""`eor-gp check`: what a referee asks of a finished run."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError, suggest
from eor_gp.base.folders import output_folder
from eor_gp.base.identity import digest
from eor_gp.base.parallel import (
    Parallel,
    Workers,
    open_parallel,
)
from eor_gp.base.progress import progress, quietly
from eor_gp.base.storage import read_json, stamped, to_json, write_json
from eor_gp.checks import entries
from eor_gp.checks.entries import Entry
from eor_gp.datasets.tau import load_tau, tau_keys
from eor_gp.figures.checks import FIGURES
from eor_gp.inference.folder.reading import read_fit

from .batch import several

CHECKS = ("predictive", "influence", "prior", "profile", "tension", "evidence")
_IN_WORKERS = {
    "evidence": entries.evidence_entry,
    "profile": entries.profile_entry,
    "prior": entries.prior_entry,
}


def _attempt(make: Callable[..., Entry], *arguments: Any) -> Entry:
    """The entry as checks.json holds it, or why this run cannot have it."""
    try:
        return json.loads(to_json(make(*arguments)))
    except InputError as error:
        return {"skipped": True, "remarks": [str(error)]}


def _from_folder(name: str, folder: Path, seed: int) -> Entry:
    return _attempt(_IN_WORKERS[name], read_fit(folder), seed)


def _stored(output: Path, chain: str) -> dict[str, Entry]:
    """The checks already made of this chain. The figures of any other chain's are removed."""
    record = read_json(output / "checks.json", formats.CHECKS) if (output / "checks.json").exists() else {}
    if record.get("chain") == chain:
        return record["checks"]
    for name in FIGURES:
        for suffix in (".pdf", ".png"):
            (output / name).with_suffix(suffix).unlink(missing_ok=True)
    return {}


def run_checks(
    folder: Path, names: Sequence[str], parallel: Parallel, seed: int = 0, cmb: Sequence[str | Path] = ()
) -> dict[str, Entry]:
    """Each check is stored as it ends, and is not repeated for the same chain and settings."""
    depths, result, output = [*map(load_tau, cmb or tau_keys())], read_fit(folder), folder / "checks"
    chain = digest(
        stamped(formats.CHECKS, {"chain": hashlib.sha256((folder / "chain.txt").read_bytes()).hexdigest()})
    )
    keys = {name: digest([seed, [*map(vars, depths)] if name == "tension" else None]) for name in names}
    here: dict[str, Callable[[], Entry]] = {
        "predictive": lambda: entries.predictive_entry(result),
        "influence": lambda: entries.influence_entry(result, parallel, seed),
        "tension": lambda: entries.tension_entry(result, parallel, seed, depths),
    }
    here |= {name: partial(make, result, seed) for name, make in _IN_WORKERS.items()}
    with output_folder(output, {"command": "check"}):
        done = _stored(output, chain)
        wanted = [name for name in names if done.get(name, {}).get("key") != keys[name]]
        with progress("Checking", len(wanted) or 1) as report:
            tasks = {
                name: parallel.executor.submit(quietly, _from_folder, name, folder, seed)
                for name in _IN_WORKERS
                if name in wanted and parallel.executor
            }
            for count, name in enumerate(wanted):
                report(count, name)
                done[name] = tasks[name].result() if name in tasks else quietly(_attempt, here[name])
                if "skipped" not in done[name]:
                    done[name]["key"] = keys[name]
                write_json(output / "checks.json", formats.CHECKS, {"chain": chain, "checks": done})
            for name in names:
                if name in FIGURES and "skipped" not in done[name]:
                    FIGURES[name](done[name], output / name)
    return {name: done[name] for name in names}


def required(found: dict[str, Entry]) -> dict[str, Entry]:
    """The same checks, unless one of them could not be made."""
    for name, entry in found.items():
        if "skipped" in entry:
            raise InputError(f"{name}: {entry['remarks'][0]}")
    return found


def check(
    folder: Path | str,
    *,
    only: Iterable[str] | str = (),
    tau: Iterable[str | Path] | str | Path = (),
    seed: int = 0,
    workers: Workers = None,
    mpi: bool = False,
) -> dict[str, Entry]:
    """Check the run in `folder`, write figures and checks.json in `folder`/checks, and return the checks.

    `only` names some of CHECKS. `tau` replaces the shipped CMB values in the test of tension.
    """
    asked = [name.strip().lower() for names in several(only) for name in names.split(",")]
    for name in set(asked) - set(CHECKS):
        raise InputError(f"Unknown check {name!r}. {suggest(name, CHECKS)}")
    names = [name for name in CHECKS if name in asked or not asked]
    with open_parallel(workers, mpi=mpi) as parallel:
        found = run_checks(Path(folder), names, parallel, seed, several(tau))
    return required(found) if asked else found
