"""`eor-gp export`: a finished run for other people's samplers, and for a paper."""

from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder, read_job
from eor_gp.base.storage import write_text
from eor_gp.checks.prior import TauPrior
from eor_gp.checks.tau import TauSamples
from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.inference.folder.reading import read_fit
from eor_gp.reports.latex import latex_table
from eor_gp.reports.records import ExportRecord
from eor_gp.reports.references import references
from eor_gp.reports.tau_likelihood import likelihood_files, likelihood_remarks

from .arguments import checked_arguments


@checked_arguments
def export(folder: Path | str, output: Path | str | None = None, *, flat_prior: bool = False) -> ExportRecord:
    """Write a run's tau as a likelihood for Cobaya and MontePython, a LaTeX table, and the references.

    Args:
        folder: The output of `reconstruct` or `run`.
        output: Where to write. By default `folder`/export, or `folder`/export_flat with `flat_prior`.
        flat_prior: Divide out the prior that the model implies for tau.

    Returns:
        The `files`, and `remarks` on the likelihood. A run that has no posterior of tau gets no likelihood.

    Raises:
        InputError: If `folder` holds no converged run, or `flat_prior` cannot be had.
    """
    folder = Path(folder)
    fit = read_fit(folder)
    try:
        samples = TauSamples.of(fit)
        if flat_prior:
            samples = TauPrior.implied(uv_prior(fit)).flatten(samples)
        likelihood = TauLikelihood.fit(samples)
    except InputError as error:
        if flat_prior:
            raise
        remarks = [f"No likelihood was written. {error}"]
        files = {}
    else:
        remarks = likelihood_remarks(likelihood, fit.posterior, flat_prior)
        files = likelihood_files(likelihood, remarks)
    files |= {"table.tex": latex_table(fit), "references.txt": references(fit.posterior)}

    usual = folder / ("export_flat" if flat_prior else "export")
    target = usual if output is None else Path(output)
    with output_folder(target, read_job(folder) | {"command": "export", "flat_prior": flat_prior}):
        for name, text in files.items():
            write_text(target / name, text)
    return {"files": [target / name for name in files], "remarks": remarks}
