import matplotlib
import pytest
from matplotlib.image import imread

from eor_gp.figures.style import figure, literal

TYPED = ["_a $\\bad{ 50% [b]x", "$\\q^ $", "x_1^2"]


@pytest.mark.slow
def test_users_text_and_settings_stop_no_figure_and_the_settings_come_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no LaTeX
    with matplotlib.rc_context({"text.usetex": True, "savefig.dpi": 10}):
        with figure(tmp_path / "a.b", width=2, height=1, warning=TYPED[1]) as canvas:
            axes = canvas.subplots()
            for text in TYPED:
                axes.plot([], [], label=literal(text))
            legend = axes.legend()
        assert matplotlib.rcParams["text.usetex"]
    assert len(legend.texts) == len(TYPED)
    assert imread(tmp_path / "a.b.png").shape[:2] == (200, 400)
    assert (tmp_path / "a.b.pdf").read_bytes().startswith(b"%PDF")
