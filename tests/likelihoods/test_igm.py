"""eor_igm: its chi-square, its mock, and that no fit to the same quasars counts twice."""

import numpy as np
import pytest

from eor_gp import InputError, Parameter, Posterior, Run, Theory
from eor_gp.likelihoods.igm import IonizingBackground

from support.plain_sinks import PlainSinks

pytestmark = pytest.mark.slow
EFFICIENCY = {"log10_fesc_xi": Parameter(25.0, lower=24.0, upper=26.0, step=0.1)}
HEADER = "quantity,unit,z,value,err,reference\n"


def posterior(model="sinks", **likelihoods):
    return Posterior(Run(EFFICIENCY, {"reio_model": model}, likelihoods))


def table(tmp_path, rows):
    (tmp_path / "mine.csv").write_text(HEADER + rows)
    return {"dataset": str(tmp_path / "mine.csv")}


def test_chi2_is_that_of_split_gaussians_in_the_logarithms(tmp_path):
    prediction = Theory({"reio_model": "sinks"}, ["log10_fesc_xi"]).predict([25.0])
    _, path, rate = PlainSinks(prediction, 0).radiation(5.5, prediction.history.Q(5.5).item())
    # The model lies at the top of the rate's interval, and at the bottom of the path's.
    rows = f"Gamma_HI,1/s,5.5,{rate / 1.2},{rate / 6},\nmfp,cMpc,5.5,{path * 2},{path},\n"
    assert posterior(eor_igm=table(tmp_path, rows))([25.0]) == pytest.approx(-1.0, abs=1e-4)


def test_a_mock_is_fitted_exactly_and_so_is_its_file(tmp_path):
    mock = posterior(eor_igm={"mock": True})
    assert mock([25.0]) == pytest.approx(0.0, abs=1e-12)
    file = tmp_path / mock.likelihoods["eor_igm"].write(tmp_path)["dataset"]
    np.testing.assert_allclose(posterior(eor_igm={"dataset": str(file)})([25.1]), mock([25.1]))
    assert mock([25.1]) < -1


@pytest.mark.parametrize("name", ["igm_modern", "igm_gaikwad23", "igm_becker21"])
def test_each_shipped_set_can_be_fitted_with_the_default_ionized_fractions(name):
    assert np.isfinite(posterior(eor_igm={"dataset": name}, eor_qhii={"dataset": "qhii_modern"})([25.0]))


def test_a_rate_from_the_fit_that_gave_an_ionized_fraction_is_refused(tmp_path):
    rate = table(tmp_path, "Gamma_HI,1e-12/s,5.8,0.178,0.1,Gaikwad+2023\n")
    with pytest.raises(InputError, match=r"both use Gaikwad2023's fit at z = 5\.8"):
        posterior(eor_igm=rate, eor_qhii={"dataset": "qhii_modern"})


def test_a_rate_and_a_path_from_one_fit_are_refused(tmp_path):
    both = table(tmp_path, "Gamma_HI,1e-12/s,5,0.56,0.2,Gaikwad+2023\nmfp,cMpc/h,5,57,21,Gaikwad+2023\n")
    with pytest.raises(InputError, match="2 rows from Gaikwad2023's fit at z = 5"):
        IonizingBackground(**both)


def test_an_emissivity_that_was_derived_from_a_fitted_rate_is_refused():
    with pytest.raises(InputError, match=r"BeckerBolton2013's ionizing background at z = 4\.75"):
        posterior(eor_igm={}, eor_emissivity={})


def test_a_model_without_physical_sinks_is_refused():
    with pytest.raises(InputError, match="need physical sinks"):
        posterior("evolving", eor_igm={})
