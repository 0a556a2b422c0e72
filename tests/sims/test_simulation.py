import numpy as np
import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.sims import Box, InitialConditions, OwnDensity, Simulation, SourceGrid, SourceModel, ionize

from support.boxes import DELTA, FCOLL

pytestmark = pytest.mark.slow  # they compile kernels
SMALL = InitialConditions(Box(32, 16, 32))


def test_the_fiducial_model_has_the_neutral_fractions_of_the_paper_and_the_spectra_of_the_emulator():
    results = Simulation(matter=InitialConditions(fixed=True), sources=SourceGrid(zeta=[10, 15, 20])).run()
    models = [result.spectra.summary() for result in results]
    assert [model["Q_HI"] for model in models] == pytest.approx([0.65, 0.47, 0.29], abs=0.015)
    assert models[0]["k"] == pytest.approx([0.105, 0.159, 0.242, 0.366, 0.555, 0.842], abs=1e-3)
    for result, model in zip(results, models, strict=True):
        assert model["mean_Tb"] == pytest.approx(23.946 * model["Q_HI"], rel=1e-4)
        emulated = eor_gp.emulate(zeta=result.zeta)
        for name in ("delta2_21", "delta2_cross", "bias2"):
            np.testing.assert_allclose(model[name], emulated[name], rtol=0.08)


def test_many_models_are_the_single_ones_and_the_limits_are_exact():
    many = Simulation(matter=SMALL, sources=SourceGrid(Q_HI=[1, 0.4, 0], log10_Mmin=[8, 10])).run()
    assert [result.spectra.Q_HI for result in many] == pytest.approx([1, 0.4, 0] * 2, abs=1e-6)
    one = Simulation(matter=SMALL).ionize(SourceModel(zeta=many[4].zeta, log10_Mmin=10))
    np.testing.assert_array_equal(one.spectra().delta2_21, many[4].spectra.delta2_21)
    np.testing.assert_allclose(many[0].spectra.bias2, 1, rtol=1e-5)
    ionized = many[2].spectra
    assert not np.any([ionized.delta2_21, ionized.delta2_cross, ionized.bias2])


def test_a_finished_model_is_read_back_unless_its_cubes_are_wanted(tmp_path):
    sources = SourceGrid(zeta=[10, 20])
    first = Simulation(matter=SMALL, sources=sources).run(checkpoints=tmp_path)
    resumed = Simulation(matter=SMALL, sources=sources)
    again = resumed.run(checkpoints=tmp_path)
    assert "density" not in vars(resumed)
    np.testing.assert_array_equal(again[1].spectra.auto, first[1].spectra.auto)
    resumed.run(checkpoints=tmp_path, cubes=tmp_path / "cubes")
    np.testing.assert_array_equal(np.load(tmp_path / "cubes" / "x_HII_2.npy")[0], first[1].planes[2])


def test_own_sources_replace_the_mass_function():
    matter = OwnDensity.read(32, DELTA, FCOLL)
    simulation = Simulation(matter=matter, sources=SourceGrid(log10_Mmin=None))
    box = simulation.ionize(SourceModel(log10_Mmin=None, zeta=12))
    np.testing.assert_array_equal(box.x_HII, ionize(DELTA, FCOLL, 12))
    with pytest.raises(InputError, match="either log10_Mmin or a source cube"):
        simulation.ionize(SourceModel(log10_Mmin=9, zeta=12))
    with pytest.raises(InputError, match="either log10_Mmin or a source cube"):
        Simulation(matter=SMALL, sources=SourceGrid(log10_Mmin=None))
