"""The folder that lets an unmodified MontePython run eor-gp."""

from collections.abc import Iterable
from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.base.storage import write_text
from eor_gp.base.version import __version__
from eor_gp.inference.param_file.reader import SHIPPED
from eor_gp.inference.param_file.writer import literal
from eor_gp.likelihoods.registry import find_likelihood, shipped_likelihoods

_CLASSY = '''"""MontePython imports this in place of classy."""

from eor_gp.adapters.classy import CosmoComputationError, CosmoSevereError
from eor_gp.adapters.montepython import Class
'''
_PACKAGE = '''"""The likelihoods of eor-gp, beside links to MontePython's own."""

from eor_gp.adapters.montepython import install

install()
'''
_SHIM = """from eor_gp.adapters.montepython import Likelihood


class {name}(Likelihood):
    pass
"""


def write_overlay(montepython: Path, folder: Path, extra: Iterable[str] = ()) -> list[Path]:
    """Write what is missing in `folder`.

    Args:
        montepython: MontePython's top folder.
        folder: Where to write.
        extra: The names of the user's own likelihoods.

    Returns:
        The files that were left alone because they differ.

    Raises:
        InputError: If a folder will not do, or a likelihood cannot be imported.
    """
    montepython = montepython.resolve()
    folder = folder.resolve()
    _check_folders(montepython, folder)
    runs = {f"input/{file.name}": file.read_text() for file in SHIPPED.iterdir() if file.is_file()}
    files = _configuration(folder) | _likelihood_files(extra) | runs

    kept = []
    for name, text in files.items():
        if not (folder / name).exists():
            write_text(folder / name, text)
        elif (folder / name).read_bytes() != text.encode():
            kept.append(folder / name)
    _link_entries(montepython / "montepython/likelihoods", folder / "overlay/likelihoods")
    _link_entries(montepython / "data", folder / "data")
    return kept


def _check_folders(montepython: Path, folder: Path) -> None:
    if not (montepython / "montepython/MontePython.py").is_file():
        raise InputError(
            f"{montepython} is not MontePython's top folder: it has no montepython/MontePython.py."
        )
    if folder.is_relative_to(montepython):
        raise InputError(
            f"{folder} is inside MontePython's tree, which is to stay as it is. Choose a folder outside."
        )
    if set(f"{folder}{montepython}") & set("'#"):
        raise InputError(f"MontePython cannot log a path that holds ' or #: {folder}, {montepython}.")


def _configuration(folder: Path) -> dict[str, str]:
    """The text of each file that points MontePython to eor-gp, by its path in `folder`."""
    paths = {"cosmo": "class", "MontePython": "overlay", "data": "data"}
    lines = [f"path[{key!r}] = {literal(str(folder / name))}\n" for key, name in paths.items()]
    return {
        "default.conf": "".join(lines),
        "overlay/classy.py": _CLASSY,
        "overlay/likelihoods/__init__.py": _PACKAGE,
        # MontePython looks for these, to recognise CLASS and to log its version.
        "class/main/class.c": "",
        "class/include/common.h": f'#define _VERSION_ "v3.4.5+eor-gp-{__version__}"\n',
        "class/python/build/.keep": "",
    }


def _likelihood_files(extra: Iterable[str]) -> dict[str, str]:
    """The same for the folder of each shipped likelihood, and of each of the user's."""
    files = {}
    for name in extra:
        if not find_likelihood(name):
            raise InputError(
                f"No importable module {name} defines a likelihood of that name. Is it on PYTHONPATH?"
            )
        files[f"overlay/likelihoods/{name}/__init__.py"] = _SHIM.format(name=name)
        files[f"overlay/likelihoods/{name}/{name}.data"] = ""
    for name in shipped_likelihoods():
        for file in ("__init__.py", f"{name}.data"):
            files[f"overlay/likelihoods/{name}/{file}"] = (SHIPPED.parent / name / file).read_text()
    return files


def _link_entries(stock: Path, linked: Path) -> None:
    """Link each entry of a folder of MontePython's, and not the folder, so that new mocks land in `linked`."""
    linked.mkdir(exist_ok=True)
    for entry in stock.glob("[!_]*"):
        link = linked / entry.name
        if link.is_symlink():
            link.unlink()
        if not link.exists():
            link.symlink_to(entry)
