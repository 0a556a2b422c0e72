import ast

import yaml
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.checks.tau_likelihood import TauLikelihood
from eor_gp.reports.tau_likelihood import comment, likelihood_files, likelihood_remarks

from support.finished import gaussian_tau, paper_fit


@given(st.text() | st.text("\\#'\"\n\r a"))
def test_no_text_breaks_out_of_a_comment(text):
    assert not ast.parse(comment(text)).body
    assert yaml.safe_load(comment(text)) is None


def test_doubts_on_the_tails_and_the_cmbs_tau_are_warned_of_in_every_likelihood():
    likelihood = TauLikelihood.fit(gaussian_tau(0.05, 0.002))
    remarks = likelihood_remarks(likelihood, paper_fit(), ["Walkers find more."], flat_prior=False)
    files = likelihood_files(likelihood, remarks)
    assert [text.count("# WARNING") for name, text in files.items() if not name.endswith(".data")] == [
        2,
        2,
        2,
    ]
