from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from eor_gp.base.numerics import batch_arithmetic
from eor_gp.inference.sampling.proposal import TrainingSet, fit_proposal
from eor_gp.inference.sampling.target import Guides, Target
from eor_gp.inference.sampling.weights import effective_size, normalised

from support import known_targets as known

COUNT = 1500


@pytest.fixture(autouse=True)
def quiet_arithmetic():
    with batch_arithmetic():
        yield


def fitted(points, target):
    training = TrainingSet(points, np.full(len(points), 1 / len(points)), len(points))
    return fit_proposal(training, target, np.random.default_rng(0))


def kinds(proposal):
    return {type(warp).__name__ for warp in proposal.warps}


@pytest.fixture(scope="module")
def with_many_warps():
    """Samples with a bound, a skew, a ridge, two modes, a guide and a linear parameter."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(COUNT, 7))
    x[:, 0] = rng.beta(1, 2, COUNT)
    x[:, 1] = x[:, 2] ** 2 + 0.05 * x[:, 1]
    x[:, 3] = np.exp(0.5 * x[:, 3])
    x[:, 4] = 0.2 * x[:, 4] + np.sign(rng.normal(size=COUNT))
    x[:, 5] = 0.1 * x[:, 5] + np.sin(3 * x[:, 6])
    limits = known.box(np.full(7, 0.5), 1.0).with_columns([0], lower=0.0, upper=1.0)
    guides = Guides(lambda points: np.sin(3 * points[:, 6:]), followers=np.arange(7) < 6)
    target = replace(Target.of(None, limits), linear=np.arange(7) == 6, guides=guides)
    with batch_arithmetic():
        return fitted(x, target), x


@pytest.fixture(scope="module")
def with_funnel():
    """Two of six parameters flare."""
    x = np.random.default_rng(0).normal(size=(COUNT, 6))
    x[:, 3:5] *= np.exp(x[:, 5:6])
    with batch_arithmetic():
        return fitted(x, Target.of(None, known.box(np.zeros(6), 1.0))), x


@pytest.mark.parametrize(
    ("case", "warps"), [("with_many_warps", {"Following", "Shear", "Marginal"}), ("with_funnel", {"Funnel"})]
)
def test_the_warps_have_the_inverse_and_the_jacobian_that_they_claim(case, warps, request):
    proposal, points = request.getfixturevalue(case)
    assert kinds(proposal) >= warps
    drawn = proposal.draw(20, np.random.default_rng(1))
    np.testing.assert_allclose(proposal.locate(drawn.points).ln_proposal, drawn.ln_proposal, atol=1e-5)
    for point in points[:5]:
        located = proposal.locate(np.vstack([point, point + 1e-7 * np.eye(len(point))]))
        slopes = (located.latent[1:] - located.latent[0]) / 1e-7
        assert np.linalg.slogdet(slopes)[1] == pytest.approx(located.ln_jacobian[0], abs=1e-3)


def test_steps_leave_the_proposal_as_it_is(with_many_warps):
    proposal, _ = with_many_warps
    rng = np.random.default_rng(2)
    moved = proposal.draw(3000, rng)
    for _ in range(10):
        moved = proposal.step(moved, np.minimum(rng.uniform(0, 1.2, 3000), 1), rng)
    fresh = proposal.draw(3000, rng)
    assert stats.ks_2samp(moved.ln_proposal, fresh.ln_proposal).pvalue > 1e-3
    assert stats.ks_2samp(moved.latent, fresh.latent).pvalue.min() > 1e-3


def test_a_rotated_ridge_is_covered_far_beyond_its_samples():
    case = known.ridge(6, 0.03).rotated(3)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(COUNT, 6))
    points[:, 0] = stats.truncnorm.rvs(-1.5, 1.5, size=COUNT, random_state=rng)
    points[:, 1] = points[:, 0] ** 2 + 0.03 * points[:, 1]
    drawn = case.plain(fitted(points @ case.matrix, case.target).draw(20_000, rng).points)
    far = drawn[(np.abs(drawn[:, 0]) > 2) & (np.abs(drawn[:, 0]) < 3)]
    assert np.sum(np.abs(far[:, 1] - far[:, 0] ** 2) < 0.06) > 10


def test_a_rotated_funnel_is_opened():
    case = known.funnel(10).rotated(3)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(COUNT, 10))
    points[:, 0] *= 3
    points[:, 1:] *= np.exp(points[:, :1] / 2)
    drawn = fitted(points @ case.matrix, case.target).draw(4000, rng)
    ln_weights = case.target.evaluate(drawn.points)[0] - drawn.ln_proposal
    assert np.median(ln_weights) == pytest.approx(0, abs=0.3)


def test_independent_pairs_get_a_mixture_each():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(COUNT, 4))
    for pair in (slice(0, 2), slice(2, 4)):
        points[:, pair] *= np.where(rng.random((COUNT, 1)) < 0.5, 1.0, 5.0)
    proposal = fitted(points, Target.of(None, known.box(np.zeros(4), 1.0)))
    assert sorted(sorted(block.columns) for block in proposal.blocks) == [[0, 1], [2, 3]]


def test_coefficients_that_are_correlated_with_nothing_cost_little():
    rng = np.random.default_rng(0)
    target = replace(Target.of(None, known.box(np.zeros(42), 1.0)), linear=np.arange(42) >= 2)
    drawn = fitted(rng.normal(size=(500, 42)), target).draw(4000, rng)
    weights = normalised(-0.5 * np.sum(drawn.points**2, axis=1) - drawn.ln_proposal)
    assert effective_size(weights) > 0.5 * 4000  # the sample covariance would give exp(-42^2 / 1000) = 0.17
