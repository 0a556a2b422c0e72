import os
import subprocess
import sys
from pathlib import Path

import patch_ng
import pytest

FOLDER = Path(__file__).parents[2] / "class_patch"


@pytest.mark.slow
@pytest.mark.parametrize(("content", "message"), [(b"other", "its SHA-256 is"), (None, "is not a file")])
def test_a_wrong_local_sdist_is_refused(tmp_path, content, message):
    sdist = tmp_path / "classy.tar.gz"
    if content:
        sdist.write_bytes(content)
    result = subprocess.run(
        [sys.executable, FOLDER / "sources.py", tmp_path / "tree"],
        env=os.environ | {"EOR_GP_CLASS_SDIST": str(sdist)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert str(sdist) in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "tree").exists()


def test_each_changed_file_gets_the_notice_that_the_licence_asks_for():
    changes = patch_ng.fromfile(str(FOLDER / "class.patch")).items
    assert changes
    for change in changes:
        added = [line for hunk in change.hunks for line in hunk.text if line.startswith(b"+")]
        assert any(b"Changed by eor-gp on" in line for line in added), change.target
