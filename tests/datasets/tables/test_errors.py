import numpy as np
import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.qhii import load_qhii

from support.tables import gaussians


@pytest.mark.parametrize(
    "text",
    [
        "z,err,Q,err\n7,0.6,0.4,0.05",
        "z,err,Q,err.1\n7,0.6,0.4,0.05",
        "z,err_lo,err_hi,Q,Q_err\n7,0.6,0.6,0.4,0.05",
        "z,sigma(z),Q,sigma(Q)\n7,0.6,0.4,0.05",
        "z,Q,sigma(z),err\n7,0.4,0.6,0.05",
        "z,err,Q\n7,0.6,0.4+-0.05",
        "err,z,Q\n0.05,7,0.4",
        "Q,z,err\n0.4,7,0.05",
        "z,x_H2,x_H2_sigma\n7,0.4,0.05",
        "z,Q,err,err_sys\n7,0.4,0.03,0.04",
        "z,Q,err_sys\n7,0.4+-0.03,0.04",
        "z,Q,err_stat,err_sys,err_total\n7,0.4,0.01,0.02,0.05",
        "z,Q,err/Q\n7,0.4,0.125",
        "z,Q,relative error [%]\n7,0.4,12.5",
        "z,Q [%],err [1e-2]\n7,40,5",
    ],
)
def test_a_value_gets_its_own_errors(saved, text):
    np.testing.assert_allclose(gaussians(load_qhii(saved(text))), [[0.4, 0.05, 0.05]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,err,Q\n7,0.6,0.4", "'err' stands after 'z'"),
        ("z,Q,sigma^2\n7,0.4,0.0025", r"'\^2' is not understood"),
        ("z,Q,err,err\n7,0.4,0.1,0.2", "name the same thing"),
        ("z,Q,err,err_stat,err_sys\n7,0.4,0.05,0.03,0.04", "err_total"),
        ("z,Q (68%),err (95%)\n7,0.4,0.1", "differ in confidence"),
        ("z,Q [%],err\n7,40,0.05", "under 1%"),
        ("z,Q,err_lo,err_hi\n7,0.6,0.45,0.7", "ends of its interval"),
        ("z,Q,err,tau,err\n7,0.4,0.1,0.05,0.01", "looks like an error"),
    ],
)
def test_errors_in_doubt_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        load_qhii(saved(text))
