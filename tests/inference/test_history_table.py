"""history.csv and the figure of the ionizing background, for a fit whose samples are known."""

import numpy as np
import pytest
from scipy.stats import norm

from eor_gp import Parameter, Posterior, Run, Theory
from eor_gp.figures.radiation import draw_radiation
from eor_gp.inference.fit import Fit
from eor_gp.inference.folder.history_table import Z, write_history_table
from eor_gp.theory.radiation import Radiation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fit():
    """log10_fesc_xi is 25.0 +- 0.1. Every curve rises with it, so its quantiles are theirs."""
    run = Run({"log10_fesc_xi": Parameter(25.0, step=0.1)}, {"reio_model": "sinks"}, {"eor_igm": {}})
    values = norm.ppf((np.arange(2000) + 0.5) / 2000, 25.0, 0.1)
    return Fit(Posterior(run), {"log10_fesc_xi": values}, np.ones(2000), {}, values[:1], True, 2000.0)


def at(efficiency):
    return Theory({"reio_model": "sinks", "log10_fesc_xi": efficiency}).predict()


@pytest.mark.parametrize(("suffix", "efficiency"), [("", 25.0), ("_hi68", 25.1), ("_lo95", 24.804)])
def test_each_column_is_the_curve_at_that_quantile(fit, tmp_path, suffix, efficiency):
    write_history_table(fit, tmp_path / "history.csv")
    table = np.genfromtxt(tmp_path / "history.csv", delimiter=",", names=True)
    expected = at(efficiency)
    assert table.dtype.names[:2] == ("z", "Q_mass")
    np.testing.assert_allclose(table["Q_mass" + suffix], expected.history.Q(Z)[0], atol=2e-3)
    np.testing.assert_allclose(table["Q_volume" + suffix], expected.volume_Q(Z)[0], atol=2e-3)
    np.testing.assert_allclose(table["x_e" + suffix], expected.history.xe(Z)[0], atol=2e-3)
    assert table["tau" + suffix][-1] == pytest.approx(expected.history.tau_reio.item(), abs=3e-5)
    assert table["log10_ndot" + suffix][60] == pytest.approx(efficiency + 26.1, abs=1e-3)  # at z = 6


def test_the_optical_depth_up_to_a_redshift_is_class_s():
    prediction = at(25.0)
    thermodynamics = prediction.classy(["thermodynamics"]).get_thermodynamics()
    z = [3.0, 6.0, 8.0, 15.0]
    expected = np.interp(z, thermodynamics["z"], -np.log(np.maximum(thermodynamics["exp(-kappa)"], 1e-300)))
    assert prediction.history.optical_depth(z)[0] == pytest.approx(expected, abs=3e-5)


def test_the_figure_shows_the_median_rate_path_and_emissivity_over_their_data(fit, tmp_path, drawn):
    draw_radiation(fit, tmp_path / "background")
    rate, path, emissivity = drawn["background"].axes
    z, median_rate = rate.lines[0].get_data()
    expected = at(25.0).of(Radiation(tuple(z)))
    np.testing.assert_allclose(median_rate, np.log10(expected.photoionization_rate[0]), atol=2e-3)
    np.testing.assert_allclose(path.lines[0].get_ydata(), np.log10(expected.mean_free_path[0]), atol=2e-3)
    assert path.containers[0].lines[0].get_ydata()[0] == pytest.approx(
        np.log10(9.33)
    )  # Zhu et al. at z = 5.08
    assert emissivity.get_legend().get_title().get_text() == "not fitted"
