import numpy as np
import pytest

from eor_gp import Theory
from eor_gp.figures.spectra import draw_electrons, draw_polarization


def test_polarization_is_drawn_as_band_powers_with_their_ratio(tmp_path, drawn):
    ell = np.maximum(np.arange(200), 1)
    flat = 2 * np.pi / (ell * (ell + 1))
    draw_polarization({"ours": 0.06 * flat, "tanh": 0.04 * flat}, tmp_path / "ee")
    top, bottom = drawn["ee"].axes
    assert [line.get_ydata() for line in top.lines] == [pytest.approx(0.06), pytest.approx(0.04)]
    assert bottom.lines[0].get_ydata() == pytest.approx(1.5)
    band = bottom.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 12, 1].max() == pytest.approx(1 + np.sqrt(2 / 25))


def test_electrons_are_half_way_up_at_each_midpoint(tmp_path, drawn):
    histories = {f"z = {z}": Theory({"z_reio": z}).predict().history for z in (7, 9)}
    draw_electrons(histories, tmp_path / "xe")
    for z, line in zip((7, 9), drawn["xe"].axes[0].lines, strict=True):
        assert line.get_label() == f"z = {z}"
        assert np.interp(z, *line.get_data()) == pytest.approx(1.08 / 2, abs=0.005)
