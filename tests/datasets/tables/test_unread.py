import pytest

from eor_gp.base.errors import InputError
from eor_gp.datasets.history import read_history
from eor_gp.datasets.qhii import load_qhii


def test_what_is_not_read_is_listed(saved):
    text = (
        "My table\nz,dz,Q,err,SFRD,SFRD_err\n6,0.5,0.9,0.1,3,1\n#7,0.5,0.5,0.1,2,1\n8,0.5,0.2,0.1,1,1\nBy Lee"
    )
    assert load_qhii(saved(text)).notes == (
        "mine: Not read as data: line 1, 'My table'; line 4, '#7,0.5,0.5,0.1,2,1'; line 6, 'By Lee'.",
        "mine: Columns not used: 'dz', 'SFRD', 'SFRD_err'.",
    )


@pytest.mark.parametrize(
    ("title", "cells", "message"),
    [
        ("UL", (1, 0), "mark limits"),
        ("is_upper", (True, False), "mark limits"),
        ("Q_lower_lim", (True, False), "Keep one"),
        ("note", ("upper limit (dark pixels)", "LAE"), "line 2: note = .* marks a limit"),
        ("note", ("", "UL"), "line 3: note = 'UL' marks a limit"),
        ("clean", (1, 0), "looks like a flag"),
        ("Q_flag", ("A", "B"), "not a kind of row"),
        ("Q_84", (0.95, 0.6), "looks like an error"),
        ("model_err", (0.1, 0.2), "looks like an error"),
        ("", (0.1, 0.2), "'column 5' looks like an error"),
        ("extra", ("+0.1", "+0.2"), "looks like an error"),
    ],
)
def test_an_unused_column_that_may_matter_is_refused(saved, title, cells, message):
    text = f"z,Q,err,ref,{title}\n6,0.9,0.1,A,{cells[0]}\n7,0.5,0.1,B,{cells[1]}"
    with pytest.raises(InputError, match=message):
        load_qhii(saved(text))


def test_a_history_may_have_a_band_but_no_flags(saved):
    assert read_history(saved("z Q Q_err\n5 1 0\n9 0 0.1")).notes == ("Columns not used: 'Q_err'.",)
    with pytest.raises(InputError, match="'valid' looks like a flag"):
        read_history(saved("z Q valid\n5 1 1\n9 0 0"))
