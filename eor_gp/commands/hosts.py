"""`eor-gp montepython-setup` and `eor-gp cobaya-input`: the pack under other samplers."""

from collections.abc import Iterable
from pathlib import Path

from eor_gp.adapters.cobaya_input import cobaya_input as describe
from eor_gp.adapters.montepython.overlay import write_overlay
from eor_gp.base.errors import InputError
from eor_gp.base.storage import write_text
from eor_gp.inference.param_file.reader import Param, as_run
from eor_gp.inference.posterior import Posterior


def montepython_setup(
    montepython: Path | str, output: Path | str, likelihoods: Iterable[str] = ()
) -> list[Path]:
    """Write default.conf, the overlay and input/*.param in `output`, with a folder for each of the user's own
    `likelihoods`. Returns the files that were kept because they differ from those it would write.
    """
    return write_overlay(Path(montepython), Path(output), likelihoods)


def cobaya_input(param: Param, output: Path | str) -> None:
    """Write a run as a YAML file for `cobaya-run`."""
    import yaml

    run, path = as_run(param), Path(output)
    Posterior(run)
    text = yaml.safe_dump(describe(run), sort_keys=False, default_flow_style=None, width=110)
    if path.exists() and path.read_bytes() != text.encode():
        raise InputError(f"{path} holds something else. Choose another name, or delete it.")
    write_text(path, text)
