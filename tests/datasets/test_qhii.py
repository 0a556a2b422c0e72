import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import halfnorm

from eor_gp.base.errors import InputError
from eor_gp.datasets.qhii import load_qhii

from support.tables import gaussians, papers

INF = np.inf


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("z,Q,err\n7,0.4,0.1", (0.4, 0.1, 0.1)),
        ("z,value,err_lo,err_hi\n7,0.4,-0.1,+0.2", (0.4, 0.1, 0.2)),
        ("z,z_err,Q_HII,Q_HII_err+,Q_HII_err-\n7,0.5,0.4,0.2,0.1", (0.4, 0.1, 0.2)),
        ("redshift,x_HI,sigma_minus,sigma_plus\n7,0.6,0.2,0.1", (0.4, 0.1, 0.2)),
        ("z xHI\n7 0.6+0.1-0.2", (0.4, 0.1, 0.2)),
        ("z Q\n7 0.4 +/- 0.1", (0.4, 0.1, 0.1)),
        ("z,Q [%],err\n7,40,10", (0.4, 0.1, 0.1)),
        ("z,Q,err,confidence\n7,0.4,0.196,95%", (0.4, 0.1, 0.1)),
        ("z,Q,err,CL\n7,0.4,0.1,68", (0.4, 0.1, 0.1)),
        ("z,Q,err (2 sigma)\n7,0.4,0.2", (0.4, 0.1, 0.1)),
        ("z,Q,err (95%)\n7,0.4,0.196", (0.4, 0.1, 0.1)),
        ("z,Q,err_lo,err_hi\n7,1,0.1,0", (1, 0.1, INF)),
        ("z,Q,err,kind\n7,0.9,0.05,Lower limit", (0.9, 0.05, INF)),
        ("z,x_HI\n7,<0.1+0.05", (0.9, 0.05, INF)),
        ("z,Q,confidence\n7,<0.3,0.95", (0, INF, 0.3 / halfnorm.ppf(0.95))),
        ("z x_HI\n7 < 0.3", (1, 0.3 / halfnorm.ppf(0.68), INF)),
        ("z,Q,err,limit\n7,0.7,,>", (1, 0.3 / halfnorm.ppf(0.68), INF)),
        ("z,Q,err,use\n7,0.4,0.1,TRUE\n8,,,no", (0.4, 0.1, 0.1)),
    ],
)
def test_ionized_fractions_reduce_to_one_form(saved, text, expected):
    data = load_qhii(saved(text))
    np.testing.assert_allclose(gaussians(data), [expected], rtol=1e-4)
    assert (data.z.tolist(), data.name, data.references) == ([7], "mine", ("mine",))


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.5), st.floats(0.01, 0.5), st.sampled_from([0, 1, -1]))
def test_neutral_and_ionized_tables_agree(saved, q, below, above, bound):
    kinds = ["measurement", "lower_limit", "upper_limit"]
    ionized = load_qhii(saved(f"z,Q,err_lo,err_hi,kind\n7,{q},{below},{above},{kinds[bound]}"))
    neutral = load_qhii(saved(f"z,xHI,err_lo,err_hi,kind\n7,{1 - q},{above},{below},{kinds[-bound]}"))
    np.testing.assert_allclose(gaussians(neutral), gaussians(ionized))
    assert neutral.kind.tolist() == [kinds[bound]]


def test_the_papers_set_counts_each_object_once():
    data = load_qhii("qhii_paper")
    assert data.z.tolist() == [5.6, 5.9, 6.1, 6.3, 7, 7.09, 7.54, 7.9, 8]
    burst = data.select(data.z == 6.3)
    assert (papers(burst), burst.value[0], burst.kind[0]) == ({"Totani+2006"}, 0.4, "lower_limit")


