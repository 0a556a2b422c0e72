"""Rates and mean free paths, in each unit and layout that papers use."""

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.datasets.canonical import to_csv
from eor_gp.datasets.igm import load_igm

RATE = np.log10(5e-13)  # at z = 5
PATH = 1.0  # 10 proper Mpc, 60 comoving Mpc and 40.68 Mpc/h at z = 5


def read(tmp_path, text):
    (tmp_path / "igm.csv").write_text(text)
    return load_igm(tmp_path / "igm.csv")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("z,Gamma_HI [1e-12/s],err\n5,0.5,0.05", [RATE]),
        ("z,Gamma_12,err\n5,0.5,0.05", [RATE]),
        ("z,Gamma,err\n5,5e-13,5e-14", [RATE]),
        ("z,mfp [pMpc],err\n5,10,1", [PATH]),
        ("z,mean free path (proper Mpc),err\n5,10,1", [PATH]),
        ("z,lambda_mfp [cMpc],err\n5,60,6", [PATH]),
        ("z,mfp [cMpc/h],err\n5,40.68,4.068", [PATH]),
        ("z,Gamma_12,err,mfp [pMpc],err\n5,0.5,0.05,10,1", [RATE, PATH]),
        ("z,Gamma_12,err,mfp [pMpc],err\n5,,,10,1\n5,0.5,0.05,,", [PATH, RATE]),
        (
            "quantity,unit,z,value,err\nmfp,cMpc,5,60,6\nGamma_HI,1e-12/s,5,0.5,0.05\nmfp,pMpc,5,10,1",
            [PATH, RATE, PATH],
        ),
    ],
)
def test_each_form_gives_the_same_rate_and_path_with_errors_of_a_tenth(tmp_path, text, values):
    data = read(tmp_path, text + "\n")
    assert data.value == pytest.approx(values)
    assert data.sigma_hi == pytest.approx(np.log10(1.1))
    assert data.quantity.tolist() == ["mfp" if value == PATH else "Gamma_HI" for value in values]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("z,mfp [Mpc],err\n5,10,1", "proper or comoving"),
        ("z,mfp,err\n5,10,1", "proper or comoving"),
        ("z,mfp [pMpc],err [cMpc]\n5,10,6", "different units"),
        ("z,Gamma,err\n5,0.5,0.05", "line 2.*not near 1e-12"),
        ("z,Gamma_12,err\n3,0.8,0.1", "line 2.*outside 4 to 15"),
        ("z,Gamma_12,err,mfp [pMpc],err\n5,0.5,0.05,,\n6,,,,", "line 3.*empty"),
        ("quantity,unit,z,value,err\nGamma_HI,1e-12/s,5,0.5,0.05\ntau_eff,,5,2,0.1", "line 3.*neither"),
        ("z,Q,err\n7,0.5,0.1", "no column for the photoionization rate"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text + "\n")


def test_temperatures_are_left_out_with_a_note(tmp_path):
    data = read(tmp_path, "quantity,unit,z,value,err\nT0,K,5.4,11000,1600\nmfp,pMpc,5,10,1\n")
    assert len(data) == 1
    assert "1 row(s) of T0" in data.notes[0]


@pytest.mark.parametrize("name", ["igm_modern", "igm_gaikwad23", "igm_becker21"])
def test_a_shipped_set_survives_its_canonical_file(tmp_path, name):
    data = load_igm(name)
    again = read(tmp_path, to_csv(data))
    for attribute in ("z", "quantity", "centre", "sigma_lo", "sigma_hi", "references"):
        np.testing.assert_array_equal(getattr(again, attribute), getattr(data, attribute))
