"""The error that a wrong set-up raises, and help with misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, option or parameter is wrong. The message is for the user, who sees no traceback.

    Attributes:
        name: The parameter or option at fault, by which its line in a .param file is found.
    """

    def __init__(self, message: str, *, name: str | None = None) -> None:
        super().__init__(message)
        self.name = name


def nearest(name: str, known: Iterable[str]) -> str:
    """A question that suggests the known name that is spelt most like `name`, or nothing if none is close."""
    spellings = {choice.lower(): choice for choice in known}
    close = get_close_matches(name.lower(), spellings, n=1)
    return f"Did you mean {spellings[close[0]]!r}?" if close else ""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest spelling, or else the choices."""
    choices = list(dict.fromkeys(known))
    return nearest(name, choices) or f"Choose from: {', '.join(sorted(choices))}."


def require_within(what: str, value: float, low: float, high: float, *, name: str | None = None) -> None:
    """Refuse a `value` outside [low, high]. The message begins with `what`; `name` is the error's."""
    if not low <= value <= high:
        raise InputError(f"{what} must lie between {low:g} and {high:g}, not {value:g}.", name=name)
