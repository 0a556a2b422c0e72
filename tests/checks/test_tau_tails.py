import numpy as np
import pytest

from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.checks.tau_tails import tau_with_tails

from support.finished import exported_density, fractions, integrated, tail_ratios, tanh_run


@pytest.mark.slow
def test_the_exported_tails_are_those_of_a_quadrature(tmp_path):
    """One measurement fixes Q(7), and only a weak one stops a long, early tail of tau that the chain never saw."""
    table = fractions(tmp_path / "q.csv", [(7, 0.7, 0.065, "A"), (12, 0.05, 0.3, "B")])
    fit = integrated(tanh_run(table, reionization_width=1.5), count=2000)
    on_grid = fit.posterior.evaluate(np.linspace(4, 20, 8001)[:, None], ("tau_reio",))
    tau = on_grid["tau_reio"]
    truth = np.exp(on_grid["eor_qhii"])
    assert truth[tau > fit.samples["tau_reio"].max()].sum() > 2e-4 * truth.sum()

    formula = exported_density(
        TauLikelihood.fit(tau_with_tails(fit).samples).expression(), tau
    ) * np.gradient(tau)
    assert np.abs(np.log(tail_ratios(formula, truth))).max() < np.log(1.5)
