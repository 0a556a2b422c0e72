"""Output folders, each of which belongs to one job."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .errors import InputError
from .storage import PARTIAL, differences, read_json, write_json


@contextmanager
def claimed(folder: Path, identity: Mapping[str, Any]) -> Iterator[Path]:
    """Hold `folder` for the job that `identity` describes, which may resume there; refuse any other job.

    A folder in which nothing was ever finished is free again, so a failed start does not spoil the retry.
    Yields a place for parts of the work, which is kept until the whole has succeeded.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The output must be a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    record, parts = folder / "job.json", folder / "checkpoint.parts"
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder} is in use by another eor-gp process.") from None
    with lock:
        if any(entry != record and not entry.name.startswith(".") for entry in folder.iterdir()):
            if not record.exists():
                raise InputError(f"{folder} holds other files. Choose a new or empty folder.")
            if changed := differences(read_json(record)["job"], identity):
                raise InputError(
                    f"{folder} holds a different run (it differs in: {', '.join(changed)}). "
                    "Choose another folder, or delete this one."
                )
        for scrap in folder.glob(f"{PARTIAL}*"):  # of a process that was killed
            scrap.unlink()
        write_json(record, {"job": identity})
        yield parts
        shutil.rmtree(parts, ignore_errors=True)
