import json

import numpy as np
import pytest

from eor_gp import load_emulator
from eor_gp.reionization.emulator_tables import FOLDER, load_held_out
from eor_gp.sims.training.campaign import SimulatedPoints
from eor_gp.sims.training.scores import predict_held_out, score


@pytest.mark.slow
def test_the_shipped_emulator_meets_its_targets_on_the_held_out_simulations():
    held = load_held_out()
    points = SimulatedPoints.from_arrays(
        held.points | held.true.arrays() | {"task": np.zeros_like(held.true.Q_HI)}
    )
    scores = score(predict_held_out(load_emulator(), points), 1000)
    main = scores["subsets"]["0.05 < Q_HI < 0.95"]
    assert main["points"] >= 100
    assert (np.array([main["auto"], main["cross"]]) < [1, 3]).all()
    assert max(scores["subsets"]["Q_HI > 0.95"][name][1] for name in ("auto", "cross")) < 5
    assert min(scores["r2"].values()) >= 0.998
    assert scores["largest_error"]["Q_HI, zeta <= 40"] < 0.003
    shipped = json.loads((FOLDER / "scores.json").read_text())
    assert shipped["subsets"]["0.05 < Q_HI < 0.95"]["auto"] == pytest.approx(main["auto"])
