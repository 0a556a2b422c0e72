"""The pack inside a MontePython process. The overlay's `likelihoods` package calls `install`."""

import argparse
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.identity import differences
from eor_gp.base.parameters import ROLES, Parameter
from eor_gp.base.storage import read_json, write_json
from eor_gp.datasets.text import read_text
from eor_gp.inference.param_file.reader import check_owners, literal, read_options, read_parameter
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run

from . import classy
from .hosted_surrogate import class_options

RECORD = "eor_gp.json"
_posterior: Posterior | None = None  # of the run that this process has set up
_options: classy.Options = {}


class Class(classy.Class):
    """What MontePython gets from `from classy import Class`: it knows the needs of the run."""

    surrogate_allowed = True

    def __init__(self, default: bool = False) -> None:
        super().__init__(default, **_options)


class Likelihood:
    """The base of each folder's class, whose name says which likelihood of the pack it is."""

    def __init__(self, path: str, data: Any, command_line: Any) -> None:
        self.name, self.path = type(self).__name__, Path(path)
        self.nuisance: list[str] = []

    @property
    def need_update(self) -> bool:
        """Always, since eor_prior reads other likelihoods' nuisance parameters and a cached value would not."""
        return True

    @need_update.setter
    def need_update(self, _: bool) -> None: ...

    def loglkl(self, cosmo: classy.Class, data: Any) -> float:
        assert _posterior is not None
        entries = {name: data.mcmc_parameters.get(name) for name in _posterior.nuisance_parameters}
        nuisance = {name: entry["current"] * entry["scale"] for name, entry in entries.items() if entry}
        with np.errstate(all="ignore"):
            value = _posterior.likelihoods[self.name].loglike(
                cosmo.prediction, _posterior.nuisance(nuisance)
            )[0]
        return float(value) if np.isfinite(value) else data.boundary_loglike


def install() -> None:
    """Have MontePython's `Data` set the pack up once it has read the run and built its likelihoods."""
    Data = sys.modules["data"].Data
    group = Data.group_parameters_in_blocks

    def prepare_and_group(data: Any) -> None:
        try:
            _prepare(data)
        except (InputError, OSError) as error:
            if data.log_flag:  # a half-written log.param would outrank the corrected .param
                Path(data.command_line.folder, "log.param").unlink()
            mpi = sys.modules.get("mpi4py.MPI")
            if mpi and mpi.COMM_WORLD.Get_size() > 1:  # only this error releases the other ranks
                raise sys.modules["io_mp"].ConfigurationError(str(error)) from None
            sys.exit(f"error: {error}")
        group(data)

    Data.group_parameters_in_blocks = prepare_and_group


def _prepare(data: Any) -> None:
    global _posterior, _options
    source = Path(data.param)
    pack = {name: each for name, each in data.lkl.items() if isinstance(each, Likelihood)}
    defaults = {name: read_options(each.path, name) for name, each in pack.items()}
    lines = check_owners(source, data.experiments)
    with Run({}, source=source, lines=lines).located():
        parameters = {name: read_parameter(name, entry) for name, entry in data.parameters.items()}
        _check_parameters(parameters, data)
    beside = Run({}, {}, defaults).anchored(Path(data.path["MontePython"]).parent).likelihoods
    options = {
        name: {**beside[name], **vars(getattr(data, name))} if name in pack else {} for name in data.lkl
    }
    run = Run(parameters, dict(data.cosmo_arguments), options, source, lines).anchored(source.parent)
    data.cosmo_arguments.update(run.settings)

    identity = run.identity() | {f"{name}.data": given for name, given in defaults.items()}
    if not data.log_flag:
        _check_folder(Path(data.command_line.folder), identity)
    _posterior = Posterior(run, host=True)
    _options = class_options(_posterior) if Class.surrogate_allowed else {"needs": _posterior.needs}
    for name, each in pack.items():
        each.nuisance = [key for key in _posterior.likelihoods[name].nuisance if key in data.parameters]

    covmat = (source.parent / data.covmat).resolve() if hasattr(data, "covmat") else None
    if covmat and data.command_line.cov is None:
        covmat.stat()
        data.command_line.cov = str(covmat)
    if data.log_flag:
        _record(Path(data.command_line.folder), _posterior, identity, covmat)

    # MontePython sorts its parameters by role a dozen times a step, and roles never change.
    select = data.get_mcmc_parameters
    by_role = cache(lambda *roles: select(roles))
    data.get_mcmc_parameters = lambda roles: by_role(*roles).copy()


def _check_parameters(parameters: dict[str, Parameter], data: Any) -> None:
    """Refuse what MontePython 3.6 would get wrong without a word."""
    written = [(name, p) for name, p in parameters.items() if p.step or p.is_derived]
    for (first, earlier), (second, later) in pairwise(written):
        if ROLES.index(later.role) < ROLES.index(earlier.role):
            raise InputError(
                f"{second!r} ({later.role}) comes after {first!r} ({earlier.role}), so MontePython would "
                f"mislabel the chain's columns. Declare parameters in the order {', '.join(ROLES)}.",
                name=second,
            )
    cosmo = {name for name, p in parameters.items() if p.role == "cosmo"}
    if "omega_m" in cosmo:
        raise InputError(
            "MontePython drops 'omega_m' before CLASS sees it. Use Omega_m or omega_cdm.", name="omega_m"
        )
    for rewritten, densities in {
        "Omega_m": ("omega_b", "omega_ncdm"),
        "S_8": ("omega_b", "omega_cdm"),
    }.items():
        for name in cosmo.intersection(densities) if rewritten in cosmo else ():
            if data.parameters[name][4] != 1:
                message = f"With {rewritten!r}, MontePython applies the scale of {name!r} twice. Give it a scale of 1."
                raise InputError(message, name=name)


def _check_folder(folder: Path, identity: dict[str, Any]) -> None:
    """MontePython runs a folder's log.param whatever it was asked to run. Let it only if they agree."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-p", "--param", type=Path)
    asked, log = parser.parse_known_args()[0].param, folder / "log.param"
    changed = (
        differences(read_json(folder / RECORD, formats.MONTEPYTHON_RECORD)["run"], identity)
        if (folder / RECORD).exists()
        else []
    )
    if asked and asked.is_file() and not asked.samefile(log):
        copy = read_text(log).split("\n\n", 1)[-1].split("\n\n#-----")
        if read_text(asked).strip() not in (
            "\n\n#-----".join(copy[:end]).strip() for end in range(len(copy) + 1)
        ):
            changed.append(str(asked))
    if changed:
        raise InputError(
            f"{folder} holds a different run (it differs in: {', '.join(changed)}). Use a new folder."
        )


def _record(folder: Path, posterior: Posterior, identity: dict[str, Any], covmat: Path | None) -> None:
    """Complete log.param, so that it runs from its own folder, and say which data were mock."""
    lines = ["\n\n#-----Likelihoods-of-eor-gp-----"]
    for name in posterior.likelihoods:
        lines += [
            f"{name}.{option} = {literal(value)}" for option, value in posterior.run.likelihoods[name].items()
        ]
    lines += [f"data.covmat = {literal(str(covmat))}"] if covmat else []
    with (folder / "log.param").open("a") as log:
        log.write("\n".join(lines) + "\n")
    write_json(folder / RECORD, formats.MONTEPYTHON_RECORD, {"run": identity, "mocks": posterior.mocks})
    for name in posterior.mocks:
        print(f"{name} fits a noiseless mock. Its parameter values are in {folder / RECORD}.")
