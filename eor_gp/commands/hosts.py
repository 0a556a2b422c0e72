"""`eor-gp montepython-setup` and `eor-gp cobaya-input`: eor-gp under other samplers."""

from collections.abc import Iterable
from pathlib import Path

from eor_gp.adapters.cobaya_input import cobaya_input as describe
from eor_gp.adapters.overlay import write_overlay
from eor_gp.base.errors import InputError
from eor_gp.base.storage import write_text
from eor_gp.inference.param_file.reader import Param, as_run
from eor_gp.inference.posterior import Posterior
from eor_gp.inference.validation import refuse_idle_parameters

from .arguments import checked_arguments


@checked_arguments
def montepython_setup(
    montepython: Path | str, output: Path | str, likelihoods: Iterable[str] = ()
) -> list[Path]:
    """Write a folder from which an unmodified MontePython runs eor-gp.

    Args:
        montepython: MontePython's top folder, in which nothing is written.
        output: The folder for default.conf, the overlay, and the shipped runs in input/.
        likelihoods: The names of the user's own. A model or an observable needs no mention.

    Returns:
        The files that were kept because they differ from those that would be written.

    Raises:
        InputError: If a folder will not do, or a likelihood cannot be imported.
    """
    return write_overlay(Path(montepython), Path(output), likelihoods)


@checked_arguments
def cobaya_input(param: Param, output: Path | str) -> None:
    """Write a run as a YAML file for `cobaya-run`.

    Args:
        param: A .param file, the name of a shipped one, or a `Run`.
        output: The YAML file.

    Raises:
        InputError: If the set-up is wrong, or the file holds something else.
    """
    import yaml

    run = as_run(param)
    path = Path(output)
    refuse_idle_parameters(Posterior(run))
    text = yaml.safe_dump(describe(run), sort_keys=False, default_flow_style=None, width=110)
    if path.exists() and path.read_bytes() != text.encode():
        raise InputError(f"{path} holds something else. Choose another name, or delete it.")
    write_text(path, text)
