import numpy as np

from eor_gp.figures.emulator import draw_validation
from eor_gp.reionization.emulator_tables import load_held_out


def test_the_figures_of_the_paper_show_the_held_out_points(tmp_path, drawn):
    held = load_held_out()
    draw_validation(tmp_path, held)
    observables = {"fig1_auto": "delta2_21", "fig2_cross": "delta2_cross", "fig3_bias": "bias2"}
    for (stem, name), examples in zip(observables.items(), drawn["fig4_examples"].axes, strict=True):
        true = np.abs(getattr(held.true, name))
        predicted = np.abs(getattr(held.predicted, name))
        for axes, column in zip(drawn[stem].axes, range(3, 9), strict=True):
            np.testing.assert_array_equal(axes.lines[1].get_data(), (true[:, column], predicted[:, column]))
        first_example = np.abs(held.true.Q_HI - 0.15).argmin()
        np.testing.assert_array_equal(examples.lines[0].get_ydata(), true[first_example, 3:9])
        np.testing.assert_array_equal(examples.lines[1].get_ydata(), predicted[first_example, 3:9])
    (axes,) = drawn["fig6_neutral_fraction"].axes
    np.testing.assert_array_equal(axes.lines[1].get_data(), (held.true.Q_HI, held.points["predicted_Q_HI"]))
