"""MontePython's output folder: making it say what ran, and keeping another run out of it."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from eor_gp.base import formats
from eor_gp.base.errors import InputError
from eor_gp.base.identity import differences
from eor_gp.base.storage import read_json, to_json, write_json, write_text
from eor_gp.datasets.text import read_text
from eor_gp.inference.folder.fitted_data import as_released
from eor_gp.inference.param_file.reader import read_param
from eor_gp.inference.param_file.writer import literal
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.run import Run
from eor_gp.theory.choice import SURROGATE

LOG = "log.param"
RECORD = "eor_gp.json"
_SECTION = "\n\n#-----"  # begins each part that is added to the log's copy of the .param


def require_same_run(folder: Path, identity: Mapping[str, Any]) -> None:
    """MontePython runs a folder's log.param whatever it was asked to run. Let it only if they agree.

    Args:
        folder: The output folder, which has a log.param.
        identity: All that decides the posterior, with the present contents of its data files.
    """
    changed = []
    if (folder / RECORD).exists():
        changed += differences(read_json(folder / RECORD, formats.MONTEPYTHON_RECORD)["run"], identity)
    asked = _param_on_command_line()
    if asked and asked.is_file() and not _is_logged(asked, folder / LOG):
        changed.append(str(asked))
    if changed:
        raise InputError(
            f"{folder} holds a different run (it differs in: {', '.join(changed)}). Use a new folder."
        )


def is_of_first_release(folder: Path) -> bool:
    """Whether 0.1.0 began the folder's chains. It gave every run the fiducial cosmology and eor-gp's tanh."""
    record = folder / RECORD
    return record.exists() and read_json(record, formats.MONTEPYTHON_RECORD)["format"] == 1


def copy_without_surrogate(folder: Path, copy: Path) -> None:
    """Put in the folder `copy` what MontePython needs to set up the same run with exact CLASS."""
    log = read_text(folder / LOG)
    has_setting = SURROGATE in read_param(folder / LOG).settings
    if has_setting:
        log += f"\ndata.cosmo_arguments[{SURROGATE!r}] = 'no'\n"
    write_text(copy / LOG, log)
    if (folder / RECORD).exists():
        record = read_json(folder / RECORD, formats.MONTEPYTHON_RECORD)
        if has_setting:
            record["run"]["cosmo_arguments"][SURROGATE] = "no"
        write_text(copy / RECORD, to_json(record))  # in the format that it has


def as_begun(run: Run, folder: Path) -> Run:
    """The run whose chains `folder` holds. If 0.1.0 began them, it has that release's data and their treatment."""
    if not is_of_first_release(folder):
        return run
    likelihoods = {name: as_released(name, options) for name, options in run.likelihoods.items()}
    return replace(run, likelihoods=likelihoods)


def record_run(
    folder: Path, identity: Mapping[str, Any], posterior: Posterior | None, covmat: Path | None
) -> None:
    """Complete log.param, so that it runs from its own folder, and say which data were mock.

    Args:
        folder: The new output folder.
        identity: As for `require_same_run`.
        posterior: The run as eor-gp sees it, if it has anything of eor-gp's.
        covmat: The proposal's covariance, if the .param names one.
    """
    lines = [f"{_SECTION}Likelihoods-of-eor-gp-----"]
    mocks = {}
    if posterior:
        mocks = posterior.mocks
        for name in posterior.likelihoods:
            options = posterior.run.likelihoods[name]
            lines += [f"{name}.{option} = {literal(value)}" for option, value in options.items()]
    if covmat:
        lines.append(f"data.covmat = {literal(str(covmat))}")
    with (folder / LOG).open("a") as log:
        log.write("\n".join(lines) + "\n")
    write_json(folder / RECORD, formats.MONTEPYTHON_RECORD, {"run": identity, "mocks": mocks})
    for name in mocks:
        print(f"{name} fits a noiseless mock. Its parameter values are in {folder / RECORD}.")


def _param_on_command_line() -> Path | None:
    """The file given with -p. By now MontePython has put the folder's log.param in its place."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-p", "--param", type=Path)
    return parser.parse_known_args()[0].param


def _is_logged(param: Path, log: Path) -> bool:
    """Whether `log` is a title, the text of `param`, and further sections."""
    if param.samefile(log):
        return True
    after_title = read_text(log).split("\n\n", 1)[-1]
    sections = after_title.split(_SECTION)  # the .param may have such lines of its own
    beginnings = (_SECTION.join(sections[:count]).strip() for count in range(len(sections) + 1))
    return read_text(param).strip() in beginnings
