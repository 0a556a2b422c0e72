from dataclasses import replace

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.base import formats
from eor_gp.base.storage import read_arrays, write_arrays
from eor_gp.inference.sampling.checkpoint import read_checkpoint
from eor_gp.inference.sampling.sampler import sample
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.sampling.target import Target

from support.known_targets import box

ONE_ROUND = Sampling(max_steps=1)
NORMAL = Target.of(lambda x: -0.5 * x[:, 0] ** 2, box([0], 1, -6, 6))
SHIFTED = replace(NORMAL, log_density=lambda x: -0.5 * (x[:, 0] - 0.5) ** 2)


def mean(samples):
    return np.average(samples.values[:, 0], weights=samples.weights)


def test_a_killed_run_resumes_to_the_result_that_it_would_have_had(tmp_path):
    path = tmp_path / "c.npz"
    sampling = Sampling(ess=20_000)
    evaluated = []

    def dies_after_its_first_round(x):
        if path.exists():
            raise KeyboardInterrupt
        return NORMAL.log_density(x)

    def counted(x):
        evaluated.append(len(x))
        return NORMAL.log_density(x)

    with pytest.raises(KeyboardInterrupt):
        sample(replace(NORMAL, log_density=dies_after_its_first_round), sampling, checkpoint=path)
    resumed = sample(replace(NORMAL, log_density=counted), sampling, checkpoint=path)
    whole = sample(NORMAL, sampling)
    np.testing.assert_array_equal(resumed.values, whole.values)
    np.testing.assert_array_equal(resumed.weights, whole.weights)
    assert resumed.cost == whole.cost
    assert sum(evaluated) < whole.cost.evaluations - 5000


def test_a_finished_run_is_read_back_or_carried_on_to_more_samples(tmp_path):
    path = tmp_path / "c.npz"
    first = sample(NORMAL, checkpoint=path)
    np.testing.assert_array_equal(sample(NORMAL, checkpoint=path).weights, first.weights)
    assert sample(NORMAL, Sampling(ess=2 * first.ess), checkpoint=path).ess >= 2 * first.ess


def test_a_checkpoint_of_another_posterior_is_refused(tmp_path):
    sample(NORMAL, ONE_ROUND, checkpoint=tmp_path / "c.npz")
    with pytest.raises(InputError, match=r"c\.npz was sampled with other data"):
        sample(SHIFTED, checkpoint=tmp_path / "c.npz")


def test_on_a_changed_surrogate_only_the_walkers_are_kept(tmp_path):
    sample(replace(NORMAL, on_surrogate=True), checkpoint=tmp_path / "c.npz")
    resumed = sample(replace(SHIFTED, on_surrogate=True), checkpoint=tmp_path / "c.npz")
    assert resumed.converged
    assert mean(resumed) == pytest.approx(0.5, abs=0.06)


def test_the_chain_of_format_1_becomes_one_population(tmp_path):
    path = tmp_path / "c.npz"
    points = np.random.default_rng(0).normal(size=(40, 256, 1))
    arrays = {"chain": NORMAL.box.free(points), "counts": [10**6, 7]}
    write_arrays(path, replace(formats.CHECKPOINT, format=1), arrays)
    [population] = read_checkpoint(path, NORMAL).populations
    np.testing.assert_allclose(population.trail.points[-1], points[-1])

    resumed = sample(NORMAL, checkpoint=path)
    assert resumed.converged
    assert resumed.cost.evaluations > 10**6
    assert read_arrays(path, formats.CHECKPOINT)[1]["format"] == 2


def test_a_file_that_lacks_arrays_is_refused(tmp_path):
    write_arrays(tmp_path / "c.npz", formats.CHECKPOINT, {})
    with pytest.raises(InputError, match=r"c\.npz is damaged"):
        sample(NORMAL, checkpoint=tmp_path / "c.npz")
