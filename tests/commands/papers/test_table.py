from dataclasses import replace

from eor_gp.commands.papers.table import PaperTable
from eor_gp.inference.sampling.diagnosis import Problem

from support.finished import paper_fit


def test_a_run_that_has_not_converged_is_named_in_the_table_with_the_reason():
    problem = Problem("z_reio", "too_few_samples", "z_reio has too few samples.")
    failed = replace(paper_fit(), converged=False, ess=12.0, diagnosis=(problem,))
    table = PaperTable(fits={"a": paper_fit(), "b": failed}, lines=[["x", "1"]], remarks="Means.", entries={})
    summary = table.summary()
    assert (summary["converged"], summary["ess"]) == (False, 12.0)
    assert summary["table"].endswith(
        "Means.\n\nb: NOT CONVERGED: do not use these numbers. z_reio has too few samples."
    )
