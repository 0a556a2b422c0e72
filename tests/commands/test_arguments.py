import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.commands.arguments import checked_arguments

PUBLIC = {name: getattr(eor_gp, name) for name in eor_gp.__all__}
COMMANDS = {
    name: each
    for name, each in PUBLIC.items()
    if getattr(each, "__module__", "").startswith("eor_gp.commands") and inspect.signature(each).parameters
}


@checked_arguments
def echo(
    output: Path | str = "",
    *,
    count: int = 0,
    sizes: Iterable[float] | float = 0.0,
    form: Literal["a", "b"] = "a",
    flag: bool = False,
):
    return {"output": output, "count": count, "sizes": sizes, "form": form, "flag": flag}


@pytest.mark.parametrize(
    ("name", "given", "arrives"),
    [
        ("count", np.int64(3), 3),
        ("count", 1e5, 100_000),
        ("sizes", np.float32(0.5), 0.5),
        ("sizes", np.array([1, 2]), [1.0, 2.0]),
        ("sizes", (size for size in (1, 2)), [1.0, 2.0]),
        ("flag", np.True_, True),
        ("output", "uv_modern", "uv_modern"),
        ("output", "./uv_modern", "./uv_modern"),
        ("output", "~/out", Path("/home/someone/out")),
        ("output", Path("~/out"), Path("/home/someone/out")),
    ],
)
def test_a_value_arrives_as_the_plain_type(monkeypatch, name, given, arrives):
    monkeypatch.setenv("HOME", "/home/someone")
    found = echo(**{name: given})[name]
    assert (found, type(found)) == (arrives, type(arrives))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cout": 1}, "echo has no option 'cout'. Did you mean 'count'"),
        ({"count": 2.5}, "count must be a whole number, not 2.5"),
        ({"count": "2"}, "count must be a whole number, not '2'"),
        ({"count": True}, "not True"),
        ({"count": np.inf}, "not inf"),
        ({"sizes": [1, "2"]}, "sizes must be a list .* or a number"),
        ({"sizes": np.nan}, "not nan"),
        ({"form": "c"}, "'a' or 'b', not 'c'"),
        ({"flag": "no"}, "True or False"),
        ({"output": 3}, "a path"),
    ],
)
def test_a_wrong_argument_is_named(options, words):
    with pytest.raises(InputError, match=words):
        echo(**options)


def test_a_missing_argument_is_named():
    with pytest.raises(InputError, match="'output'"):
        eor_gp.run("saras")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_refuses_an_option_that_it_lacks(tmp_path, name):
    parameters = inspect.signature(COMMANDS[name]).parameters.values()
    required = [each for each in parameters if each.default is each.empty and each.kind != each.VAR_KEYWORD]
    with pytest.raises(InputError, match="wrokers"):
        COMMANDS[name](**{each.name: str(tmp_path / "out") for each in required}, wrokers=1)
