import numpy as np
import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.global_spectrum import load_spectrum


@pytest.mark.parametrize(
    "text",
    [
        "# nu_MHz T_mK sigma_mK\n100 20 2\n200 -5 1",
        "Frequency (GHz),Temperature (K),Error\n0.2,-0.005,0.001\n0.1,0.02,0.002",
        "freq [Hz]  T_b [K]  T_b_err [mK]\n1e8 0.02 2\n2e8 -0.005 1",
        "nu,T,rms\nMHz,mK,K\n100,20,0.002\n200,-5,0.001",
        "z dTb/mK err\n13.20405752 20 2\n6.10202876 -5 1",
    ],
)
def test_spectra_in_any_unit(saved, text):
    spectrum = load_spectrum(saved(text))
    np.testing.assert_allclose(
        [spectrum.nu, spectrum.temperature, spectrum.sigma], [[100, 200], [20, -5], [2, 1]]
    )


def test_a_spectrum_may_lack_errors(saved):
    assert load_spectrum(saved("nu T_K\n100 0.02\n200 0.01")).sigma is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nu T\n100 20", "line 1: is 'T' in mK or in K"),
        ("nu T[dBm]\n100 20", "line 1: .*'dBm' is not understood"),
        ("nu T_mK\n1e8 20", "line 2: .*nu_Hz"),
        ("nu T_mK sigma\n100 20 0", "line 2: sigma = '0'"),
        ("nu T_mK err_lo err_hi\n100 20 1 2", "line 1: 'err_lo'"),
        ("nu T_mK\n100 20\n100 21", "line 3: .*twice"),
    ],
)
def test_refusals_name_file_and_line(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_spectrum(saved(text))
