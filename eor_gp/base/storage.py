"""Stored files: written atomically, with a format number and their provenance, and never pickled."""

import hashlib
import json
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError

FORMAT = 1
Arrays = dict[str, Any]
PARTIAL = ".partial-"  # begins the name of a file that is still being written


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.parent / f"{PARTIAL}{uuid.uuid4().hex}{path.suffix}"
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_columns(path: Path, columns: Mapping[str, Any], digits: int = 8) -> None:
    """A table of numbers under one line of titles, such as `# z x_e`."""
    with atomic(path) as scratch:
        np.savetxt(
            scratch, np.column_stack([*columns.values()]), fmt=f"%.{digits}g", header=" ".join(columns)
        )


def write_named_rows(path: Path, names: tuple[str, ...], rows: Any) -> None:
    """A matrix or a row as MontePython reads it, in a .covmat or .bestfit file."""
    with atomic(path) as scratch:
        np.savetxt(scratch, np.atleast_2d(rows), fmt="% .9e", header=", ".join(names))


def to_json(content: Any, indent: int | None = 1) -> str:
    """JSON of plain values, arrays and paths. NaN and infinity, which JSON lacks, become null."""
    loose = json.dumps(
        content, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    )
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=indent)


def stamped(content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, "eor_gp": version("eor-gp"), **content}


def _readable(content: Any, path: Path) -> dict[str, Any]:
    found = content.get("format") if isinstance(content, dict) else None
    if found != FORMAT:
        raise InputError(f"{path}: format {found!r}, but this version of eor-gp reads format {FORMAT}.")
    return content


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, to_json(stamped(content)) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not a JSON file of eor-gp ({error}).") from error
    return _readable(content, path)


def write_arrays(path: Path, arrays: Mapping[str, Any], provenance: Mapping[str, Any]) -> None:
    """Write an .npz file whose entry `provenance` is JSON text."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, provenance=to_json(stamped(provenance)), allow_pickle=False, **arrays)


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and the provenance that `write_arrays` stored."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        provenance = json.loads(str(arrays.pop("provenance")))
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not an array file of eor-gp, or damaged ({error}).") from error
    return arrays, _readable(provenance, path)


def once(path: Path, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays in `path`, which are computed only if an earlier attempt did not get that far."""
    if not path.exists():
        write_arrays(path, compute(), {})
    return read_arrays(path)[0]


def digest(content: Any) -> str:
    """A short name for settings, the same in every process."""
    return hashlib.sha256(to_json(content).encode()).hexdigest()[:16]


def contents_named(value: Any) -> Any:
    """A hash of the files that `value` names, with commas between them; or `value`, if it names none."""
    if not isinstance(value, str | Path):
        return value
    names = dict.fromkeys([str(value), *(part.strip() for part in str(value).split(","))])
    files = [Path(name) for name in names if os.path.isfile(name)]  # noqa: PTH113 (Path's raises on a long text)
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest() if files else value


def by_content(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options`, in which each file stands for its contents, wherever it lies."""
    return {
        key: contents_named(value) if key == "dataset" or "file" in key else value
        for key, value in options.items()
    }


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """The keys at which a description read from JSON differs from one that might be written."""
    wanted = json.loads(to_json(wanted))
    return sorted(key for key in {*stored, *wanted} if stored.get(key) != wanted.get(key))
