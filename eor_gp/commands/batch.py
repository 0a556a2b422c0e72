"""Several runs at once, each in a folder of its own."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.tau import load_tau
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.writing import write_fit
from eor_gp.inference.reconstruction import Choices
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling

from .run import fitted

MAX_RUNS = 100


def several(option: Any) -> list[Any]:
    """One value or many, as a list without repeats."""
    many = isinstance(option, Iterable) and not isinstance(option, str)
    return list(dict.fromkeys(option if many else [option]))


def check_data(choices: Choices) -> None:
    """Refuse wrong data before the first of many runs starts."""
    given = [
        load(str(source))
        for load, source in ((load_qhii, choices.qhii), (load_tau, choices.tau))
        if str(source).lower() != "none"
    ]
    if not given:
        raise InputError("UV densities alone say nothing of reionization. Give --qhii or --tau.")


def _fit(run: Run, folder: Path, sampling: Sampling) -> Fit:
    with fitted(run, folder, sampling) as result:
        write_fit(result, folder)
    return result


def finish(run: Run, folder: Path, sampling: Sampling) -> Fit:
    """Sample to convergence in `folder`, or resume there."""
    if not (result := _fit(run, folder, sampling)).converged:
        raise InputError(f"The run in {folder} has not converged. Repeat with a larger --max-steps.")
    return result
