"""Gaussian-process reionization histories for CLASS, MontePython and Cobaya."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that `eor-gp --help` waits for no numerical library.
_HOMES = {
    "Class": "adapters.classy",
    "CosmoComputationError": "adapters.classy",
    "CosmoSevereError": "adapters.classy",
    "InputError": "base.errors",
    "Needs": "theory.spectra",
    "Posterior": "inference.posterior",
    "Theory": "theory.pipeline",
    "budget": "commands.budget",
    "campaign": "commands.campaign",
    "check": "commands.check",
    "cobaya_input": "commands.hosts",
    "compare": "commands.compare",
    "data_sets": "commands.uv_density",
    "emulate": "commands.emulate",
    "export": "commands.export",
    "fisher": "commands.fisher",
    "history": "commands.history",
    "load_emulator": "reionization.emulator.emulator",
    "mock": "commands.mock",
    "montepython_setup": "commands.hosts",
    "read_param": "inference.param_file.reader",
    "reconstruct": "commands.reconstruct",
    "reproduce": "commands.reproduce",
    "reweight": "commands.reweight",
    "run": "commands.run",
    "simulate": "commands.simulate",
    "tabulate": "commands.campaign",
    "train": "commands.train",
    "uv_density": "commands.uv_density",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "sims":
        return import_module("eor_gp.sims")
    if name not in _HOMES:
        raise AttributeError(f"module 'eor_gp' has no attribute {name!r}")
    return getattr(import_module(f"eor_gp.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
