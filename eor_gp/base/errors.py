"""The error that a wrong set-up raises, and help with misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or parameter is wrong. The message is for the user, who sees no traceback."""

    def __init__(self, message: str, *, name: str | None = None) -> None:
        super().__init__(message)
        self.name = name  # the parameter or option at fault, by which its line in a .param is found


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest spelling, or else the choices."""
    spellings = {choice.lower(): choice for choice in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    if close:
        return f"Did you mean {spellings[close[0]]!r}?"
    return f"Choose from: {', '.join(sorted(spellings.values()))}."


def require_within(what: str, value: float, low: float, high: float, *, name: str | None = None) -> None:
    if not low <= value <= high:
        raise InputError(f"{what} must lie between {low:g} and {high:g}, not {value:g}.", name=name)
