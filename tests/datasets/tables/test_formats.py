"""What astropy, numpy, pandas and h5py write is read back, with its units."""

import gzip
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import MaskedColumn, QTable, Table

from eor_gp.base.errors import InputError
from eor_gp.datasets.history import read_history
from eor_gp.datasets.qhii import load_qhii
from eor_gp.datasets.uv.densities import load_uv

COLUMNS = {"z": np.array([4.0, 5.9, 8.0]), "log10_rho": np.array([26.5, 26.1, 25.6]), "err": np.full(3, 0.06)}
WATTS = units.W / units.Hz / units.Mpc**3
WITH_UNITS = QTable({"z": [4.0, 6.0], "rho": [3e19, 1e19] * WATTS, "e_rho": [3e18, 1e18] * WATTS})


def save_datasets(path):
    with h5py.File(path, "w") as file:
        file.update(COLUMNS)


def save_with_index(path):
    path.write_text(str(pd.DataFrame(COLUMNS)))


WRITERS = {
    "t.npz": lambda path: np.savez_compressed(path, **COLUMNS),
    "t.npy": lambda path: np.save(path, Table(COLUMNS).as_array()),
    "t.h5": save_datasets,
    "t.xlsx": lambda path: pd.DataFrame(COLUMNS).to_excel(path),
    "t.csv.gz": lambda path: pd.DataFrame(COLUMNS).to_csv(path),
    "records.json": lambda path: pd.DataFrame(COLUMNS).to_json(path, orient="records"),
    "columns.json": lambda path: pd.DataFrame(COLUMNS).to_json(path),
    "t.html": lambda path: pd.DataFrame(COLUMNS).to_html(path),
    "printed.txt": save_with_index,
    "t.rdb": lambda path: Table(COLUMNS).write(path, format="ascii.rdb"),
    "t.rst": lambda path: Table(COLUMNS).write(path, format="ascii.rst"),
    "lines.txt": lambda path: np.savetxt(path, [*COLUMNS.values()], header=" ".join(COLUMNS)),
}


def assert_columns(data):
    np.testing.assert_array_equal([data.z, data.value, data.sigma_hi], [*COLUMNS.values()])


@pytest.mark.parametrize("name", WRITERS)
def test_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_columns(load_uv(tmp_path / name))


@pytest.mark.parametrize(
    "table",
    [
        COLUMNS,
        Table(COLUMNS),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("z"),
        Table(COLUMNS).as_array(),
    ],
)
def test_tables_in_memory(table):
    assert_columns(load_uv(table))


@pytest.mark.parametrize(
    "name",
    ["ascii.ecsv", "ascii.mrt", "ascii.ipac", "ascii.aastex", "ascii.latex", "votable", "fits", "hdf5", None],
)
def test_declared_units_are_converted(tmp_path, name):
    options = {"path": "table", "serialize_meta": True} if name == "hdf5" else {}
    if name:
        Table(WITH_UNITS).write(str(tmp_path / "t"), format=name, **options)
    data = load_uv(tmp_path / "t" if name else WITH_UNITS)
    np.testing.assert_allclose([data.value, data.sigma_hi], np.log10([[3e26, 1e26], [1.1, 1.1]]))


def test_a_cds_file_is_described_by_the_readme_beside_it(tmp_path):
    Table(COLUMNS).write(tmp_path / "whole", format="ascii.mrt")
    lines = (tmp_path / "whole").read_text().splitlines(keepends=True)
    (tmp_path / "ReadMe").write_text("".join(lines[:-3]))
    (tmp_path / "table.dat").write_text("".join(lines[-3:]))
    assert_columns(load_uv(tmp_path / "table.dat"))


def test_a_masked_cell_is_empty():
    table = Table({"z": [6, 7], "Q": MaskedColumn([0.9, 0.5], mask=[False, True]), "err": [0.1, 0.1]})
    with pytest.raises(InputError, match="table, row 2: Q = '' is empty"):
        load_qhii(table)


def test_an_array_without_titles_needs_its_quantity(tmp_path):
    np.save(tmp_path / "t.npy", [[5, 1], [7, 0.5], [12, 0]])
    assert read_history(tmp_path / "t.npy", "Q").values.tolist() == [1, 0.5, 0]
    with pytest.raises(InputError, match="has no titles"):
        load_qhii(tmp_path / "t.npy")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"z": [6, 7], "Q": [1]}, "one length"),
        ({}, "one length"),
        (np.zeros(3), "two dimensions"),
        ([6], "a path"),
    ],
)
def test_what_is_no_table(table, message):
    with pytest.raises(InputError, match=message):
        load_qhii(table)


@pytest.mark.parametrize("name", ["t.npz", "t.npy", "t.h5", "t.xlsx", "t.csv.gz", "records.json"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=name):
        load_uv(path)


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([COLUMNS]), allow_pickle=True)
    with pytest.raises(InputError, match="cannot be read as npy"):
        load_uv(tmp_path / "t.npy")


def test_several_tables_in_a_file_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for sheet in ("old", "new"):
            pd.DataFrame(COLUMNS).to_excel(book, sheet_name=sheet)
    with pytest.raises(InputError, match="'old', 'new' all hold numbers"):
        load_uv(tmp_path / "t.xlsx")


def test_the_limit_on_size_holds_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr("eor_gp.datasets.text.MAX_BYTES", 20_000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"z Q\n" + b"6 1\n" * 6000))
    np.savez_compressed(tmp_path / "t.npz", z=np.zeros(6000))
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 30_000)
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file.create_dataset("z", data=np.zeros(6000), compression="gzip")
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 20_000
        with pytest.raises(InputError, match="larger than the limit"):
            read_history(path)


@pytest.mark.slow
def test_a_plain_table_imports_no_library_of_formats(saved):
    path = saved("z,rho [1e25 erg/s/Hz/Mpc^3],err,note\n6,12,2,first")
    program = "import sys; from eor_gp.datasets.uv.densities import load_uv; load_uv(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, path], text=True).split()
    assert not {"astropy", "h5py", "openpyxl", "pandas"}.intersection(modules)
