from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eor_gp import load_emulator
from eor_gp.sims.training.design import DEFAULT_RANGES, Design


def test_the_design_fills_its_box_evenly_with_fresh_seeds():
    design = Design()
    tasks = [design.task("training", i) for i in range(16)]
    assert (
        np.histogram([task.cosmology["h"] for task in tasks], 16, DEFAULT_RANGES["h"])[0].tolist() == [1] * 16
    )
    held = design.task("held-out", 0)
    assert [epoch.parameters["z"] for epoch in held.epochs[1:]] == [6, 7, 9, 12]
    seeds = [seed for task in (*tasks, held) for seed in task.seeds]
    assert len({np.random.SeedSequence(seed).generate_state(1)[0] for seed in seeds}) == 26
    assert replace(design, seed=2).task("training", 0).cosmology != tasks[0].cosmology


@given(st.floats(0, 1), st.floats(11, 12), st.floats(-12, -0.5))
def test_the_design_asks_for_no_more_than_the_largest_zeta(quantile, log10_Mmin, log10_fcoll):
    Q_HI = Design().neutral_fraction(quantile, log10_Mmin, 10**log10_fcoll)
    assert 0 < Q_HI <= 1
    assert 1000 * 10**log10_fcoll + 1e-14 >= 1 - Q_HI


def test_the_default_design_is_that_of_the_shipped_emulator():
    assert Design.from_record(load_emulator().provenance["design"]) == Design()
