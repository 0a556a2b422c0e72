"""Fetches CLASS's source distribution, checks it and patches it.

`python class_patch/sources.py DIR` leaves the patched sources in DIR.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import patch_ng

HERE = Path(__file__).resolve().parent
VERSION = "3.4.5.0"
SHA256 = "f971a2c85f769acd18f637ac12636fe18244563fa8a9d769838981ddd08babda"
SDIST_VARIABLE = "EOR_GP_CLASS_SDIST"
PATCH = HERE / "class.patch"
NEW_FILES = {
    "reio_table.h": "include",
    "reio_table.c": "source",
    "reio_table_input.c": "source",
    "classy_reio/parameters.py": "python/classy",
}


def download(folder: Path) -> Path:
    """Get the sdist through pip, which knows the user's index and checks the hash before running anything."""
    requirement = folder / "requirement.txt"
    requirement.write_text(f"classy=={VERSION} --hash=sha256:{SHA256}\n")
    options = ["--no-deps", "--no-build-isolation", "--no-binary=classy", "--require-hashes"]
    command = [sys.executable, "-m", "pip", "download", *options, "-r", str(requirement), "-d", str(folder)]
    if subprocess.run(command, check=False).returncode:
        sys.exit(f"Could not download classy {VERSION}. Offline, set {SDIST_VARIABLE} to its .tar.gz.")
    return folder / f"classy-{VERSION}.tar.gz"


def unpack(tree: Path) -> None:
    """Put pristine CLASS sources in `tree`."""
    with tempfile.TemporaryDirectory() as scratch:
        local = os.environ.get(SDIST_VARIABLE)
        sdist = Path(local).expanduser().absolute() if local else download(Path(scratch))
        if not sdist.is_file():
            sys.exit(f"{SDIST_VARIABLE} names {sdist}, which is not a file. Give an absolute path.")
        if (digest := hashlib.sha256(sdist.read_bytes()).hexdigest()) != SHA256:
            sys.exit(f"{sdist} is not classy {VERSION}: its SHA-256 is {digest}, not {SHA256}.")
        with tarfile.open(sdist) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)  # absent before 3.11.4
            archive.extractall(scratch)
        shutil.copytree(Path(scratch, f"classy-{VERSION}"), tree, dirs_exist_ok=True)


def apply_patch(tree: Path) -> None:
    if not patch_ng.fromfile(str(PATCH)).apply(strip=1, root=str(tree)):
        sys.exit(f"{PATCH.name} does not apply to {tree}.")
    for name, folder in NEW_FILES.items():
        shutil.copy(HERE / name, tree / folder)


def prepare(tree: Path) -> None:
    unpack(tree)
    apply_patch(tree)


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
