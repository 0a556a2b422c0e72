"""`eor-gp export`: a finished run for other people's samplers, and for a paper."""

from importlib.metadata import version
from pathlib import Path
from textwrap import wrap
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.folders import output_folder, read_job
from eor_gp.base.rounding import interval
from eor_gp.base.storage import read_json, write_text
from eor_gp.checks.tau import TauPrior, TauSamples, cmb_sources
from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.inference.fit import Fit, quantiles
from eor_gp.inference.folder.reading import read_fit
from eor_gp.reports.latex import latex_table

NAME = "reionization_tau"
_TAU_NAMES = {"class": "tau_reio", "camb": "tau"}
# Cobaya gives CLASS only the parameters that nothing else takes. So tau is asked for, and is no argument.
_COBAYA = (
    "likelihood:\n  {name}: {{requires: {tau}, input_params: [], "
    "external: \"lambda _self: (lambda tau: {expression})(_self.provider.get_param('{tau}'))\"}}\n"
)
_MONTEPYTHON = """import numpy as np
from montepython.likelihood_class import Likelihood


class {name}(Likelihood):
    def loglkl(self, cosmo, data):
        tau = cosmo.tau_reio()
        return {expression}
"""
_CODES = (
    "The method: Mukherjee, Dey & Pal 2024, arXiv:2407.19481",
    "CLASS: Blas, Lesgourgues & Tram 2011, arXiv:1104.2933",
    "emcee: Foreman-Mackey et al. 2013, arXiv:1202.3665",
    "GetDist: Lewis 2019, arXiv:1910.13970",
)
_SIMULATIONS = "The simulations' model: Maity 2025, arXiv:2509.05096"
_IF_USED = (
    "For the evidence, nautilus: Lange 2023, arXiv:2306.16923",
    "MontePython: Audren et al. 2013, arXiv:1210.7183; Brinckmann & Lesgourgues 2018, arXiv:1804.07261",
    "Cobaya: Torrado & Lewis 2020, arXiv:2005.05290",
)


def _warnings(result: Fit) -> list[str]:
    posterior = result.posterior
    found = [
        f"WARNING: this run already includes the CMB's tau ({source}). Do not combine it with large-scale CMB "
        "polarization or a prior on tau, which would count that twice."
        for source in cmb_sources(posterior)
    ]
    return found + [f"WARNING: {name} fits a mock, so this is no measurement." for name in posterior.mocks]


def _comment(*paragraphs: str) -> str:
    """Comment lines of Python and YAML, from which no text can break out."""
    plain = (text.encode("unicode_escape").decode() for text in paragraphs)
    return "".join(f"# {line}\n" for text in plain for line in wrap(text, 106))


def _likelihood_files(
    result: Fit, summary: dict[str, Any], flat_prior: bool
) -> tuple[dict[str, str], list[str]]:
    samples = TauSamples.of(result)
    if flat_prior:
        samples = TauPrior.implied(uv_prior(result)).flatten(samples)
    likelihood, (low, high) = (
        TauLikelihood.fit(samples),
        quantiles(samples.values, samples.weights, [0.001, 0.999]),
    )
    data = ", ".join(each["name"] for each in summary["data"].values())
    remarks = [
        f"tau = {interval(samples.statistics)}, from the {summary['model']} model fitted to {data}, with "
        f"{'a flat prior on tau' if flat_prior else 'the prior on tau that the model implies'}.",
        f"The formula matches the chain's cumulative probability to {likelihood.mismatch:.3f}. "
        f"Outside {low:.4f} to {high:.4f} (99.8%) it extrapolates.",
    ]
    origin = f"The optical depth from the reionization history, by eor-gp {version('eor-gp')}.\n"
    heading = f"# {origin}#\n" + _comment(*_warnings(result), *remarks)
    formula, use = likelihood.expression(), "Copy the last line into the likelihood block of a Cobaya run."
    files = {
        f"cobaya_{code}.yaml": heading
        + _comment(use)
        + _COBAYA.format(name=NAME, expression=formula, tau=tau)
        for code, tau in _TAU_NAMES.items()
    }
    use = _comment(f"Copy this folder into montepython/likelihoods, and add '{NAME}' to data.experiments.")
    code = _MONTEPYTHON.format(name=NAME, expression=formula)
    files[f"{NAME}/__init__.py"] = f"{heading}{use}\n{code}"
    files[f"{NAME}/{NAME}.data"] = f"{NAME}.use_nuisance = []\n"
    return files, remarks + _warnings(result)


def _references(result: Fit, summary: dict[str, Any]) -> str:
    blocks = {
        f"Data of {name}: {each['name']}": [text for text in each["references"] if text != each["name"]]
        or ["No reference is on record."]
        for name, each in summary["data"].items()
    }
    simulated = "log10_Mmin" in result.posterior.run.parameters
    blocks["Methods and codes"] = [f"eor-gp {version('eor-gp')}", *_CODES, *[_SIMULATIONS] * simulated]
    blocks["If you use them"] = list(_IF_USED)
    blocks["Before you publish"] = [
        "Check the shipped data and their page numbers against the papers: docs/data.md."
    ]
    return "\n".join(
        title + "\n" + "".join(f"  {line}\n" for line in lines) for title, lines in blocks.items()
    )


def export(
    folder: Path | str, output: Path | str | None = None, *, flat_prior: bool = False
) -> dict[str, Any]:
    """Write tau as a likelihood, a LaTeX table and the references. Returns their `files`, and `remarks`.

    They go in `folder`/export, or `folder`/export_flat with `flat_prior`, which reweights tau to a flat prior.
    """
    result, summary = (
        read_fit(folder := Path(folder)),
        read_json(folder / "summary.json", formats.FIT_SUMMARY),
    )
    try:
        files, remarks = _likelihood_files(result, summary, flat_prior)
    except InputError as error:
        if flat_prior:
            raise
        files, remarks = {}, [f"No likelihood was written. {error}"]
    files |= {"table.tex": latex_table(summary), "references.txt": _references(result, summary)}
    output = folder / ("export_flat" if flat_prior else "export") if output is None else Path(output)
    with output_folder(output, read_job(folder) | {"command": "export", "flat_prior": flat_prior}):
        for name, text in files.items():
            write_text(output / name, text)
    return {"files": [output / name for name in files], "remarks": remarks}
