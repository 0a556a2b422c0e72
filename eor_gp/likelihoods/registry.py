"""Finding a likelihood by name, and making it from its options."""

from collections.abc import Mapping
from importlib import resources
from typing import Any

from eor_gp.base.errors import InputError
from eor_gp.base.identity import is_path_option
from eor_gp.base.options import PREFIX, check_options, find_class
from eor_gp.datasets.sources import MEMORY_NAME, is_in_memory

from .base import Likelihood


def shipped_likelihoods() -> list[str]:
    """The names of the likelihoods that come with eor-gp."""
    folders = resources.files("eor_gp.montepython_likelihoods").iterdir()
    return sorted(folder.name for folder in folders if folder.name.startswith(PREFIX))


def find_likelihood(name: str) -> type[Likelihood] | None:
    """The class of eor_x: from eor_gp.likelihoods.x, or from a user's own importable module eor_x."""
    if not (name.startswith(PREFIX) and name.isidentifier()):
        return None
    shipped_module = f"{__package__}.{name.removeprefix(PREFIX)}"
    return find_class(Likelihood, name, shipped_module) or find_class(Likelihood, name, module=name)


def build_likelihood(kind: type[Likelihood], options: Mapping[str, Any]) -> Likelihood:
    """Make a likelihood, which reads its data.

    Raises:
        InputError: If an option or a data file is wrong. Its `name` is that option, as a .param spells it.
    """
    as_typed = {**options, "dataset": MEMORY_NAME} if is_in_memory(options.get("dataset")) else options
    check_options(kind, as_typed, owner=kind.name, prefix=f"{kind.name}.")
    try:
        return kind(**options)
    except InputError as error:
        if error.name is None:
            files = [option for option in options if is_path_option(option)]
            error.name = f"{kind.name}.{files[0]}" if files else kind.name
        raise
