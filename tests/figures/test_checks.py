import numpy as np
import pytest

from eor_gp.checks.influence import Influence, Omission
from eor_gp.checks.predictive import check_predictive
from eor_gp.checks.prior import PriorEffect
from eor_gp.checks.profile import Profile
from eor_gp.checks.tension import Tension, against_cmb
from eor_gp.datasets.tau import load_tau
from eor_gp.figures.checks import MAX_ROWS, draw_check

from support.finished import gaussian_tau, paper_fit
from support.plotted import intervals, row_labels

TAU = gaussian_tau(0.05, 0.002)


def test_predictive_shows_each_pull_in_its_row(tmp_path, drawn):
    result = check_predictive(paper_fit())
    draw_check(result, tmp_path / "figure")
    (axes,) = drawn["figure"].axes
    points, bars = intervals(axes)
    assert row_labels(axes) == [each.label for each in result.measurements]
    np.testing.assert_allclose(points, [(each.pull, row) for row, each in enumerate(result.measurements)])
    np.testing.assert_allclose(bars[..., 0], [(each.lo68, each.hi68) for each in result.measurements])


def test_influence_keeps_the_largest_shifts_of_too_many(tmp_path, drawn):
    def omission(row):
        tau = {key: value + 1e-5 * row for key, value in TAU.statistics.items()}
        return Omission(
            f"row {row}", "eor_uv", tau, shift=1e-5 * row, sigma=row / 50, ess=1e3, method="weights"
        )

    draw_check(Influence(TAU.statistics, [omission(row) for row in range(100)], []), tmp_path / "figure")
    misses, depths = drawn["figure"].axes
    kept = np.arange(100 - MAX_ROWS, 100)
    assert row_labels(misses) == [f"row {row}" for row in kept]
    np.testing.assert_allclose(misses.lines[0].get_xdata(), kept / 50)
    np.testing.assert_allclose(intervals(depths)[0][:, 0], 0.05 + 1e-5 * kept, atol=1e-6)


def test_prior_shows_three_densities(tmp_path, drawn):
    prior, flat = gaussian_tau(0.08, 0.02).histogram(), gaussian_tau(0.052, 0.002).histogram()
    draw_check(PriorEffect(prior, TAU.histogram(), flat, ess=1e3, after_uv=True), tmp_path / "figure")
    left, right = drawn["figure"].axes
    means = [np.average(line.get_xdata(), weights=line.get_ydata()) for line in (left.lines[0], *right.lines)]
    assert means == pytest.approx([0.08, 0.05, 0.052], abs=1e-4)


def test_profile_lies_over_the_posterior_of_a_gaussian(tmp_path, drawn):
    tau = np.linspace(0.045, 0.055, 11)
    draw_check(Profile.through(tau, ((tau - 0.05) / 0.002) ** 2, TAU.histogram()), tmp_path / "figure")
    profile, posterior = drawn["figure"].axes[0].lines[:2]
    np.testing.assert_allclose(np.interp(tau, *posterior.get_data()), profile.get_ydata(), atol=0.1)


def test_tension_shows_each_error_on_its_side(tmp_path, drawn):
    cmb = against_cmb(TAU, load_tau("0.06+0.008-0.004"))
    draw_check(Tension(TAU.statistics, [cmb], None, []), tmp_path / "figure")
    (axes,) = drawn["figure"].axes
    assert intervals(axes)[1][0, :, 0] == pytest.approx([0.056, 0.068])
    assert row_labels(axes) == ["0.06+0.008-0.004 (+2.2\N{GREEK SMALL LETTER SIGMA})"]
