import textwrap

import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.checks.tau import TauSamples
from eor_gp.inference.folder.reading import read_fit
from eor_gp.reports.checks import format_comparison
from eor_gp.reports.records import ComparisonRecord

from support.finished import fractions, integrated, tanh_run
from support.records import departures

# A step too sharp for the data.
USERS_MODEL = """
    from eor_gp import History, Model, Parameter

    class Abrupt(Model):
        name = "eor_abrupt"
        parameters = {"z_step": Parameter(7.0, lower=6.0, upper=9.0, step=0.3)}

        def history(self, batch):
            return History.tanh(batch.values["z_step"], 0.3, batch.background)
"""
ROWS = [
    (z, value, 0.08, "A") for z, value in [(6, 0.8), (6, 0.85), (7, 0.45), (7, 0.55), (8, 0.2), (8, 0.15)]
]


@pytest.mark.slow
def test_a_users_model_is_compared_with_a_shipped_one(tmp_path, monkeypatch, drawn):
    (tmp_path / "eor_abrupt.py").write_text(textwrap.dedent(USERS_MODEL))
    monkeypatch.syspath_prepend(tmp_path)
    table = fractions(tmp_path / "q.csv", ROWS)
    options = {
        "model": ["Tanh", "eor_abrupt"],
        "weighting": "equal",
        "qhii": table,
        "ess": 1000,
        "workers": 1,
    }
    found = eor_gp.compare(tmp_path / "out", **options)
    assert departures(found, ComparisonRecord) == []
    assert drawn.keys() >= {"comparison", "error_budget"}

    tanh, abrupt = found["runs"]
    exact = TauSamples.of(integrated(tanh_run(table))).statistics
    assert tanh["tau"]["median"] == pytest.approx(exact["median"], abs=0.15 * exact["sd"])
    assert (tanh["acceptable"], abrupt["acceptable"]) == (True, False)
    assert tanh["evidence"]["ln_z"] > abrupt["evidence"]["ln_z"]
    assert abrupt["ruled_out"]
    assert "model" not in found["budget"]["terms"]
    assert found["budget"]["terms"]["priors"]["shifts"].keys() == {"z_reio", "reionization_width"}
    assert len(found["budget"]["measurements"]["shifts"]) == len(ROWS)
    total = found["budget"]["total"]
    assert f"{tanh['tau']['median']:.4f} +{total['up']:.4f} -{total['down']:.4f}" in format_comparison(found)

    assert eor_gp.compare(tmp_path / "out", **options) == found
    with pytest.raises(InputError, match=r"different run.*qhii"):
        eor_gp.compare(tmp_path / "out", **options | {"qhii": "qhii_paper"})


@pytest.mark.slow
def test_a_reweighted_variant_is_a_finished_run(tmp_path, drawn):
    table = fractions(tmp_path / "q.csv", ROWS)
    options = {"model": "tanh", "weighting": ["simulated", "equal"], "qhii": table, "ess": 1000, "workers": 1}
    baseline, variant = eor_gp.compare(tmp_path / "out", **options)["runs"]
    assert (baseline["reweighted"], variant["reweighted"]) == (False, True)
    exact = TauSamples.of(integrated(tanh_run(table))).statistics
    stored = TauSamples.of(read_fit(tmp_path / "out" / variant["folder"])).statistics
    assert abs(baseline["tau"]["median"] - exact["median"]) > exact["sd"]
    assert stored["median"] == pytest.approx(exact["median"], abs=0.15 * exact["sd"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ["gp", "tahn"]}, "Did you mean 'tanh'"),
        ({"model": "eor_absent"}, "PYTHONPATH"),
        ({"uv": ["uv17_a", "uv_moderm"]}, "Did you mean 'uv_modern'"),
        ({"qhii": "none"}, "Give --qhii or --tau"),
        ({"modle": "gp"}, "Did you mean 'model'"),
    ],
)
def test_wrong_options_are_refused_before_any_run(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        eor_gp.compare(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
