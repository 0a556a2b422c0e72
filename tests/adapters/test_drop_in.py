"""The same values as stock classy, or the same rejection. benchmarks/drop_in.py tries every input."""

import pytest

from support.drop_in import WITH_SPECTRA, WITHOUT_SPECTRA, agree, class_differences, cobaya_differences

MODES = pytest.mark.parametrize("with_model", [False, True])


def test_the_comparison_sees_a_difference():
    assert not agree({"tt": [1.0, 2.0]}, {"tt": [1.0, 2.001]}, 1e-4)
    assert not agree("CosmoSevereError", 1.0, 1e-4)


@MODES
@pytest.mark.parametrize(
    "title", ["defaults", "H0", "steps", "cool relic", "a species with no mass", "decay"]
)
def test_class_has_the_same_values(title, with_model):
    assert class_differences(WITHOUT_SPECTRA[title], with_model) == ({}, False)


@MODES
@pytest.mark.parametrize("title", ["misspelt", "h twice", "a Python list", "negative mass", "early fluid"])
def test_class_has_the_same_rejection(title, with_model):
    assert class_differences(WITHOUT_SPECTRA[title], with_model) == ({}, True)


@pytest.mark.slow
@MODES
@pytest.mark.parametrize("title", ["lensed", "two scales", "tensors"])
def test_class_has_the_same_spectra(title, with_model):
    assert class_differences(WITH_SPECTRA[title], with_model) == ({}, False)


@pytest.mark.slow
def test_cobayas_preset_for_planck_has_the_same_values():
    assert cobaya_differences(False, preset="planck_2018_classy", hubble="H") == ({}, False)