def test_alternatives_replace_what_they_overlap():
    modern = papers(load_qhii("qhii_modern"))
    assert papers(load_qhii("qhii_modern+Jin2023")) == modern - {"Gaikwad+2023", "Greig+2022"} | {"Jin+2023"}
    edited = load_qhii("qhii_modern+davies+2026-Mason2018")
    assert papers(edited) == modern - {"Gaikwad+2023", "Mason+2018"} | {"Davies+2026"}
    assert edited.name == "qhii_modern+Davies2026-Mason2018"
    assert load_qhii("qhii_modern+Gaikwad2023").z[:3].tolist() == [5.5, 5.7, 5.9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7,0.4,0.1", "line 1: no header"),
        ("z,Q,err\n7,40,10", r"line 2: Q = '40'.*\[%\]"),
        ("z,Q,err [%]\n7,0.4,10", "line 1: .*percent"),
        ("z,Q,err\n31,0.4,0.1", "line 2: z = '31'"),
        ("z,Q,err\n7,0.4,-0.1", "line 2: err = '-0.1' is negative"),
        ("z,Q,err_lo,err_hi\n7,0.4,0.1,0.1\n8,0.4,-0.1,0.1", "line 3: err_lo = '-0.1'"),
        ("z,Q,err_lo,err_hi\n7,0.4,0.1,", "line 2: Q = '0.4' needs a positive error"),
        ("z,Q,lower,upper\n7,0.4,0.3,0.5", "line 2: .*needs a positive error"),
        ("z,Q,x_HI,err\n7,0.4,0.6,0.1", "line 1: .*Keep one"),
        ("z,Q,err,kind\n7,0.4,0.1,uper_limit", "line 2: .*Did you mean 'upper_limit'"),
        ("z,Q,kind\n7,<0.4,lower_limit", "line 2: .*contradicts"),
        ("z,Q,err,uplim\n7,0.4,0.1,1", "line 1: mark limits"),
        ("z,Q,err,bound\n7,0.4,0.1,upper limit", "line 2: bound = 'upper limit'"),
        ("z,Q,err_hi\n7,>0.4,0.1", "line 2: .*allowed side"),
        ("z,Q\n7,>1", "line 2: .*physical edge"),
        ("z,Q,err,confidence\n7,0.4,0.1,2", "line 2: confidence = '2'"),
        ("z,Q,err,use\n7,0.4,0.1,0", "line 1: .*nothing to fit"),
    ],
)
def test_refusals_name_file_and_line(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_qhii(saved(text))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("qhii_alternatives", r"qhii_modern\+Davies2026"),
        ("qhii_modern+Davies2026+Zhu2024", "same objects"),
        ("qhii_modern+Davis2026", "Did you mean 'Davies2026'"),
        ("qhii_paper+Jin2023", "matched to qhii_modern"),
    ],
)
def test_wrong_names(source, message):
    with pytest.raises(InputError, match=message):
        load_qhii(source)


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("z,Q,err\n6.5-7.5,0.4,0.1\n8,0.3,0.1", [(6.5, 7, 7.5), (8, 8, 8)]),
        ("z,Q,err\n$6<z<8$,0.4,0.1\n9+-0.5,0.3,0.1", [(6, 7, 8), (9, 9, 9)]),
        ("z_min,z_max,Q,err\n6.5,7.5,0.4,0.1", [(6.5, 7, 7.5)]),
        ("z,z_min,z_max,Q,err\n6.5,5.5,8,0.4,0.1\n9,,,0.3,0.1", [(5.5, 6.5, 8), (9, 9, 9)]),
    ],
)
def test_a_row_keeps_its_range_of_redshift(saved, text, ranges):
    data = load_qhii(saved(text))
    assert list(zip(data.z_min, data.z, data.z_max, strict=True)) == ranges


def test_only_a_redshift_that_is_no_range_is_said_to_be_taken_at_its_centre(saved):
    (note,) = load_qhii(saved("z,Q,err\n6-7,0.4,0.1\n~8,0.3,0.1")).notes
    assert "1 cell(s) of z are taken at their centre: '~8'" in note


@pytest.mark.parametrize(
    "text",
    [
        "z,Q,err,modelling,modelling_offset\n7,0.4,0.1,Lya,0.05\n8,0.3,0.1,,",
        "z,x_HI [%],err,Modeling,modeling offset [%]\n7,60,10,Lya,5\n8,70,10,-,0",
    ],
)
def test_rows_name_the_modelling_that_they_share(saved, text):
    data = load_qhii(saved(text))
    assert data.modelling == ("Lya", "")
    assert data.modelling_offset == pytest.approx([0.05, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,z_min,z_max,Q,err\n9,6,8,0.4,0.1", "line 2: z = '9' is outside the range"),
        ("z,z_min,z_max,Q,err\n7,6,,0.4,0.1", "line 2: z_max = '' and z_min must both"),
        ("z,z_min,z_max,Q,err\n6-8,6,9,0.4,0.1", "line 2: z = '6-8' contradicts"),
        ("z,Q,err\n10-40,0.4,0.1", "line 2: z = '10-40' is outside 0 to 30"),
        ("z,Q,err,modelling_offset\n7,0.4,0.1,0.1", r"line 1: no column for .*\(modelling\)"),
        ("z,Q,err,modelling,modelling_offset\n7,0.4,0.1,,0.1", "line 2: .*needs the name"),
        ("z,Q,err,modelling,modelling_offset\n7,0.4,0.1,a,", "line 2: .*is empty"),
        ("z,Q,err,modelling,modelling_offset\n7,0.4,0.1,a,-0.1", "line 2: .*outside 0 to 1"),
        ("z,Q [%],err,modelling,modelling_offset\n7,40,10,a,0.5", "line 1: the unit of"),
    ],
)
def test_wrong_ranges_and_offsets_are_refused(saved, text, message):
    with pytest.raises(InputError, match=rf"mine\.csv, {message}"):
        load_qhii(saved(text))
