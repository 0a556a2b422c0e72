import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from eor_gp import Parameter, Posterior, Run
from eor_gp.base.numerics import batch_arithmetic
from eor_gp.base.parallel import SERIAL, Parallel, local_processes
from eor_gp.inference.reconstruction import model_run
from eor_gp.inference.sampling import workers
from eor_gp.inference.sampling.box import Box
from eor_gp.inference.sampling.conditioning import Conditioned
from eor_gp.inference.sampling.target import Target
from eor_gp.inference.sampling.workers import Workers
from eor_gp.inference.surrogate.training import stepped_surrogate

BOX = Box.of({"x": Parameter(0.0, step=1.0)})


@pytest.fixture(autouse=True)
def console_restored(monkeypatch):
    """Jobs in threads can leave it quiet."""
    monkeypatch.setattr(workers.console, "quiet", False)


def thread_of_job(target):
    return threading.get_ident()


@pytest.mark.slow
def test_another_process_gives_a_gp_and_a_surrogate_the_same_density_to_the_last_bit():
    def evaluate(target, seed):
        return os.getpid(), target.log_density(target.box.draw(64, np.random.default_rng(seed)))

    with_gp = Conditioned(Posterior(model_run("gp", {"eor_uv": {}, "eor_qhii": {}}, {})))
    midpoint = {"z_reio": Parameter(7.7, lower=7, upper=8, step=0.1)}
    with_cmb = Posterior(Run(midpoint, {}, {"eor_planck_mock": {"l_max": 20}}))
    with_cmb = with_cmb.with_solver(stepped_surrogate(with_cmb, with_cmb.box.start, SERIAL))
    with local_processes(1) as pool, batch_arithmetic():
        for density in (with_gp, with_cmb):
            target = Target.of(density, density.box)
            [(process, there)] = Workers(target, Parallel(pool)).map(evaluate, [(1,)])
            assert process != os.getpid()
            np.testing.assert_array_equal(there, evaluate(target, 1)[1])


def test_local_processes_are_spared_short_work_and_get_long_work(monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        local = Parallel(pool, size=2, local_cores=2)
        monkeypatch.setattr(workers, "_PATIENCE", 1e9)
        short = Workers(Target.of(np.negative, BOX), local)
        assert short.map(thread_of_job, [(), ()]) == [threading.get_ident()] * 2
        monkeypatch.setattr(workers, "_PATIENCE", 0.0)
        long = Workers(Target.of(np.negative, BOX), local)
        assert any(long.map(thread_of_job, [()]) != [threading.get_ident()] for _ in range(10**6))


def test_a_target_that_cannot_be_pickled_is_sampled_in_this_process(capsys):
    lock = threading.Lock()
    with ThreadPoolExecutor(1) as pool:
        pooled = Workers(Target.of(lambda points: lock and points, BOX), Parallel(pool))
        assert pooled.map(thread_of_job, [()]) == [threading.get_ident()]
    assert "one process samples it" in capsys.readouterr().err
