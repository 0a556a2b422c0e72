"""A cache of compiled kernels that is missing or damaged costs time and nothing else."""

import importlib.util
import sys

import numba
import pytest

pytestmark = pytest.mark.slow  # they compile kernels
SOURCE = """
from eor_gp.base.kernels import kernel

@kernel()
def square(x):
    return x * x

@kernel(inline="always")
def plus_one(x):
    return x + 1

@kernel()
def outer(x):
    return plus_one(square(x))
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The folder in which numba keeps the kernels of `SOURCE`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "loops.py").write_text(SOURCE)
    return tmp_path / "__pycache__"


def run_afresh(cache):
    """Declare the kernels again, as a new process would, check their result, and say whether the cache served."""
    spec = importlib.util.spec_from_file_location("loops", cache.parent / "loops.py")
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "loops", module)
        spec.loader.exec_module(module)
        assert module.outer(3) == 10
    assert not module.plus_one.dispatcher.signatures  # it was inlined
    return bool(module.outer.dispatcher.stats.cache_hits)


def zero_machine_code(content):
    """Damage that leaves the file's structure whole."""
    start = len(content) // 8
    return content[:start] + bytes(200) + content[start + 200 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[: len(content) // 2]),
        ("nbc", lambda content: content[::-1]),
        ("nbc", zero_machine_code),
    ],
)
def test_a_damaged_cache_is_replaced(cache, suffix, damage):
    assert not run_afresh(cache)
    for file in cache.glob(f"*.{suffix}"):
        file.write_bytes(damage(file.read_bytes()))
    assert not run_afresh(cache)
    assert run_afresh(cache)


def test_kernels_run_without_any_place_for_a_cache(cache, monkeypatch):
    cache.touch()  # no folder can be made here, even by root
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("HOME", str(cache))
    assert not run_afresh(cache)
    assert not run_afresh(cache)


def test_kernels_run_if_the_files_of_the_cache_cannot_be_read_or_replaced(cache):
    run_afresh(cache)
    for file in list(cache.glob("*.nbi")):
        file.unlink()
        file.mkdir()
    assert not run_afresh(cache)
