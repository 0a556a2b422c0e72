"""Imports point down the layers."""

import ast
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [{"cli"}, {"commands"}, {"adapters", "figures"}, {"inference"}, {"likelihoods"}, {"theory"}]
LAYERS += [{"reionization"}, {"base"}, {"data"}]


def allowed(layer):
    if layer == "sims":
        return {"sims", "reionization", "base", "data"}
    height = next(index for index, names in enumerate(LAYERS) if layer in names)
    return set().union(*LAYERS[height:], {"sims"} if height < 2 else ())


def imported(file, layer):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), f"eor_gp.{layer}")
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_layer_above_it():
    files = [*ROOT.glob("eor_gp/*/*.py"), *ROOT.glob("sims/*.py")]
    upward = [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in files
        if file.parent.name != "cli"
        for name in imported(file, file.parent.name)
        if name.split(".")[0] == "eor_gp" and [*name.split("."), ""][1] not in allowed(file.parent.name)
    ]
    assert len(files) > 50 and not upward
