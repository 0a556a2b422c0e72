import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.base.errors import InputError
from eor_gp.datasets.history import history_table, read_history

Z = np.array([0.0, 5.5, 7.0, 9.0, 15.0])
Q = np.array([1.0, 1.0, 0.6, 0.125, 0.0])


@pytest.fixture
def saved(tmp_path):
    def save(header, *columns):
        rows = [" ".join(map(str, row)) for row in zip(*columns, strict=True)]
        (tmp_path / "history.txt").write_text("\n".join([header, *rows]))
        return tmp_path / "history.txt"

    return save


@pytest.mark.parametrize(
    ("header", "columns", "quantity"),
    [
        ("# z Q", (Z, Q), None),
        ("z Q_HII", (Z[::-1], Q[::-1]), "q"),
        ("Redshift x_HII(z)", (Z, Q), None),
        ("# z xHI", (Z, 1 - Q), None),
        ("# z global_xH", (Z, 1 - Q), None),
        ("# z neutral fraction [%]", (Z, 100 - 100 * Q), None),
        ("# z 1-Q", (Z, 1 - Q), None),
        ("# scale factor Q", (1 / (1 + Z), Q), None),
        ("# a Q", (1 / (1 + Z), Q), None),
        ("1+z Q", (1 + Z, Q), None),
        ("Q T_b z", (Q, 20 * Q, Z), None),
        ("z x_e Q", (Z, 1.08 * Q, Q), None),
        ("z Q_lo Q Q_hi", (Z, Q / 2, Q, Q), None),
        ("z model", (Z, Q), "Q"),
        ("", (Z, Q), "Q"),
        ("My best model", (Z, 1 - Q), "x_HI"),
        ("z Q", (Z[[0, 1, 1, 2, 3, 4]], Q[[0, 1, 1, 2, 3, 4]]), None),
        ("z Q", (Z[[0, 4, 1, 2, 3]], Q[[0, 4, 1, 2, 3]]), None),
        ("z Q", ([*Z, 60, 1000], [*Q, 1e-20, 0]), None),
    ],
)
def test_forms_of_one_history(saved, header, columns, quantity):
    table = read_history(saved(header, *columns), quantity)
    assert table.quantity == "Q"
    np.testing.assert_allclose([table.z, table.values], [Z, Q], atol=1e-12)


def test_free_electrons_are_kept_as_given(saved):
    table = read_history(saved("# z x_e", Z, 1.16 * Q))
    assert (table.quantity, table.notes) == ("xe", ())
    np.testing.assert_array_equal(table.values, 1.16 * Q)
    assert "helium" in read_history(saved("# z x_e", Z, Q)).notes[0]


def test_thermodynamics_output_of_class(tmp_path):
    from classy import Class

    cosmology = Class()
    cosmology.compute(["thermodynamics"])
    columns = cosmology.get_thermodynamics()
    titles = "".join(f"{number:>4}:{title:<20}" for number, title in enumerate(columns, 1))
    header = (
        "Table of selected thermodynamics quantities\nThe following notation is used in "
        f"column titles:\n x_e = electron ionization fraction\n{titles}"
    )
    np.savetxt(
        tmp_path / "thermodynamics.dat", np.transpose(list(columns.values()))[::20], "%24.12e", header=header
    )
    table = read_history(tmp_path / "thermodynamics.dat")
    assert columns["z"].max() > 1e6
    assert 45 < table.z[-1] <= 50
    assert table.quantity == "xe"
    np.testing.assert_allclose(table.values, np.interp(table.z, columns["z"], columns["x_e"]), rtol=1e-9)


def test_legal_shapes_are_left_alone(saved):
    for z, q in [([5, 7, 12, 16, 20], [1, 0.2, 0.8, 0.1, 0]), ([6, 8, 10], [0.99, 0.4, 0.2])]:
        table = read_history(saved("z Q", z, q))
        assert (table.z.tolist(), table.values.tolist(), table.notes) == (z, q, ())


def test_overshoot_is_clipped_and_reported(saved):
    table = read_history(saved("z Q", [5, 7, 12], [1.01, 0.5, -1e-20]))
    assert table.values.tolist() == [1, 0.5, 0]
    assert "0.01" in table.notes[0]


