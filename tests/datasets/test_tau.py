import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.tau import load_tau, tau_keys

from support.tables import gaussians


def test_tau(saved):
    assert "planck18" in tau_keys()
    for source in ("Planck18_nolens", "0.0544+0.007-0.0081", saved("tau;err_lo;err_hi\n0,0544;0,0081;0,007")):
        assert gaussians(load_tau(source)).tolist() == [[0.0544, 0.0081, 0.007]]
    assert gaussians(load_tau("0.054 +- 0.007")).tolist() == gaussians(load_tau("paper_prior")).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tau,err\n0.05,0.01\n0.06,0.01", "line 3: a second row"),
        ("tau,err\n5.4,0.7", "line 2: tau = '5.4'"),
    ],
)
def test_refusals_name_file_and_line(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_tau(saved(text))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("plank18", "Did you mean 'planck18'"),
        ("0.054", "needs a value and its errors"),
        ("0.054+-0", "needs a value and its errors"),
        ("0.54+-0.07", "outside"),
    ],
)
def test_wrong_names(source, message):
    with pytest.raises(InputError, match=message):
        load_tau(source)
