import re

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.sims import OwnDensity, SourceGrid, SourceModel

from support.boxes import DELTA, FCOLL


def _padded(cube, marker):
    return marker + cube.tobytes() + marker


SAME = {
    "double.npy": lambda file: np.save(file, DELTA.astype(float)),
    "big-endian.npy": lambda file: np.save(file, DELTA.astype(">f4")),
    "long double.npy": lambda file: np.save(file, DELTA.astype(np.longdouble)),
    "CAPITALS.NPY": lambda file: np.save(file, DELTA),
    "no suffix": lambda file: np.save(file, DELTA),
    "densité z=7: run 2.npy": lambda file: np.save(file, DELTA),
    "CAPITALS.NPZ": lambda file: np.savez(file, DELTA),
    **{f"bare.{suffix}": DELTA.tofile for suffix in ("dat", "raw", "f32", "BIN")},
}
REFUSED = {
    "saved by numpy.dat": (lambda file: np.save(file, DELTA), "without a header"),
    "big-endian.bin": (DELTA.astype(">f4").tofile, "must be the contrast"),
    "half.bin": (DELTA.astype("f2").tofile, "not a cube of float32"),
    "fortran record.dat": (
        lambda file: file.write(_padded(DELTA, np.int32(DELTA.nbytes).tobytes())),
        "header",
    ),
    "text.dat": (lambda file: np.savetxt(file, DELTA.ravel()), "not a cube of float32"),
    "box.h5": (lambda file: file.write(b"\x89HDF\r\n\x1a\n" + DELTA.tobytes()), "not a whole .npy"),
    "flat.npy": (lambda file: np.save(file, DELTA.ravel()), "has shape"),
    "slice.npy": (lambda file: np.save(file, DELTA[0]), "has shape"),
    "snapshots.npy": (lambda file: np.save(file, [DELTA, DELTA]), "has shape"),
    "one plus delta.npy": (lambda file: np.save(file, 1 + DELTA), "like a density"),
    "grams.npy": (lambda file: np.save(file, 1e-27 * (1 + DELTA)), "like a density"),
    "percent.npy": (lambda file: np.save(file, 100 * DELTA), "at least -1"),
    "logarithm.npy": (lambda file: np.save(file, np.log10(1 + DELTA)), "has mean"),
}


@pytest.mark.parametrize("name", [*SAME, *REFUSED])
def test_a_cube_as_people_save_it_is_read_or_refused_with_the_cause(tmp_path, name):
    save, words = REFUSED.get(name) or (SAME[name], None)
    with (tmp_path / name).open("wb") as file:
        save(file)
    if words:
        with pytest.raises(InputError, match=f"{re.escape(name)}.*{words}"):
            OwnDensity.read(32, tmp_path / name)
    else:
        np.testing.assert_array_equal(OwnDensity.read(32, tmp_path / name).delta, DELTA)


def test_cubes_have_the_same_record_however_they_were_saved(tmp_path):
    np.save(tmp_path / "fortran.npy", np.asfortranarray(DELTA.astype(">f8")))
    np.savez_compressed(tmp_path / "both.npz", delta=DELTA, fcoll=FCOLL)
    expected = OwnDensity.read(32, DELTA, FCOLL).record()
    for name in ("fortran.npy", "both.npz:delta"):
        assert OwnDensity.read(32, tmp_path / name, f"{tmp_path}/both.npz:fcoll").record() == expected
    assert OwnDensity.read(32, DELTA, 2 * FCOLL).record() != expected


def test_a_grid_has_every_pair_with_the_mass_changing_slowest():
    models = SourceGrid(log10_Mmin=np.array([8, 9]), Q_HI=(0.2, 0.5)).models
    assert [(model.log10_Mmin, model.Q_HI) for model in models] == [(8, 0.2), (8, 0.5), (9, 0.2), (9, 0.5)]


def test_a_neutral_fraction_that_no_zeta_reaches_is_refused():
    assert SourceModel(Q_HI=0.75).zeta_for(0.01) == pytest.approx(25)
    with pytest.raises(InputError, match="too small to reach"):
        SourceModel(Q_HI=0.75).zeta_for(1e-20)
