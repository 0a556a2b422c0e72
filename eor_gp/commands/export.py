"""`eor-gp export`: a finished run for other people's samplers, and for a paper."""

from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder, read_job
from eor_gp.base.parallel import Workers, open_parallel
from eor_gp.base.storage import write_text
from eor_gp.checks.base import CheckSettings
from eor_gp.checks.prior import TauPrior
from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.checks.tau_tails import TAIL_ESS, TAIL_STEPS, tau_with_tails
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.inference.fit import Fit
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reports.latex import latex_table
from eor_gp.reports.records import ExportRecord
from eor_gp.reports.references import references
from eor_gp.reports.tau_likelihood import likelihood_files, likelihood_remarks

from .arguments import checked_arguments
from .batch import read_to_evaluate


@checked_arguments
def export(
    folder: Path | str,
    output: Path | str | None = None,
    *,
    flat_prior: bool = False,
    seed: int = 0,
    max_steps: int = TAIL_STEPS,
    workers: Workers = None,
    mpi: bool = False,
) -> ExportRecord:
    """Write a run's tau as a likelihood for Cobaya and MontePython, a LaTeX table, and the references.

    The run is sampled once more, to find the far tails of tau.

    Args:
        folder: The output of `reconstruct` or `run`.
        output: Where to write. By default `folder`/export, or `folder`/export_flat with `flat_prior`.
        flat_prior: Divide out the prior that the model implies for tau.
        seed: Of the random numbers.
        max_steps: The steps after which the fit to the tails stops, and says so if it has not converged.
        workers: A number of local processes, or an executor. By default, one process a core.
        mpi: Work on the ranks of an MPI job instead.

    Returns:
        The `files`, and `remarks` on the likelihood. If there can be no likelihood, they say why.

    Raises:
        InputError: If `folder` holds no converged run, or `flat_prior` cannot be had.
    """
    folder = Path(folder)
    sampling = Sampling(seed=seed, ess=TAIL_ESS, max_steps=max_steps)
    usual = folder / ("export_flat" if flat_prior else "export")
    target = usual if output is None else Path(output)
    with open_parallel(workers, mpi=mpi) as parallel:
        fit = read_to_evaluate(folder, parallel)
        with output_folder(target, read_job(folder) | {"command": "export", "flat_prior": flat_prior}):
            files, remarks = _likelihood(fit, CheckSettings(sampling=sampling, parallel=parallel), flat_prior)
            files |= {"table.tex": latex_table(fit), "references.txt": references(fit.posterior)}
            for name, text in files.items():
                write_text(target / name, text)
    return {"files": [target / name for name in files], "remarks": remarks}


def _likelihood(fit: Fit, settings: CheckSettings, flat_prior: bool) -> tuple[dict[str, str], list[str]]:
    """The text of each of the likelihood's files, and the remarks on it."""
    try:
        tails = tau_with_tails(fit, settings)
    except InputError as error:
        if flat_prior:
            raise
        return {}, [f"No likelihood was written. {error}"]
    samples = tails.samples
    if flat_prior:
        seed = settings.sampling.seed
        samples = TauPrior.implied(uv_prior(fit, Sampling(seed=seed)), seed).flatten(samples)
    likelihood = TauLikelihood.fit(samples)
    remarks = likelihood_remarks(likelihood, fit, tails.doubts, flat_prior)
    return likelihood_files(likelihood, remarks), remarks
