"""What to cite for a run."""

from eor_gp.base.version import __version__
from eor_gp.inference.posterior import Posterior

_CODES = (
    "The method: Mukherjee, Dey & Pal 2024, arXiv:2407.19481",
    "CLASS: Blas, Lesgourgues & Tram 2011, arXiv:1104.2933",
    "The sampler, adaptive importance sampling with mixtures: Cappe et al. 2008, arXiv:0710.4242",
    "Its walkers' moves: Cotter, Roberts, Stuart & White 2013, arXiv:1202.0709",
    "GetDist: Lewis 2019, arXiv:1910.13970",
)
_SIMULATIONS = "The simulations' model: Maity 2025, arXiv:2509.05096"
_SIMULATIONS_PARAMETER = "log10_Mmin"  # a run has it if it uses their tables or their emulator
_IF_USED = (
    "MontePython: Audren et al. 2013, arXiv:1210.7183; Brinckmann & Lesgourgues 2018, arXiv:1804.07261",
    "Cobaya: Torrado & Lewis 2020, arXiv:2005.05290",
)
_ADVICE = "Check the shipped data and their page numbers against the papers: docs/data.md."


def references(posterior: Posterior) -> str:
    """The papers behind each data set, and then the methods and codes, under headings."""
    sections = {}
    for name, likelihood in posterior.data_likelihoods.items():
        source = likelihood.source
        papers = [text for text in source.references if text != source.name]
        sections[f"Data of {name}: {source.name}"] = papers or ["No reference is on record."]
    codes = [f"eor-gp {__version__}", *_CODES]
    if _SIMULATIONS_PARAMETER in posterior.run.parameters:
        codes.append(_SIMULATIONS)
    sections |= {
        "Methods and codes": codes,
        "If you use them": list(_IF_USED),
        "Before you publish": [_ADVICE],
    }
    return "\n".join("\n  ".join([heading, *lines]) + "\n" for heading, lines in sections.items())
