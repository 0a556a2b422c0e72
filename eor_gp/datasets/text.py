"""The bytes and the text of a user's file, within a limit on its size."""

import math
from pathlib import Path

from eor_gp.base.errors import InputError

MAX_BYTES = 50_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"


def require_size(size: int, name: object) -> None:
    """Refuse the file called `name` if its `size` in bytes, once decompressed, is over `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_BYTES // 10**6} MB, uncompressed.")


def read_bytes(path: str | Path) -> bytes:
    """Read a file, and decompress it if gzip wrote it.

    Raises:
        InputError: If the file cannot be read, or holds more than `MAX_BYTES`.
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{path}: not a usable path ({error}).") from error
    require_size(len(content), path)
    return _decompressed(content, path) if content.startswith(_GZIP_SIGNATURE) else content


def _decompressed(content: bytes, path: str | Path) -> bytes:
    import gzip
    import io
    import zlib

    try:
        expanded = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: a damaged gzip file ({error}).") from error
    require_size(len(expanded), path)
    return expanded


def decode(content: bytes, name: object) -> str:
    """Turn UTF-8, UTF-16 or Windows-1252 into text with plain line ends.

    Raises:
        InputError: If `content`, which comes from the file called `name`, is none of these.
    """
    from charset_normalizer import from_bytes

    # A sample of one character and no threshold turn off the scoring of prose, which a table would fail.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path) -> str:
    """Read a text file, with plain line ends.

    Raises:
        InputError: If the file cannot be read, is too large, or is not text.
    """
    return decode(read_bytes(path), path)
