from hypothesis import given
from hypothesis import strategies as st

from eor_gp.reports.latex import escaped, latex_table, table_row

from support.finished import fractions, integrated, tanh_run

_COMMANDS = ("textbackslash", "textasciitilde", "textasciicircum", "textless", "textgreater", "textbar")


def test_the_table_has_each_parameter_under_its_own_label(tmp_path):
    table = latex_table(integrated(tanh_run(fractions(tmp_path / "50%_of #1 & more.csv"))))
    assert r"fitted to 50\%\_of \#1 \& more:" in table
    labels = [line.split(" & ")[0] for line in table.splitlines() if line.startswith("$")]
    assert labels[:3] == [r"$z_{\rm reio}$", r"$\delta z$", r"$\tau_{\rm reio}$"]


def test_small_numbers_are_set_as_powers():
    found = {"median": 2.1e-9, "lo68": 2.07e-9, "hi68": 2.14e-9, "lo95": 2.04e-9, "hi95": 2.17e-9}
    assert r"{2.1 \times 10^{-9}}^{{+4 \times 10^{-11}}}" in table_row("A_s", found)


@given(st.text() | st.text("\\{}$%#&_^~\n\r a"))
def test_text_stays_text(text):
    bare = escaped(text)
    for command in _COMMANDS:
        bare = bare.replace(f"\\{command}{{}}", "")
    for char in "&%$#_{}":
        bare = bare.replace(f"\\{char}", "")
    assert not set(bare) & set("\\&%$#_{}^~\n")
