import ast

import yaml
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.reports.tau_likelihood import comment


@given(st.text() | st.text("\\#'\"\n\r a"))
def test_no_text_breaks_out_of_a_comment(text):
    assert not ast.parse(comment(text)).body
    assert yaml.safe_load(comment(text)) is None
