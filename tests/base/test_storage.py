"""Stored files and executors."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from eor_gp import InputError
from eor_gp.base import formats, storage
from eor_gp.base.folders import output_folder
from eor_gp.base.parallel import (
    open_parallel,
)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    storage.write_text(tmp_path / "a.txt", "old")
    with pytest.raises(OSError, match=r"a\.txt"), storage.atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", "old")]


def test_arrays_come_back_with_their_provenance_and_damage_is_named(tmp_path):
    path = tmp_path / "a.npz"
    storage.write_arrays(path, formats.PART, {"x": np.arange(3.0)}, {"seed": 4})
    arrays, provenance = storage.read_arrays(path, formats.PART)
    assert arrays["x"].tolist() == [0, 1, 2] and provenance["seed"] == 4 and provenance["format"] == 1
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"a\.npz.*damaged"):
        storage.read_arrays(path, formats.PART)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        storage.read_json(tmp_path / "a.json", formats.PART)


def test_a_folder_serves_one_job(tmp_path):
    with output_folder(tmp_path, {"seed": 0}):
        pass  # a start that failed
    with output_folder(tmp_path, {"seed": 1}):
        (tmp_path / "result").write_text("1")
        with pytest.raises(InputError, match="in use"), output_folder(tmp_path, {"seed": 1}):
            pass
    with pytest.raises(InputError, match="differs in: seed"), output_folder(tmp_path, {"seed": 2}):
        pass
    (tmp_path / "job.json").unlink()
    with pytest.raises(InputError, match="other files"), output_folder(tmp_path, {"seed": 1}):
        pass


@pytest.mark.parametrize("workers", [1, 2])
def test_executors_give_results_in_order(workers):
    with open_parallel(workers) as parallel:
        assert parallel.map(abs, [[-3], [1], [-2]]) == [3, 1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the worker in /proc")
def test_workers_need_no_main_guard_and_end_with_a_killed_parent(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\nfrom eor_gp.base.parallel import open_parallel\n"
        "with open_parallel(2) as parallel:\n"
        "    print(parallel.map(os.getpid, [()])[0], flush=True)\n    time.sleep(60)\n"
    )
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        worker = Path(f"/proc/{int(parent.stdout.readline())}/exe")
        assert worker.exists()
        os.kill(parent.pid, signal.SIGKILL)
    for _ in range(300):
        if not worker.exists():
            return
        time.sleep(0.1)
    pytest.fail("the worker outlived its parent")
