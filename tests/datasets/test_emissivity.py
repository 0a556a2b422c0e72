import numpy as np
import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.emissivity import load_emissivity

from support.tables import gaussians, papers


def test_emissivity(saved):
    default = load_emissivity("ndot_ion")
    assert len(papers(default)) == len(default) == 2
    assert len(load_emissivity("ndot_ion:Gaikwad2023")) == 12
    for text in (
        "z,ndot [1e51/s/Mpc^3],err_lo,err_hi\n5,1,0.5,1",
        "z,ndot,err_lo,err_hi\n5,1e51,5e50,1e51",
        "z,log10(ndot/1e51),err\n5,0,0.30103",
    ):
        np.testing.assert_allclose(
            gaussians(load_emissivity(saved(text))), [[51, 0.30103, 0.30103]], rtol=1e-6
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,ndot,err\n5,0.6,0.2", "line 2: .*1e51"),
    ],
)
def test_refusals_name_file_and_line(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_emissivity(saved(text))
