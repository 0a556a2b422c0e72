"""Commands that make several runs: compare and budget."""

from types import SimpleNamespace

import numpy as np
import pytest

import eor_gp
from eor_gp import InputError, Posterior
from eor_gp.checks.error_budget import error_budget
from eor_gp.checks.tau import TauSamples
from eor_gp.commands.compare import ALTERNATIVES, _described, _variants
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.inference.reconstruction import Choices, model_run
from eor_gp.reionization.models import MODELS
from eor_gp.reports.checks import format_comparison, format_photon_budget

from support.finished import modern_fit
from support.runs import starting_at

PAPER = {"model": "nodes", "uv": "uv17_a", "qhii": "qhii_paper", "tau": None, "workers": 1}


@pytest.fixture
def quick_nodes(monkeypatch):
    """`nodes` around its default curve, which spares it the fit of a GP."""
    samples = {name: np.array([known.default]) for name, known in MODELS["nodes"].parameters.items()}
    curve = SimpleNamespace(samples=samples, weights=np.ones(1))
    monkeypatch.setattr("eor_gp.inference.reconstruction.fit", lambda *_, **__: curve)


def test_comparison_and_its_resumption(tmp_path, quick_nodes, monkeypatch):
    options = {
        "model": ["tanh", "Nodes"],
        "weighting": "equal",
        "uv": "uv17_a",
        "qhii": "qhii_modern",
        "workers": 1,
    }
    found = eor_gp.compare(tmp_path, **options)
    tanh, nodes = found["runs"]
    assert tanh["tau"] == TauSamples.of(modern_fit()).statistics and tanh["uv"] is None
    assert tanh["acceptable"] and not nodes["acceptable"]  # constant sources cannot end as late as the forest
    assert tanh["evidence"]["ln_z"] > nodes["evidence"]["ln_z"]
    assert found["budget"]["terms"]["model"]["up"] == nodes["tau"]["median"] - tanh["tau"]["median"]
    assert len(found["budget"]["measurements"]["shifts"]) == 13
    text = format_comparison(found)
    assert (
        "tau without CMB data" in text
        and "0.0492 +0.0014 -0.0030" in text
        and "0.0552 +0.0019 -0.0026" in text
    )
    assert (tmp_path / "comparison.pdf").is_file() and (tmp_path / "error_budget.pdf").is_file()

    monkeypatch.delattr("eor_gp.checks.entries.evidence")
    assert eor_gp.compare(tmp_path, **options | {"model": ["tanh", "tanh"]})["runs"] == [tanh]
    with pytest.raises(InputError, match=r"different run.*qhii"):
        eor_gp.compare(tmp_path, **options | {"qhii": "qhii_paper"})


def test_each_choice_is_varied_in_turn():
    base = Choices(model="evolving", uv="uv_modern", clumping=3.0)
    variants = _variants(base, {"model": [], "weighting": [], "uv": []})
    assert len(variants) == len(MODELS) + 1 + len(ALTERNATIVES["uv"])
    assert (variants[0].model, variants[0].uv) == ("evolving", "uv_modern")
    assert [variant.clumping for variant in variants if variant.model == "tanh"] == [None]
    assert len(_variants(base, {"model": ["gp", "tanh"], "weighting": [], "uv": ["uv17_a", "uv17_b"]})) == 3


def test_files_of_one_name_get_their_own_folders(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "my uv.csv").write_text("z,log10_rho,err\n6,26.1,0.1\n8,25.6,0.1\n")
    rows = _described([Choices(uv=str(tmp_path / name / "my uv.csv")) for name in "ab"])
    assert len({row["folder"] for row in rows}) == 2 and all("/" not in row["folder"] for row in rows)


def test_error_budget_takes_one_change_at_a_time():
    def run(model, weighting, uv, tau):
        return {
            "model": model,
            "weighting": weighting,
            "uv": uv,
            "tau": {"median": tau, "lo68": tau - 3, "hi68": tau + 5},
        }

    runs = [run("a", "x", "u", 50), run("b", "x", None, 46), run("a", "y", "u", 62), run("b", "y", "u", 99)]
    found = error_budget(runs, [{"label": "m", "shift": -2.0}])
    assert [*found["terms"]] == ["statistical", "model", "weighting"]
    assert found["total"] == {"down": 5, "up": 13} and found["measurements"]["down"] == 2


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("compare", {"model": ["gp", "tahn"]}, "Did you mean 'tanh'"),
        ("compare", {"uv": ["uv17_a", "uv_moderm"]}, "Did you mean 'uv_modern'"),
        ("compare", {"qhii": "none"}, "Give --qhii or --tau"),
        ("budget", {"model": "tanh"}, "no galaxies"),
        ("budget", {"fesc_xi": 0.2}, "must be from 23.5"),
        ("budget", {"fesc_xi": 25, "clumping": 3}, "not both"),
        ("budget", {"m_trunc": [-17, 13]}, "M_trunc = 13"),
    ],
)
def test_wrong_options_are_refused_before_any_run(tmp_path, command, options, message):
    with pytest.raises(InputError, match=message):
        getattr(eor_gp, command)(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_fainter_galaxies_lower_the_photons_needed(tmp_path, quick_nodes):
    found = eor_gp.budget(tmp_path / "photons", m_trunc=[-15, -17], clumping=5.0, **PAPER)
    bright, faint = (row["log10_fesc_xi"][0]["median"] for row in found["rows"])
    gain = load_uv("uv17_a", -15).value - load_uv("uv17_a").value
    assert bright == pytest.approx(25.10, abs=0.06)
    assert gain[3:].min() - 0.05 < bright - faint < gain[3:].max() + 0.05
    assert not found["evolves"] and (tmp_path / "photons/budget.pdf").is_file()

    inverse = eor_gp.budget(tmp_path / "clumping", m_trunc=-17, fesc_xi=25.6, **PAPER)
    assert inverse["rows"][0]["C_HII"][0]["lo95"] > 10  # beyond the model's usual prior
    assert format_photon_budget(inverse).split()[:3] == ["M_trunc", "C_HII", "log10_fesc_xi"]


def test_emissivity_is_uv_density_times_photons_per_erg(tmp_path):
    (tmp_path / "ndot.csv").write_text("z,log10_ndot,err\n6,51.0,0.1\n")
    run = model_run("nodes", {"eor_emissivity": {"dataset": str(tmp_path / "ndot.csv")}, "eor_prior": {}}, {})
    posterior = starting_at(Posterior(run, {"log10_rho_2": 26.0, "log10_fesc_xi": 25.3}))
    assert posterior.evaluate(posterior.box.start)["eor_emissivity"] == pytest.approx(-4.5, abs=1e-3)
