"""Stored files: written atomically, with a format number and their provenance, and never pickled."""

import json
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .formats import FileKind
from .version import __version__

Arrays = dict[str, Any]  # the contents of an .npz file, by name
PARTIAL = ".partial-"  # begins the name of a file that is still being written


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block finishes. Missing folders are made."""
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
    """Write `text` in UTF-8."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_columns(
    path: Path, columns: Mapping[str, ArrayLike], digits: int = 8, *, comment: str = ""
) -> None:
    """Write a table of numbers under one line of titles, such as `# z x_e`.

    Args:
        path: The file.
        columns: The values under each title, all of shape (rows,).
        digits: Significant digits of each number.
        comment: A line to put above the titles.
    """
    table = np.column_stack(list(columns.values()))
    with atomic(path) as scratch:
        np.savetxt(scratch, table, fmt=f"%.{digits}g", header=_header(comment, " ".join(columns)))


def write_named_rows(path: Path, names: tuple[str, ...], rows: ArrayLike, *, comment: str = "") -> None:
    """Write a matrix or one row under its columns' `names`, as in MontePython's .covmat and .bestfit files.

    A `comment` goes above the names, where MontePython passes over it.
    """
    with atomic(path) as scratch:
        np.savetxt(scratch, np.atleast_2d(rows), fmt="% .9e", header=_header(comment, ", ".join(names)))


def _header(comment: str, titles: str) -> str:
    return f"{comment}\n{titles}" if comment else titles


def to_json(content: Any, indent: int | None = 1) -> str:
    """JSON of plain values, arrays and paths. NaN and infinity, which JSON lacks, become null."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    with_nan = json.dumps(content, default=plain)
    with_null = json.loads(with_nan, parse_constant=lambda _: None)
    return json.dumps(with_null, indent=indent)


def stamped(kind: FileKind, content: Mapping[str, Any]) -> dict[str, Any]:
    """`content`, headed by the kind's format number and the version of eor-gp."""
    return {"format": kind.format, "eor_gp": __version__, **content}


def write_json(path: Path, kind: FileKind, content: Mapping[str, Any]) -> None:
    """Write `content` as a JSON file of this `kind`."""
    write_text(path, to_json(stamped(kind, content)) + "\n")


def read_json(path: Path, kind: FileKind) -> dict[str, Any]:
    """Read what `write_json` wrote, with its `format` and `eor_gp` entries.

    Raises:
        InputError: If the file is damaged, or comes from a later release.
    """
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not a JSON file of eor-gp ({error}).") from error
    _require_known_format(path, kind, content)
    return content


def write_arrays(
    path: Path,
    kind: FileKind,
    arrays: Mapping[str, Any],
    provenance: Mapping[str, Any] | None = None,
    *,
    compressed: bool = False,
) -> None:
    """Write an .npz file of this `kind`. Its entry `provenance` is JSON text that says how it was made."""
    description = to_json(stamped(kind, provenance or {}))
    save = np.savez_compressed if compressed else np.savez
    with atomic(path) as scratch, scratch.open("wb") as file:
        save(file, provenance=description, allow_pickle=False, **arrays)


def read_arrays(path: Path, kind: FileKind) -> tuple[Arrays, dict[str, Any]]:
    """Read what `write_arrays` wrote.

    Returns:
        The arrays, and the provenance with its `format` and `eor_gp` entries.

    Raises:
        InputError: If the file is damaged, or comes from a later release.
    """
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        provenance = json.loads(str(arrays.pop("provenance")))
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not an array file of eor-gp, or damaged ({error}).") from error
    _require_known_format(path, kind, provenance)
    return arrays, provenance


def _require_known_format(path: Path, kind: FileKind, content: Any) -> None:
    found = content.get("format") if isinstance(content, dict) else None
    if found not in range(1, kind.format + 1):
        raise InputError(
            f"{path}: format {found!r}, but this version of eor-gp reads a {kind.name} "
            f"up to format {kind.format}."
        )
