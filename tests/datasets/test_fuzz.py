import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from eor_gp.base.errors import InputError
from eor_gp.datasets.global_spectrum import load_spectrum
from eor_gp.datasets.history import read_history
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.tau import load_tau
from eor_gp.datasets.uv.densities import load_uv

TITLES = ["z,Q,err", "z x_HI", "z;log10_rho;err_lo;err_hi", "tau,err,kind", "# nu_MHz T_mK", "a\tx_e", ""]
PIECES = [
    "0",
    "1",
    "0.5",
    "7",
    "26",
    "100",
    "1e308",
    "-",
    "+-",
    "<",
    "%",
    "nan",
    "#",
    '"',
    "[",
    "z",
    *",,,;\t  \n\n",
]


@settings(max_examples=100)
@given(st.sampled_from(TITLES), st.lists(st.sampled_from(PIECES), max_size=14))
def test_any_text_is_read_or_refused_cleanly(saved, titles, pieces):
    path = saved(f"{titles}\n{''.join(pieces)}")
    for load in (load_qhii, load_uv, load_tau, load_spectrum, read_history):
        try:
            data = load(path)
        except InputError as error:
            assert "mine.csv" in str(error)
        else:
            assert np.isfinite(data.centre if load is load_tau else data.z).all()
