import numpy as np
import pytest
from scipy import stats

from eor_gp.checks.tau import TauSamples
from eor_gp.checks.tau_likelihood import TauLikelihood

from support.finished import exported_density, tail_ratios

GRID = np.linspace(0.0, 0.3, 15_001)


def mixture(*parts):
    return sum(share * part.pdf(GRID) for share, part in parts)


DENSITIES = {
    "gaussian": stats.norm(0.05, 0.002).pdf(GRID),
    "lognormal": stats.lognorm(0.6, 0.05, 0.003).pdf(GRID),
    "skewed": stats.skewnorm(-3, 0.06, 0.004).pdf(GRID),
    "student": stats.t(4, 0.05, 0.001).pdf(GRID),
    "two peaks": mixture((0.5, stats.norm(0.05, 0.002)), (0.5, stats.norm(0.065, 0.003))),
    "faint shelf": mixture((0.998, stats.norm(0.055, 0.002)), (0.002, stats.expon(0.055, 0.01))),
}


@pytest.mark.parametrize("name", DENSITIES)
def test_the_formula_follows_a_known_density_and_its_tails(name):
    density = DENSITIES[name]
    likelihood = TauLikelihood.fit(TauSamples(GRID, density, ess=1e6))
    formula = exported_density(likelihood.expression(), GRID)
    ratios = tail_ratios(formula, density)
    assert max(ratios.max(), 1 / ratios.min()) < 1.2
    assert likelihood.mismatch == pytest.approx(max(ratios.max(), 1 / ratios.min()), abs=0.1)
    bulk = density > 0.1 * density.max()
    assert np.ptp(np.log(formula[bulk] / density[bulk])) < 0.3
    assert formula.max() == pytest.approx(1, abs=0.005)
