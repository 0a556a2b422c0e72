import runpy

import pytest

import eor_gp
from eor_gp import InputError


@pytest.fixture
def tree(tmp_path):
    for file in ("montepython/MontePython.py", "montepython/likelihoods/hst/hst.data", "data/noise.dat"):
        (tmp_path / "tree" / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / file).write_text(file)
    return tmp_path / "tree"


def test_the_folder_joins_eor_gp_to_montepythons_own_files_and_keeps_what_the_user_edited(tree, tmp_path):
    folder = tmp_path / "mp"
    assert eor_gp.montepython_setup(tree, folder) == []
    assert (folder / "overlay/likelihoods/hst/hst.data").read_text().endswith("hst.data")
    assert not (folder / "data").is_symlink()
    assert issubclass(runpy.run_path(str(folder / "overlay/classy.py"))["Class"], eor_gp.Class)

    edited = folder / "input/reconstruction.param"
    edited.write_text("mine")
    assert eor_gp.montepython_setup(tree, folder) == [edited]
    assert edited.read_text() == "mine"


@pytest.mark.parametrize(
    ("source", "output", "likelihoods", "words"),
    [
        ("tree/data", "mp", [], "not MontePython's top folder"),
        ("tree", "tree/mp", [], "inside MontePython's tree"),
        ("tree", "m#p", [], "cannot log a path"),
        ("tree", "mp", ["eor_absent"], "No importable module eor_absent"),
    ],
)
def test_a_wrong_request_writes_nothing(tree, tmp_path, source, output, likelihoods, words):
    with pytest.raises(InputError, match=words):
        eor_gp.montepython_setup(tmp_path / source, tmp_path / output, likelihoods)
    assert not (tmp_path / output).exists()
