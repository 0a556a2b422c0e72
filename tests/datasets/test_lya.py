import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.lya import load_lya


def test_lyman_alpha(saved):
    data = load_lya("desi_dr1")
    assert (data.delta2, data.n_err, data.corr) == (0.379, 0.019, -0.1738)
    assert (
        load_lya(saved("z_star k_star delta2 delta2_err n n_err corr\n3 0.009 0.3 0.03 -2.3 0.02 0")).n
        == -2.3
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("desi_dr2", "Did you mean 'desi_dr1'"),
    ],
)
def test_wrong_names(source, message):
    with pytest.raises(InputError, match=message):
        load_lya(source)
