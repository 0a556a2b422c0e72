"""Imports point down the layers."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"cli"},
    {"commands"},
    {"adapters", "figures", "reports"},
    {"checks"},
    {"inference"},
    {"likelihoods"},
    {"theory"},
    {"reionization"},
    {"datasets"},
    {"base"},
    {"data"},
]
FILES = {
    **{file: file.relative_to(ROOT).parent.parts for file in ROOT.glob("eor_gp/*/**/*.py")},
    **{file: ("eor_gp", *file.relative_to(ROOT).parent.parts) for file in ROOT.glob("sims/**/*.py")},
}


def allowed(layer):
    """The packages that one may import. The simulation stands just above `theory`."""
    if layer == "sims":
        return {"sims"} | allowed("theory")
    height = next(index for index, names in enumerate(LAYERS) if layer in names)
    below = set().union(*LAYERS[height:])
    return below | {"sims"} if layer in ("cli", "commands") else below


def imported(file, package):
    """The full name of everything that a file imports."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_layer_above_it():
    upward = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file, package in FILES.items()
        if package[1] != "cli"
        for name in imported(file, ".".join(package))
        if name.split(".")[0] == "eor_gp" and [*name.split("."), ""][1] not in allowed(package[1])
    ]
    assert not upward


def test_the_layer_test_sees_sub_packages():
    assert ("eor_gp", "inference", "sampling") in FILES.values()
    assert ("eor_gp", "sims", "box") in FILES.values()


def test_no_test_imports_a_benchmark():
    benchmarks = {file.stem for file in ROOT.glob("benchmarks/*.py")} | {"benchmarks"}
    used = {name.split(".")[0] for file in ROOT.glob("tests/**/*.py") for name in imported(file, "tests")}
    assert not used & benchmarks
