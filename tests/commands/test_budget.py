import textwrap

import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.reports.checks import format_photon_budget
from eor_gp.reports.records import PhotonBudgetRecord

from support.records import departures

# A straight line in log10 rho_UV, whose few parameters are quick to sample.
USERS_MODEL = """
    from eor_gp import Galaxies, Parameter
    from eor_gp.reionization.ionization import Z_GRID

    class Line(Galaxies):
        name = "eor_line"

        @property
        def parameters(self):
            return {**super().parameters, "level": Parameter(26.0, lower=25.0, upper=27.5, step=0.2)}

        def log10_rho(self, batch):
            return batch.values["level"][:, None] - 0.2 * (Z_GRID - 6)
"""
OPTIONS = {
    "model": "eor_line",
    "uv": "uv17_a",
    "qhii": "qhii_paper",
    "weighting": "equal",
    "ess": 300,
    "workers": 1,
}


@pytest.fixture
def users_model(tmp_path, monkeypatch):
    (tmp_path / "eor_line.py").write_text(textwrap.dedent(USERS_MODEL))
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.slow
def test_fainter_galaxies_lower_the_photons_needed(tmp_path, users_model, drawn):
    found = eor_gp.budget(tmp_path / "out", m_trunc=[-15, -17], clumping=5.0, **OPTIONS)
    assert departures(found, PhotonBudgetRecord) == []
    bright, faint = (row["log10_fesc_xi"][0]["median"] for row in found["rows"])
    gain = load_uv("uv17_a", -15).value - load_uv("uv17_a").value
    assert gain.min() < bright - faint < gain.max()
    assert not found["evolves"]
    assert "budget" in drawn


@pytest.mark.slow
def test_bright_sources_need_more_clumping_than_the_prior_allows(tmp_path, users_model, drawn):
    found = eor_gp.budget(tmp_path / "out", m_trunc=-17, fesc_xi=26.3, **OPTIONS)
    assert found["rows"][0]["C_HII"][0]["lo95"] > 10  # beyond the model's usual prior
    titles, row = format_photon_budget(found).splitlines()
    assert titles.split()[:3] == ["M_trunc", "C_HII", "log10_fesc_xi"]
    assert row.endswith("cut by the prior")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "tanh"}, "no galaxies"),
        ({"fesc_xi": 0.2}, "must be from 23.5"),
        ({"fesc_xi": 25, "clumping": 3, "model": "gp"}, "not both"),
        ({"clumping": 3}, "finds its own clumping"),
        ({"m_trunc": [-17, 13]}, "M_trunc = 13"),
        ({"m_trunc": []}, "from 1 to 100 truncations"),
    ],
)
def test_wrong_options_are_refused_before_any_run(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        eor_gp.budget(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
