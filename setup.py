"""Builds patched CLASS as the extension of `classy_reio`. All other metadata is in pyproject.toml."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Distribution, Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

sys.path.insert(0, str(Path(__file__).resolve().parent / "class_patch"))
import sources

JOBS = min(os.cpu_count() or 1, 8)
DATA_FOLDERS = ("bbn", "distortions", "heating", "HyRec2020")
HEADER_FOLDERS = ("heating", "RecfastCLASS", "HyRec2020", "HMcode", "Halofit")
# These flags leave every result bit for bit as in stock classy.
MAKE_OPTIONS = ("OPTFLAG=-O3 -fno-math-errno -fvisibility=hidden", "CLASSDIR=.", "ARFLAG=rc")


class BuildClass(build_ext):
    """Compiles in a scratch folder, then moves the wrapper, its data and the extension into the package."""

    def run(self) -> None:
        target = Path(self.get_ext_fullpath(self.extensions[0].name))
        inputs = [Path(__file__), Path(sources.__file__), sources.PATCH, *sources.HERE.glob("*.[ch]")]
        if target.exists() and all(path.stat().st_mtime < target.stat().st_mtime for path in inputs):
            return
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch)
            sources.prepare(tree)
            library = self.compile(tree)
            install_runtime(tree, target.parent)
            # A running process may have the old library mapped, so it is replaced, never overwritten.
            Path(shutil.copy(library, target.with_suffix(".new.so"))).replace(target)

    def compile(self, tree: Path) -> str:
        wrapper = tree / "python/classy"
        generator = tree / "python/classy_auto_gen/generator/generate_main.py"
        subprocess.run([sys.executable, generator], check=True)
        extension = Extension(
            self.extensions[0].name,
            [str(wrapper / "classy_auto.pyx")],
            include_dirs=[np.get_include(), str(tree / "include"), str(wrapper)]
            + [str(tree / "external" / name) for name in HEADER_FOLDERS],
            extra_objects=[str(tree / "libclass.a")],
            extra_compile_args=["-std=c++11", "-O1", "-g0", "-w"],
            extra_link_args=["-pthread"],
            language="c++",
        )
        environment = os.environ | {"CCFLAG": "-fPIC", "PYTHON": sys.executable, "MAKEFLAGS": ""}
        command = ["make", "-s", f"-j{JOBS}", "libclass.a", *MAKE_OPTIONS]
        with subprocess.Popen(command, cwd=tree, env=environment) as make:
            extensions = cythonize([extension], include_path=[str(wrapper)], language_level=3)
        if make.returncode:
            sys.exit("CLASS did not compile. It needs make and a C and C++ compiler.")

        builder = build_ext(Distribution({"ext_modules": extensions}))
        builder.build_lib = builder.build_temp = str(tree / "build")
        builder.ensure_finalized()
        builder.run()
        return builder.get_ext_fullpath(extension.name)


def install_runtime(tree: Path, package: Path) -> None:
    """Copy the Python half of the wrapper, and the tables that CLASS reads as it runs."""
    for name in DATA_FOLDERS:
        folder = package / "external" / name
        folder.mkdir(parents=True, exist_ok=True)
        for path in (tree / "external" / name).iterdir():
            if path.suffix in (".dat", ".py"):
                copy_if_changed(path, folder / path.name)
    copy_if_changed(tree / "python/classy/classy.py", package / "classy.py")


def copy_if_changed(source: Path, target: Path) -> None:
    if not (target.exists() and target.read_bytes() == source.read_bytes()):
        shutil.copyfile(source, target)


def packages() -> list[str]:
    """Every package. Those outside eor_gp/ are mapped to their folders in pyproject.toml.

    The links eor_gp/sims and eor_gp/data only serve type checkers and editors.
    """
    library = find_packages(include=["eor_gp", "eor_gp.*"], exclude=["eor_gp.sims*", "eor_gp.data"])
    simulation = [f"eor_gp.{name}" for name in find_packages(include=["sims", "sims.*"])]
    return ["classy_reio", "eor_gp.data", "eor_gp.montepython_likelihoods", *library, *simulation]


setup(
    packages=packages(),
    ext_modules=[Extension("classy_reio.classy_auto", [])],
    cmdclass={"build_ext": BuildClass},
)
