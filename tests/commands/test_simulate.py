import json
import re
from contextlib import nullcontext

import numpy as np
import pytest
from typer.testing import CliRunner

import eor_gp
import eor_gp.cli.sims
from eor_gp import InputError
from eor_gp.base.parallel import SERIAL
from eor_gp.cli.app import app
from eor_gp.commands.simulate import _own_density
from eor_gp.sims import ionize
from eor_gp.sims.box.cubes import read_cube

SMALL = {"box": 32.0, "cells": 16}
RANDOM = np.random.default_rng(0)
DELTA = RANDOM.uniform(-0.9, 0.9, (16, 16, 16)).astype(np.float32)
FCOLL = RANDOM.uniform(0, 0.1, DELTA.shape).astype(np.float32)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("eor_gp.commands.simulate.draw_simulation", lambda *_: None)
    monkeypatch.setattr("eor_gp.commands.simulate.open_parallel", lambda _: nullcontext(SERIAL))


@pytest.mark.usefixtures("no_figures")
def test_the_fiducial_model_has_the_neutral_fractions_of_the_paper_and_the_spectra_of_the_emulator(tmp_path):
    models = eor_gp.simulate(tmp_path, zeta=[10, 15, 20], fixed=True)["models"]
    assert [model["Q_HI"] for model in models] == pytest.approx([0.65, 0.47, 0.29], abs=0.015)
    assert models[0]["k"] == pytest.approx([0.105, 0.159, 0.242, 0.366, 0.555, 0.842], abs=1e-3)
    for model in models:
        assert model["mean_Tb"] == pytest.approx(23.946 * model["Q_HI"], rel=1e-4)
        emulated = eor_gp.emulate(zeta=model["zeta"])
        for name in ("delta2_21", "delta2_cross", "bias2"):
            np.testing.assert_allclose(model[name], emulated[name], rtol=0.08)


def test_the_command_writes_a_summary_a_figure_and_cubes(tmp_path):
    options = ["simulate", "--box=34", "--cells=17", "--zeta=12", "--h=0.7", "--z=7.5", "--save-cubes", "-o"]
    result = CliRunner().invoke(app, [*options, str(tmp_path)], catch_exceptions=False)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert f"Q_HI = {summary['Q_HI']:.4f}" in result.output
    assert [len(summary[name]) for name in ("k", "delta2_21", "delta2_cross", "bias2")] == [6] * 4
    assert (summary["settings"]["h"], summary["settings"]["z"]) == (0.7, 7.5)
    delta, fcoll, x_hii, Tb = (
        np.load(tmp_path / f"{name}.npy") for name in ("delta", "fcoll", "x_HII", "Tb")
    )
    assert summary["Q_HI"] == pytest.approx(1 - 12 * np.mean(fcoll * (1 + delta)), abs=1e-6)
    assert (summary["Q_HI_volume"], summary["mean_Tb"]) == pytest.approx((1 - x_hii.mean(), Tb.mean()), 1e-5)
    assert (tmp_path / "simulation.png").stat().st_size > 10_000
    with pytest.raises(InputError, match="different run"):
        eor_gp.simulate(tmp_path, **SMALL)


@pytest.mark.usefixtures("no_figures")
def test_many_models_are_the_single_ones_and_the_limits_are_exact(tmp_path):
    many = eor_gp.simulate(tmp_path / "many", Q_HI=[1, 0.4, 0], log10_Mmin=[8, 10], **SMALL)["models"]
    assert [model["Q_HI"] for model in many] == pytest.approx([1, 0.4, 0] * 2, abs=1e-6)
    one = eor_gp.simulate(tmp_path / "one", zeta=many[4]["zeta"], log10_Mmin=10, **SMALL)
    np.testing.assert_array_equal(one["delta2_21"], many[4]["delta2_21"])
    np.testing.assert_allclose(many[0]["bias2"], 1, rtol=1e-5)
    assert not np.any([many[2][name] for name in ("delta2_21", "delta2_cross", "bias2")])


def test_an_ionized_box_without_sources_can_be_drawn(tmp_path):
    sources = np.zeros_like(FCOLL)
    sources[5] = 1
    assert eor_gp.simulate(tmp_path, density=DELTA, sources=sources, box=32, zeta=100)["Q_HI"] == 0
    assert (tmp_path / "simulation.pdf").exists()


@pytest.mark.usefixtures("no_figures")
def test_cubes_give_the_same_result_however_they_were_saved(tmp_path):
    np.save(tmp_path / "plain.npy", DELTA)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(DELTA.astype(">f8")))
    np.savez(tmp_path / "one.npz", DELTA)
    np.savez_compressed(tmp_path / "both.npz", delta=DELTA, fcoll=FCOLL)
    DELTA.tofile(tmp_path / "bare.bin")
    expected = ionize(DELTA, FCOLL, 12)
    for name in ("plain.npy", "fortran.npy", "one.npz", "both.npz:delta", "bare.bin"):
        cubes = {"density": tmp_path / name, "sources": f"{tmp_path}/both.npz:fcoll"}
        eor_gp.simulate(tmp_path / "out", box=32, zeta=12, save_cubes=True, **cubes)
        np.testing.assert_array_equal(np.load(tmp_path / "out" / "x_HII.npy"), expected)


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
            _own_density(tmp_path / name)
    else:
        np.testing.assert_array_equal(_own_density(tmp_path / name), DELTA)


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
    for name in ("objects.npy", "cut.npy", "cut.npz", "empty.npy", "text.txt", "header.bin", "double.bin"):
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
        (DELTA, FCOLL, -1, "zeta"),
        (DELTA, FCOLL, np.nan, "zeta"),
    ],
)
def test_impossible_cubes_are_refused(delta, fcoll, zeta, message):
    with pytest.raises(InputError, match=message):
        ionize(delta, fcoll, zeta)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cells": 1500, "box": 3000}, "GB of memory"),
        ({"cells": 8}, "cells a side"),
        ({"particles": 200}, "multiple"),
        ({"log10_Mmin": 1e9}, "log10_Mmin must lie"),
        ({"log10_Mmin": 11, "box": 32}, "too little for haloes"),
        ({"zeta": 10, "Q_HI": 0.5}, "either"),
        ({"zeta": []}, "source models"),
        ({"z": -1}, "z must lie"),
        ({"sigma_8": 0.8}, "Did you mean 'sigma8'"),
        ({"spectrum": "camb"}, "class"),
        ({"sources": FCOLL}, "needs the density"),
        ({"density": DELTA}, "how wide"),
        ({"density": DELTA + 0.2, "box": 32}, "has mean 0.19"),
        ({"density": DELTA, "box": 32, "cells": 64}, "replaces"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        eor_gp.simulate(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
