import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.sims import Density

from support.boxes import DELTA, FCOLL, SCRIPT, SPECTRUM

pytestmark = pytest.mark.slow  # they compile kernels


@pytest.mark.parametrize("state", range(4))
@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f8", "C"), (">f8", "F")])
def test_spectra_are_those_of_script_for_any_type_of_cube(state, dtype, order):
    density = Density(SCRIPT["delta"].astype(dtype, order), 40, 7, SPECTRUM)
    x_hii = density.ionize(SCRIPT["fcoll"].astype(dtype, order), SCRIPT["zeta"][state])
    found = density.measure(x_hii.astype(dtype, order))
    np.testing.assert_allclose([found.auto, found.cross, found.matter], SCRIPT["spectra"][state], rtol=1e-4)


def test_a_mask_of_ionized_cells_is_measured_and_left_as_it_was():
    density = Density(DELTA, 32, 7, SPECTRUM)
    ionized = DELTA > 0
    assert density.measure(ionized).Q_HI_volume == pytest.approx(1 - ionized.mean())
    assert density.mass_mean(ionized) == pytest.approx(np.average(ionized, weights=1 + DELTA))
    x_hii = ionized.astype(np.float32)
    density.measure(x_hii)
    np.testing.assert_array_equal(x_hii, ionized)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda density: density.measure(FCOLL[1:, 1:, 1:]), "15 cells a side"),
        (lambda density: density.measure(100 * FCOLL), "between 0 and 1"),
        (lambda density: density.brightness_temperature(FCOLL * np.nan), "is nan in cell"),
        (lambda density: density.mass_mean(FCOLL[0]), "must be a cube"),
        (lambda density: density.ionize(-FCOLL, 10), "not negative"),
        (lambda density: density.ionize(FCOLL, [10, 20]), "zeta must be one number"),
        (lambda density: density.collapsed_fraction([8, 9]), "log10_Mmin must be one number"),
        (lambda density: Density(DELTA[:8, :8, :8], 16, 7, SPECTRUM), "at least 16"),
        (lambda density: Density(1 + DELTA, 32, 7, SPECTRUM), "like a density"),
    ],
)
def test_impossible_fields_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(Density(DELTA, 32, 7, SPECTRUM))
