"""The text of a user's file."""

from pathlib import Path

from eor_gp.base.errors import InputError

MAX_CHARACTERS = 50_000_000

Source = str | Path


def read_text(path: Source) -> str:
    """The text of a UTF-8 file, with plain line ends."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{path}: not a usable path ({error}).") from error
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: larger than the limit of {MAX_CHARACTERS // 10**6} MB.")
    if "\0" in text:
        raise InputError(
            f"{path}: not UTF-8 text (UTF-16, a spreadsheet or an archive?). Save it as CSV UTF-8."
        )
    return text
