import numpy as np
import pytest

from eor_gp.datasets.uv.bins import load_uv_bins


@pytest.mark.parametrize(
    ("title", "factor"),
    [
        ("phi", 1),
        ("phi (x10^-3 Mpc^-3 mag^-1)", 1e-3),
        ("phi [0.01 Mpc^-3]", 0.01),
        ("phi [Mpc^-3 dex^-1]", 0.4),
    ],
)
def test_bins_are_per_magnitude_and_cubic_megaparsec(title, factor):
    bins = load_uv_bins({"z": [6, 6], "M_UV": [-20, -21], title: [0.5, 0.2], "err": [0.1, 0.05]})
    np.testing.assert_allclose([bins.value, bins.sigma_lo], factor * np.array([[0.5, 0.2], [0.1, 0.05]]))


def test_samples_are_told_apart_by_redshift_and_reference():
    table = {"z": [7, 6, 7, 7], "M": [-19, -20, -21, -21], "phi": ["<1e-4"] * 4, "ref": [*"AAAB"]}
    samples = load_uv_bins(table).samples()
    assert [(key, rows.tolist()) for key, rows in samples.items()] == [
        ((6, "A"), [1]),
        ((7, "A"), [2, 0]),
        ((7, "B"), [3]),
    ]
