import re

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.sims import ionize
from eor_gp.sims.box.cubes import read_cube

from support.boxes import DELTA, FCOLL


def test_unreadable_cubes_are_named(tmp_path):
    np.save(tmp_path / "whole.npy", DELTA)
    np.savez(tmp_path / "both.npz", delta=DELTA, fcoll=FCOLL)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:999])
    (tmp_path / "cut.npz").write_bytes((tmp_path / "both.npz").read_bytes()[:999])
    (tmp_path / "empty.npy").touch()
    (tmp_path / "text.txt").write_text("1 2 3\n")
    (tmp_path / "header.bin").write_bytes(bytes(12) + DELTA.tobytes())
    DELTA.astype(float).tofile(tmp_path / "double.bin")
    for name in (
        "objects.npy",
        "cut.npy",
        "cut.npz",
        "empty.npy",
        "text.txt",
        "header.bin",
        "double.bin",
        "absent.npy",
    ):
        with pytest.raises(InputError, match=re.escape(name)):
            read_cube(tmp_path / name)
    for name in ("both.npz", "both.npz:rho"):
        with pytest.raises(InputError, match="arrays: delta, fcoll"):
            read_cube(tmp_path / name)


def spoiled(cube, value):
    cube = cube.astype(float)
    cube[1, 2, 3] = value
    return cube


@pytest.mark.parametrize(
    ("delta", "fcoll", "zeta", "message"),
    [
        (spoiled(DELTA, np.nan), FCOLL, 1, r"delta is nan in cell \(1, 2, 3\)"),
        (spoiled(DELTA, -1.5), FCOLL, 1, "is -1.5 in cell"),
        (DELTA, spoiled(FCOLL, 1e300), 1, r"fcoll is 1e\+300 in cell"),
        (DELTA, spoiled(FCOLL, -0.1), 1, "not negative"),
        (1 + DELTA, FCOLL, 1, "like a density"),
        (DELTA[1:], FCOLL[1:], 1, r"shape \(15, 16, 16\)"),
        (DELTA, FCOLL[1:, 1:, 1:], 1, "15 cells a side"),
        (DELTA + 0j, FCOLL, 1, "real numbers"),
        (np.ma.masked_less(DELTA, 0), FCOLL, 1, "masked"),
        ([[[0.0]], [[0.0, 0.0]]], FCOLL, 1, "differ in length"),
        (DELTA, FCOLL, -1, "zeta"),
        (DELTA, FCOLL, np.nan, "zeta"),
    ],
)
def test_impossible_cubes_are_refused(delta, fcoll, zeta, message):
    with pytest.raises(InputError, match=message):
        ionize(delta, fcoll, zeta)
