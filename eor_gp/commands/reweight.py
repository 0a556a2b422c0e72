"""`eor-gp reweight`: hold a chain of MontePython or Cobaya, made on the surrogate, to exact CLASS."""

from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.adapters.host_chains import exact_sample, read_host_chain
from eor_gp.base import formats
from eor_gp.base.arrays import Array, evenly_spaced
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.identity import digest
from eor_gp.base.parallel import (
    Workers,
    open_parallel,
)
from eor_gp.base.storage import Arrays, write_json
from eor_gp.inference.fit import statistics
from eor_gp.inference.folder.writing import write_samples
from eor_gp.inference.surrogate.accuracy import accuracy_of

SAMPLES = 64


def _exact(source: Path, point: Array) -> Arrays:
    loglike, values = exact_sample(source, point)
    return {"loglike": loglike, "names": [*values], "values": [*values.values()]}


def reweight(
    chains: Path | str,
    output: Path | str,
    *,
    samples: int = SAMPLES,
    burn_in: float = 0.3,
    workers: Workers = None,
    mpi: bool = False,
) -> dict[str, Any]:
    """Give exact CLASS `samples` evenly spaced steps, and write them in `output` with their importance weights.

    `chains` is MontePython's output folder or Cobaya's output root, and is only read. Calling again resumes.
    """
    source, folder = Path(chains).resolve(), Path(output)
    if not (0 <= burn_in < 1 and samples >= 2):
        raise InputError(
            f"It takes 2 samples or more and a burn-in from 0 to below 1, not {samples} and {burn_in}."
        )
    chain = read_host_chain(source, burn_in)
    if len(chain.weights) < samples:
        raise InputError(
            f"{source} has {len(chain.weights)} points after burn-in, and {samples} are asked for."
        )
    rows = evenly_spaced(chain.weights, samples)
    job = {"command": "reweight", "chains": source, "samples": samples, "burn_in": burn_in}
    with open_parallel(workers, mpi=mpi) as parallel, output_folder(folder, job) as parts:
        # Named by their points, since the chain may have grown since an earlier attempt.
        files = [parts / f"{digest(point)}.npz" for point in chain.points[rows]]
        jobs = {file: (source, point) for file, point in zip(files, chain.points[rows], strict=True)}
        results = parallel.resumable_map(_exact, jobs, label="Running exact CLASS")
        found = [results[file] for file in files]
        exact, table = (np.array([each[key] for each in found]) for key in ("loglike", "values"))
        ln_weights = exact - chain.loglikes[rows]
        report, kept = accuracy_of(ln_weights).summary(), np.isfinite(ln_weights)
        weights = np.exp(ln_weights[kept] - ln_weights[kept].max())
        values = dict(zip(found[0]["names"].tolist(), table[kept].T, strict=True))
        write_samples(folder / "chain", values, weights, exact[kept], chain.bounds, chain.bounds)
        summary = {
            "surrogate": report,
            "parameters": {name: statistics(column, weights) for name, column in values.items()},
            "chains": str(source),
        }
        write_json(folder / "summary.json", formats.REWEIGHTED_SUMMARY, summary)
    return summary