@pytest.mark.parametrize(
    ("header", "columns", "quantity", "message"),
    [
        ("", (Z, Q), None, "line 2: .*--quantity"),
        ("z frac", (Z, Q), None, "line 1: .*'frac'.*--quantity"),
        ("z x_e", (Z, Q), "Q", "line 1: the header says 'x_e'"),
        ("z", (Z,), "Q", "line 1: only one column"),
        ("", (Z, Q, Q), "Q", "line 2: 3 columns and no header"),
        ("z early late", (Z, Q, Q), "Q", "line 1: which of 'early', 'late'"),
        ("# time Q", (Z, Q), None, "line 1: no column for the redshift"),
        ("z Q", ([*Z, *Z], [*Q, *Q**2]), None, "line 9: z = '7.0' comes twice.*stacked"),
        ("z Q", ([*Z, *Z + 0.1], [*Q, *Q**0.5]), None, "line 7: z = '0.1' breaks the order"),
        ("z Q", ([5, 7, 7, 9], [1, 0.6, 0.5, 0]), None, "line 4: z = '7' comes twice"),
        ("z Q", (Z, 100 * Q), None, "line 2: Q = '100.0' is far above 1"),
        ("z Q", (Z, 1.08 * Q), None, "line 2: .*helium"),
        ("z x_e", (Z, 2 * Q), None, "line 2: x_e = '2.0'"),
        ("z Q", (Z, Q - 0.5), None, "line 5: .*negative"),
        ("z Q", ([5, 7, 9], [1, np.nan, 0]), None, "line 3: Q = 'nan'"),
        ("z Q", (Z - 1, Q), None, "line 2: .*negative redshift"),
        ("a Q", (Z, Q), None, "line 2: .*scale factor"),
        ("z Q", (Z, 1 - Q), None, "line 2: .*mixed up"),
        ("", (1 / (1 + Z), Q), "Q", "line 6: .*mixed up"),
        ("z Q", (Z[2:], Q[2:]), None, "line 2: .*z=7, only 60% ionized"),
        ("z x_e", ([*Z, 2000], [*Q, 1]), None, "line 7: .*not neutral"),
        ("z Q", ([5], [1]), None, "line 2: .*fewer than two"),
    ],
)
def test_refusals_name_file_and_line(saved, header, columns, quantity, message):
    with pytest.raises(InputError, match=rf"history\.txt, {message}"):
        read_history(saved(header, *columns), quantity)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Z, Q[:3], "Q"), "one length"),
        (([], [], "Q"), "one length"),
        ((["a"], [1], "Q"), "numbers"),
        ((Z, 3 * Q, "Q"), r"Q\[0\] = 3"),
        (([0, np.inf], [1, 0], "Q"), r"z\[1\] = inf"),
        ((Z, Q, "xee"), "Did you mean 'xe'"),
    ],
)
def test_arrays_get_the_same_checks(arguments, message):
    with pytest.raises(InputError, match=message):
        history_table(*arguments)


@given(st.dictionaries(st.floats(0.1, 49), st.floats(0, 1), max_size=20))
def test_direction_and_quantity_do_not_matter(points):
    z, q = np.transpose(sorted({**points, 0.0: 1.0, 50.0: 0.0}.items()))
    table = history_table(z[::-1], 1 - q[::-1], "xHI")
    np.testing.assert_allclose([table.z, table.values], [z, q], atol=1e-15)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("z Q_mass Q_volume", (Z, Q, Q**2)),
        ("z Q_V xHI_mass", (Z, Q**2, 1 - Q)),
        ("z Q_V Q", (Z, Q**2, Q)),
        ("a x_HI z_mid", (1 / (1 + Z), 1 - Q, 7 + 0 * Z)),
    ],
)
def test_the_mass_weighted_column_and_the_plain_axis_are_preferred(saved, header, columns):
    table = read_history(saved(header, *columns))
    np.testing.assert_allclose([table.z, table.values], [Z, Q], atol=1e-12)
    assert table.weighting == "mass"


@pytest.mark.parametrize(
    ("title", "message"),
    [
        ("Q_HeIII", "names helium"),
        ("x_heii", "names helium"),
        ("Q_lo", "'lo' is not understood"),
        ("model (sqrt)", "is not understood"),
        ("Q (upper limit)", "no history"),
    ],
)
def test_a_given_quantity_does_not_overrule_a_qualifier(saved, title, message):
    with pytest.raises(InputError, match=message):
        read_history(saved(f"z {title}", Z, Q), "Q")
