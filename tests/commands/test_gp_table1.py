from eor_gp import reproduce
from eor_gp.commands.papers import gp_table1


def test_rows_stand_beside_the_papers_and_saras_tightens_tau(tmp_path, monkeypatch):
    monkeypatch.setattr(
        gp_table1, "PAPER", {row: gp_table1.PAPER[row] for row in ("b_planck_c5", "b_saras_c5")}
    )
    monkeypatch.setattr(gp_table1, "draw", lambda fits, folder: None)
    summary = reproduce("gp-table1", tmp_path, workers=1)
    without, with_saras = (summary["rows"][row]["tau_reio"] for row in gp_table1.PAPER)
    assert summary["converged"] and abs(without["median"] - 0.0539) < 0.002
    assert with_saras["sd"] < without["sd"] / 4
    assert "24.374 +0.025 -0.036" in (tmp_path / "table.txt").read_text()
