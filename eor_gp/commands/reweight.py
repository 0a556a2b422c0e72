"""`eor-gp reweight`: hold a chain of MontePython or Cobaya, made on the surrogate, to exact CLASS."""

from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from eor_gp.adapters.host_chains import exact_sample, read_host_chain
from eor_gp.base import formats
from eor_gp.base.arrays import Array, evenly_spaced
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder
from eor_gp.base.identity import digest
from eor_gp.base.parallel import Parallel, Workers, open_parallel
from eor_gp.base.storage import Arrays, write_json
from eor_gp.inference.fit import statistics
from eor_gp.inference.folder.writing import write_samples
from eor_gp.inference.surrogate.accuracy import accuracy_of

from .arguments import checked_arguments

SAMPLES = 64  # enough to measure the scatter of chi-square to a tenth
_CHI2 = "chi2_"


class ReweightSummary(TypedDict):
    """What `reweight` returns, and writes as summary.json.

    Attributes:
        surrogate: How the chain's ln L compares with exact CLASS's: the `delta_chi2_mean` and
            `delta_chi2_sd` of exact minus surrogate chi-square, whether that `passed`, the `efficiency`
            of the weights, the samples `checked`, and the `class_failures` among them.
        parameters: For each varied or derived parameter, in physical units, the reweighted `mean`,
            `sd`, `median` and intervals, as in the summary of `run`.
        chi2_mean: The reweighted mean chi-square of each of eor-gp's likelihoods of data.
        chains: The path of the chains.
    """

    surrogate: dict[str, Any]
    parameters: dict[str, dict[str, float]]
    chi2_mean: dict[str, float]
    chains: str


@checked_arguments
def reweight(
    chains: Path | str,
    output: Path | str,
    *,
    samples: int = SAMPLES,
    burn_in: float = 0.3,
    workers: Workers = None,
    mpi: bool = False,
) -> ReweightSummary:
    """Give exact CLASS evenly spaced steps of a chain, and write them with their importance weights.

    Calling again resumes.

    Args:
        chains: MontePython's output folder, or Cobaya's output root. It is only read.
        output: The folder for summary.json and the GetDist chain.
        samples: How many steps to keep.
        burn_in: The share of each chain to drop.
        workers: A number of local processes, or an executor. By default one process a core.
        mpi: Whether to work on the ranks of an MPI job instead.

    Raises:
        InputError: If an argument is wrong, the chains are too short, or `output` holds something else.
    """
    source = Path(chains).resolve()
    folder = Path(output)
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
        found = _exact_samples(source, chain.points[rows], parts, parallel)
        loglikes = np.array([each["loglike"] for each in found])
        ln_weights = loglikes - chain.loglikes[rows]
        accuracy = accuracy_of(ln_weights)

        kept = np.isfinite(ln_weights)
        weights = np.exp(ln_weights[kept] - ln_weights[kept].max())
        names = found[0]["names"].tolist()
        labels = dict(zip(names, found[0]["labels"].tolist(), strict=True))
        table = np.array([each["values"] for each in found])[kept]
        columns = dict(zip(names, table.T, strict=True))
        write_samples(
            folder / "chain",
            columns,
            weights,
            loglikes[kept],
            varied=chain.bounds.keys(),
            bounds=chain.bounds,
            label=labels.__getitem__,
        )

        described = {name: statistics(column, weights) for name, column in columns.items()}
        chi2_names = [name for name in names if name.startswith(f"{_CHI2}eor_")]
        summary = ReweightSummary(
            surrogate=accuracy.summary(),
            parameters={name: each for name, each in described.items() if name not in chi2_names},
            chi2_mean={name.removeprefix(_CHI2): described[name]["mean"] for name in chi2_names},
            chains=str(source),
        )
        write_json(folder / "summary.json", formats.REWEIGHTED_SUMMARY, summary)
    return summary


def _exact_samples(source: Path, points: Array, parts: Path, parallel: Parallel) -> list[Arrays]:
    """Evaluate each point, unless an earlier attempt left it in `parts`."""
    # Named by their points, since the chain may have grown since that attempt.
    files = [parts / f"sample-{digest(point)}.npz" for point in points]
    jobs = {file: (source, point) for file, point in zip(files, points, strict=True)}
    results = parallel.resumable_map(_as_arrays, jobs, label="Running exact CLASS")
    return [results[file] for file in files]


def _as_arrays(source: Path, point: Array) -> Arrays:
    sample = exact_sample(source, point)
    return {
        "loglike": sample.loglike,
        "names": list(sample.values),
        "values": list(sample.values.values()),
        "labels": list(sample.labels.values()),
    }
