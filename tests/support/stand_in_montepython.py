"""As much of MontePython 3.6 as eor-gp's adapter touches, for where the real one is absent."""

import math
import sys
from pathlib import Path
from types import SimpleNamespace

from eor_gp import CosmoComputationError
from eor_gp.adapters import montepython


class Data:
    """Runs a .param, makes its likelihoods, and logs the run in a new folder."""

    boundary_loglike = -1e30

    def __init__(self, param, stock):
        folder = param.with_name("out")
        self.command_line = SimpleNamespace(folder=str(folder), cov=None)
        self.path = {"MontePython": str(param.with_name("overlay")), "cosmo": "/class"}
        self.log_flag = not (folder / "log.param").exists()
        self.param = str(param if self.log_flag else folder / "log.param")
        if self.log_flag:
            folder.mkdir(exist_ok=True)
            (folder / "log.param").write_text(f"#-----CLASS-----\n\n{param.read_text()}")

        self.parameters = {}
        self.cosmo_arguments = {}
        lines = Path(self.param).read_text().splitlines()
        exec("\n".join(line for line in lines if line.startswith("data.")), {"data": self})
        self.mcmc_parameters = {
            name: {"initial": entry[:4], "scale": entry[4], "role": entry[-1]}
            | ({"status": "varying"} if entry[3] else {"status": "fixed", "current": entry[0]})
            for name, entry in self.parameters.items()
        }
        self.lkl = {}
        for name in self.experiments:
            setattr(self, name, SimpleNamespace())
            exec(
                "\n".join(line for line in lines if line.startswith(f"{name}.")), {name: getattr(self, name)}
            )
            self.lkl[name] = stock.get(name) or self._pack_likelihood(name, param.with_name(f"{name}.data"))
        self.group_parameters_in_blocks()

    def _pack_likelihood(self, name, defaults):
        defaults.touch()
        return type(name, (montepython.Likelihood,), {})(str(defaults), self, self.command_line)

    def group_parameters_in_blocks(self):
        self.grouped = True

    def get_mcmc_parameters(self, words):
        entries = self.mcmc_parameters.items()
        return [name for name, entry in entries if set(words) <= {entry["role"], entry["status"]}]

    def update_cosmo_arguments(self):
        lists = {}
        for name in self.get_mcmc_parameters(["cosmo"]):
            value = self.mcmc_parameters[name]["current"] * self.mcmc_parameters[name]["scale"]
            if "__" in name:
                lists.setdefault(name.split("__")[0], []).append(f"{value:g}")
            elif name == "Omega_Lambda":
                matter = self.cosmo_arguments["omega_b"] + self.cosmo_arguments["omega_cdm"]
                self.cosmo_arguments["h"] = math.sqrt(matter / (1 - value))
            else:
                self.cosmo_arguments[name] = value
        self.cosmo_arguments |= {name: ", ".join(values) for name, values in lists.items()}


def compute_lkl(cosmo, data):
    """Like the real one, it catches a failure of CLASS in `compute` alone."""
    cosmo.struct_cleanup()
    cosmo.set(data.cosmo_arguments)
    try:
        cosmo.compute()
    except CosmoComputationError:
        return data.boundary_loglike
    total = sum(likelihood.loglkl(cosmo, data) for likelihood in data.lkl.values())
    for name, value in cosmo.get_current_derived_parameters(data.get_mcmc_parameters(["derived"])).items():
        data.mcmc_parameters[name]["current"] = value / data.mcmc_parameters[name]["scale"]
    return total


class StandIn:
    """A MontePython process in `folder`, with eor-gp installed until the test ends."""

    def __init__(self, folder, monkeypatch):
        self.param = folder / "x.param"
        self.sampler = SimpleNamespace(compute_lkl=compute_lkl)
        self.kind = type("Data", (Data,), {})
        monkeypatch.setitem(sys.modules, "data", SimpleNamespace(Data=self.kind))
        monkeypatch.setitem(sys.modules, "sampler", self.sampler)
        monkeypatch.setattr(sys, "argv", ["MontePython.py", "run", "-p", str(self.param)])
        monkeypatch.setattr(montepython.Class, "active", montepython.Class.active)
        montepython.install()

    def start(self, text, **stock):
        """Set a run up. Each of `stock` is the `loglkl` of a likelihood that is not eor-gp's, or all of it."""
        self.param.write_text(text)
        objects = {
            name: SimpleNamespace(loglkl=each) if callable(each) else each for name, each in stock.items()
        }
        self.data = self.kind(self.param, objects)
        self.cosmo = montepython.Class()
        return self

    def loglike(self, **point):
        """At physical values, with the starting value of any parameter that is left out."""
        for name in self.data.get_mcmc_parameters(["varying"]):
            entry = self.data.mcmc_parameters[name]
            entry["current"] = point[name] / entry["scale"] if name in point else entry["initial"][0]
        self.data.update_cosmo_arguments()
        return self.sampler.compute_lkl(self.cosmo, self.data)

    def value(self, name):
        entry = self.data.mcmc_parameters[name]
        return entry["current"] * entry["scale"]
