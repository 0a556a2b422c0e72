"""A folder of the release gets the release's data and their treatment, whatever today's are."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import eor_gp
from eor_gp.inference.folder.fitted_data import on_stored_data

from support.corrections import corrected_sets

RECORD = json.loads(Path(__file__).with_name("sets.json").read_text())
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def later_release(tmp_path_factory):
    with corrected_sets(tmp_path_factory.mktemp("later") / "measurements"):
        yield


@pytest.mark.parametrize(("likelihood", "options", "loglikes"), RECORD["cases"], ids=lambda x: str(x)[:60])
def test_a_shipped_set_gives_the_released_likelihood(tmp_path, likelihood, options, loglikes):
    (tmp_path / "job.json").write_text('{"format": 1, "job": {}}')
    (tmp_path / "run.param").write_text(RECORD["param"].format(likelihood=likelihood))
    run = replace(eor_gp.read_param(tmp_path / "run.param"), likelihoods={likelihood: options})
    found = eor_gp.Posterior(on_stored_data(run, tmp_path)).evaluate(RECORD["points"])
    assert found[likelihood].tolist() == pytest.approx(loglikes, rel=1e-9)
