"""Each test of convergence, on draws that are made to fail it alone."""

import numpy as np
import pytest
from scipy import stats

from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.sampling.convergence import judge
from eor_gp.inference.sampling.diagnosis import Problem
from eor_gp.inference.sampling.draws import Draws
from eor_gp.inference.sampling.populations import Effort, Population, State
from eor_gp.inference.sampling.target import Target
from eor_gp.inference.sampling.walkers import Cost

from support.known_targets import box

COUNT = 2000
TARGET = Target.of(None, box([0, 0], 1))
NORMAL = stats.norm()


def draws(rng, second=NORMAL, ln_weight=0.0):
    points = np.column_stack([rng.normal(size=COUNT), second.rvs(size=COUNT, random_state=rng)])
    return Draws(points, rng.normal(size=COUNT), points, np.full(COUNT, ln_weight), np.zeros(COUNT), COUNT)


def verdict(first, second, ess=2000, **findings):
    """For two populations, each with the draws of two rounds."""
    populations = (Population(None, tuple(first)), Population(None, tuple(second)))
    with batch_arithmetic():
        return judge(State(populations, rounds=2, effort=Effort(COUNT), cost=Cost(), **findings), TARGET, ess)


def failures(found):
    return [(problem.parameter, problem.cause) for problem in found.problems]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("second", [NORMAL, stats.cauchy(), stats.bernoulli(0.02), stats.bernoulli(0.0)])
def test_good_draws_pass_whatever_their_distribution(rng, second):
    found = verdict(*[[draws(rng, second), draws(rng, second)] for _ in range(2)])
    assert failures(found) == []
    assert found.ess == pytest.approx(4 * COUNT, rel=0.15)


@pytest.mark.parametrize("other", [stats.norm(0.15), stats.norm(0, 1.15), stats.truncnorm(-2, 2, scale=1.1)])
def test_populations_must_agree_in_means_widths_and_tails(rng, other):
    found = verdict([draws(rng), draws(rng)], [draws(rng, other), draws(rng, other)])
    assert failures(found) == [("x2", "populations_disagree")]


def test_populations_must_agree_in_the_integral(rng):
    found = verdict([draws(rng), draws(rng)], [draws(rng, ln_weight=0.2), draws(rng, ln_weight=0.2)])
    assert failures(found) == [("ln posterior", "populations_disagree")]


def test_tails_that_both_populations_cut_alike_show_by_their_growth(rng):
    cut = stats.truncnorm(-2.2, 2.2)
    found = verdict([draws(rng, cut), draws(rng)], [draws(rng, cut), draws(rng)])
    assert failures(found) == [("x2", "still_growing")]


def test_the_effective_samples_must_be_reached(rng):
    found = verdict([draws(rng), draws(rng)], [draws(rng), draws(rng)], ess=10_000)
    assert [problem.cause for problem in found.problems] == ["too_few_samples"]


def test_what_the_walkers_found_stops_good_draws(rng):
    found = verdict(
        [draws(rng), draws(rng)], [draws(rng), draws(rng)], findings=(Problem("x1", "missed_mode", ""),)
    )
    assert failures(found) == [("x1", "missed_mode")]
