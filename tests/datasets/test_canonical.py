from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eor_gp.base.errors import InputError
from eor_gp.datasets.box_spectra import read_box_spectra
from eor_gp.datasets.canonical import to_csv, write_csv
from eor_gp.datasets.cmb_spectra import read_cmb_noise, read_cmb_spectra
from eor_gp.datasets.emissivity import load_emissivity
from eor_gp.datasets.global_spectrum import load_spectrum
from eor_gp.datasets.history import read_history
from eor_gp.datasets.lya import load_lya
from eor_gp.datasets.power_21 import read_power_21
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.tau import load_tau
from eor_gp.datasets.uv.bins import load_uv_bins
from eor_gp.datasets.uv.densities import load_uv

ELL = np.array([2.0, 3.0])
THIRDS = [1 / 3, 2 / 3]
SOURCES = {
    "uv_modern": (load_uv, "uv_modern"),
    "fits": (load_uv, {"z": [6], "M*": [-21], "phi* [1e-3]": ["0.5+-0.1"], "alpha": [-1.9], "field": ["A"]}),
    "bins": (load_uv_bins, "uvlf_binned"),
    "qhii_paper": (load_qhii, "qhii_paper"),
    "edited": (load_qhii, "qhii_modern+Jin2023-Mason2018"),
    "ranges": (load_qhii, {"z": ["6-7", "~8"], "Q": ["0.5+-0.1", "0.2+-0.1"]}),
    "levels": (load_qhii, {"z": ["~6", 7, 8], "x_HI": ["<0.3 (2 sigma)", "0.6+-0.3 (95%)", ">0.7"]}),
    "tau": (load_tau, "planck18_nolens"),
    "typed": (load_tau, "0.054+-0.007"),
    "emissivity": (load_emissivity, "ndot_ion:Gaikwad2023"),
    "lya": (load_lya, "sdss"),
    "spectrum": (load_spectrum, {"z": [9, 8], "T_mK": THIRDS, "err": THIRDS, "channel": [4, 5]}),
    "by volume": (read_history, {"z": [5, 7, 60], "xHI_V": [-1e-4, 1 / 3, 1]}),
    "electrons": (read_history, {"a": [1, 1 / 7, 1 / 11], "x_e": [1, 1 / 3, 0]}),
    "noise": (
        lambda source: read_cmb_noise(source, ELL),
        {"l": ELL, "N_TT": THIRDS, "N_EE": THIRDS, "N_dd": THIRDS},
    ),
    "cmb": (
        lambda source: read_cmb_spectra(source, ELL, noise_tt=0 * ELL, modes=ELL, lensing=False),
        {"l": ELL, "TT": [9, 8], "EE": [1, 2], "TE": THIRDS},
    ),
    "power": (
        lambda source: read_power_21(source, z_max=30, k_range=(0, 1), max_cells=9),
        {"z": [8, 8], "k": THIRDS, "mu": THIRDS, "P_21": [1e4, 2e4], "sigma": THIRDS},
    ),
    "box": (
        lambda source: read_box_spectra(source, ELL, observables=["delta2_21"], signed_cross=True),
        {"k": ELL[::-1], "delta2_21": [1 / 3, np.nan]},
    ),
}


@pytest.mark.parametrize("name", SOURCES)
def test_data_come_back_exactly(tmp_path, name):
    load, source = SOURCES[name]
    data = load(source)
    write_csv(data, tmp_path / "stored.csv")
    again = load(tmp_path / "stored.csv")
    for field in fields(data):
        np.testing.assert_equal(getattr(again, field.name), getattr(data, field.name), err_msg=field.name)


def test_errors_that_replace_published_ones_are_not_scaled_again(saved):
    data = load_qhii({"z": [7], "Q": [0.5], "err (95%)": [0.2]})
    mock = replace(data, err_lo=data.sigma_lo, err_hi=data.sigma_hi)
    assert load_qhii(saved(to_csv(mock))).sigma_lo == pytest.approx(0.2 / 1.96, rel=1e-4)


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from([*"#\"',;|&=+-@%!/\\$<1é", " ", "GRB", "upper limit"]), max_size=5))
def test_any_reference_comes_back(saved, pieces):
    data = load_qhii({"z": [7, 8], "Q": ["0.5+-0.1"] * 2, "reference": ["".join(pieces), "Lee 2020"]})
    assert load_qhii(saved(to_csv(data))).references == data.references


def test_a_later_format_is_refused(saved):
    with pytest.raises(InputError, match="line 1: format '2'"):
        load_tau(saved(to_csv(load_tau("planck18")).replace("format 1", "format 2")))
