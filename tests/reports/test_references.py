from eor_gp import Posterior
from eor_gp.inference.reconstruction import model_run
from eor_gp.reports.references import references

from support.finished import fractions, tanh_run


def test_a_users_own_papers_are_cited(tmp_path):
    table = fractions(tmp_path / "q.csv", [(7, 0.5, 0.1, "Doe+2020 ApJ 1"), (8, 0.2, 0.1, "Roe+2021 ApJ 2")])
    text = references(Posterior(tanh_run(table)))
    assert text.startswith("Data of eor_qhii: q\n  Doe+2020 ApJ 1\n  Roe+2021 ApJ 2\n\n")


def test_the_simulations_are_cited_only_where_they_are_used():
    assert "Maity" in references(Posterior(model_run("tanh", {"eor_qhii": {}}, {}, "simulated")))
    assert "Maity" not in references(Posterior(tanh_run()))
