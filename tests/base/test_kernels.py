"""Kernels give the same results as plain Python, with which one-point commands start sooner."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eor_gp
from eor_gp.base.kernels import interpreted

pytestmark = pytest.mark.slow


@given(st.sampled_from(["reconstruction", "saras", "gp_table1_a_planck", "z7"]), st.integers(0, 2**31))
def test_interpreted_is_compiled(posteriors, name, seed):
    posterior = posteriors(name)
    point = posterior.box.draw(1, np.random.default_rng(seed))
    with interpreted():
        plain = posterior.evaluate(point, posterior.run.derived)
    for key, compiled in posterior.evaluate(point, posterior.run.derived).items():
        np.testing.assert_allclose(plain[key], compiled, rtol=1e-9, atol=1e-9, err_msg=key)


@pytest.fixture(scope="module")
def posteriors():
    return cache(lambda name: eor_gp.Posterior(eor_gp.read_param(name)))


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize("command", ["history h.txt", "emulate", "mock -p saras -o out", "uv-density uv17_a"])
def test_a_command_for_one_point_starts_no_compiler(tmp_path, command):
    (tmp_path / "h.txt").write_text("z Q\n0 1\n6 1\n9 0\n")
    loaded = python("-X", "importtime", "-m", "eor_gp", *command.split(), cwd=tmp_path).stderr
    assert " numpy\n" in loaded
    assert not [name for name in ("numba", "matplotlib") if f" {name}\n" in loaded]


def test_a_second_process_compiles_nothing():
    script = """from numba.core import event
import eor_gp, numpy as np
with event.install_recorder("numba:compile") as compiled:
    for name in ("saras", "z7"):
        posterior = eor_gp.Posterior(eor_gp.read_param(name))
        posterior.evaluate(posterior.box.draw(3, np.random.default_rng(0)), posterior.run.derived)
    eor_gp.sims.ionize(np.zeros((4, 4, 4)), np.eye(64)[0].reshape(4, 4, 4), 5)
print(len(compiled.buffer))"""
    # The first process compiles only if no other test has filled the cache.
    compilations = (python("-c", script).stdout for _ in range(2))
    assert "0\n" in compilations
