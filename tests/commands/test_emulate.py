import json
from typing import get_type_hints

import numpy as np
import pytest
from typer.testing import CliRunner

import eor_gp
import eor_gp.cli.sims
from eor_gp.cli.app import app
from eor_gp.commands.emulate import EmulatedSummary

pytestmark = pytest.mark.slow  # they compile kernels


def test_the_command_prints_the_observables_of_the_paper():
    def printed(*options):
        return CliRunner().invoke(app, ["emulate", "--h", "0.7", *options], catch_exceptions=False).output

    result = json.loads(printed("--json"))
    assert result["delta2_21"] == pytest.approx(eor_gp.load_emulator()(zeta=15, h=0.7).delta2_21[3:9])
    assert set(result) == set(get_type_hints(EmulatedSummary))
    assert max(result["delta2_cross"]) < 0 < min(result["errors"]["delta2_cross"])
    assert f"{result['bias2'][0]:.4g} +- " in printed()


def test_a_neutral_fraction_has_an_error_only_if_it_is_predicted():
    by_zeta = eor_gp.emulate(zeta=[10, 20], z=None)
    by_Q_HI = eor_gp.emulate(Q_HI=by_zeta["Q_HI"], zeta=None)
    np.testing.assert_allclose(by_Q_HI["zeta"], [10, 20])
    assert by_zeta["errors"]["Q_HI"].min() > 0
    assert by_Q_HI["errors"]["Q_HI"].tolist() == [0, 0]
