"""The folder that lets an unmodified MontePython run the pack."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from eor_gp.base.errors import InputError
from eor_gp.base.storage import write_text
from eor_gp.inference.param_file.reader import SHIPPED, literal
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


def _files(folder: Path, extra: Iterable[str]) -> dict[str, str]:
    paths = {"cosmo": "class", "MontePython": "overlay", "data": "data"}
    files = {
        "default.conf": "".join(
            f"path[{key!r}] = {literal(str(folder / name))}\n" for key, name in paths.items()
        ),
        "overlay/classy.py": _CLASSY,
        "overlay/likelihoods/__init__.py": _PACKAGE,
        # MontePython looks for these, to recognise CLASS and to log its version.
        "class/main/class.c": "",
        "class/include/common.h": f'#define _VERSION_ "v3.4.5+eor-gp-{version("eor-gp")}"\n',
        "class/python/build/.keep": "",
    }
    for name in shipped_likelihoods():
        for file in ("__init__.py", f"{name}.data"):
            files[f"overlay/likelihoods/{name}/{file}"] = (SHIPPED.parent / name / file).read_text()
    for name in extra:
        if not find_likelihood(name):
            raise InputError(
                f"No importable module {name} defines a likelihood of that name. Is it on PYTHONPATH?"
            )
        files.setdefault(f"overlay/likelihoods/{name}/__init__.py", _SHIM.format(name=name))
        files.setdefault(f"overlay/likelihoods/{name}/{name}.data", "")
    return files | {f"input/{file.name}": file.read_text() for file in SHIPPED.iterdir() if file.is_file()}


def write_overlay(montepython: Path, folder: Path, extra: Iterable[str] = ()) -> list[Path]:
    """Write what is missing in `folder`, and return the files that were left alone because they differ."""
    montepython, folder = montepython.resolve(), folder.resolve()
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

    kept = []
    for name, text in _files(folder, extra).items():
        if not (folder / name).exists():
            write_text(folder / name, text)
        elif (folder / name).read_bytes() != text.encode():
            kept.append(folder / name)
    # Links, one by one, so that the mocks which stock likelihoods write land here.
    for stock, linked in (("montepython/likelihoods", "overlay/likelihoods"), ("data", "data")):
        (folder / linked).mkdir(exist_ok=True)
        for entry in (montepython / stock).glob("[!_]*"):
            link = folder / linked / entry.name
            if link.is_symlink():
                link.unlink()
            if not link.exists():
                link.symlink_to(entry)
    return kept
