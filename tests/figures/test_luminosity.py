import numpy as np
import pytest

from eor_gp import Parameter, Posterior, Run
from eor_gp.figures import style
from eor_gp.figures.luminosity import draw_luminosity_functions
from eor_gp.inference.fit import Fit

from support.plain_haloes import PlainHaloes, default_prediction
from support.plotted import intervals


@pytest.mark.slow
def test_a_mock_s_bins_lie_on_the_curve_in_a_cosmology_far_from_their_paper_s(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(style, "save", lambda canvas, stem: drawn.append(canvas))
    mock = {"eor_uvlf": {"dataset": "uvlf_binned:Donnan2024", "mock": True}}
    run = Run({"gamma_star": Parameter(0.0, step=0.1)}, {"reio_model": "halo", "h": 0.55}, mock)
    fit = Fit(Posterior(run), {"gamma_star": np.zeros(9)}, np.ones(9), {}, np.zeros(1), True, 2000.0)
    draw_luminosity_functions(fit, tmp_path / "figure")

    panels = drawn[0].axes
    assert [axes.get_legend().get_title().get_text() for axes in panels][::3] == ["$z = 9$", "$z = 12.5$"]
    magnitudes, curve = panels[0].lines[0].get_data()
    np.testing.assert_allclose(
        curve, PlainHaloes(default_prediction(h=0.55, gamma_star=0.0)).phi(9.0, magnitudes, 0.5), rtol=3e-3
    )
    points, _ = intervals(panels[0])
    np.testing.assert_allclose(
        np.log(points[:, 1]), np.interp(points[:, 0], magnitudes, np.log(curve)), atol=5e-3
    )
