"""The names of shipped data: `set`, `table:Paper`, and `set+Paper-Paper`.

    name = set, (":", paper | {("+" | "-"), paper})

Letter case and punctuation within a set's or a paper's name do not count.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

from eor_gp.base.errors import InputError, suggest

_EDIT = r"([-+])([^\W\d_]+(?:-[^\W\d_]+(?=\+?[0-9]))?(?:\+?[0-9]+[a-z]?)?)"  # as in -Perez-Gonzalez+2023


class Edit(NamedTuple):
    """One change to a set.

    Attributes:
        sign: "+" to swap a paper in, or "-" to leave it out.
        paper: The paper, as it was typed.
    """

    sign: str
    paper: str


class SetName(NamedTuple):
    """A parsed name.

    Attributes:
        stem: The shipped set or table, as the catalogue spells it.
        paper: The one paper to take from it, as it was typed, or "".
        edits: The papers to swap in and to leave out, in order.
        edition: The release whose set it is, or "" for today's.
    """

    stem: str
    paper: str = ""
    edits: tuple[Edit, ...] = ()
    edition: str = ""


def _squeezed(name: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", name).lower())


def parse_name(text: str, sets: Collection[str]) -> SetName | None:
    """Parse the name of one of `sets`, or give None if `text` is no such name.

    Example:
        >>> parse_name("QHII_modern-Mason2018", ["qhii_modern"]).edits
        (Edit(sign='-', paper='Mason2018'),)
    """
    if re.search(r"[/\\]|\.[A-Za-z]", text):
        return None
    stems = {_squeezed(name): name for name in sets}
    ends = [match.start() for match in re.finditer(r"[-+:]|\Z", text)]
    for end in reversed(ends):
        stem = stems.get(_squeezed(text[:end]))
        rest = text[end:]
        if stem and rest.startswith(":"):
            return SetName(stem, paper=rest[1:])
        if stem and re.fullmatch(f"(?:{_EDIT})*", rest):
            return SetName(stem, edits=tuple(map(Edit._make, re.findall(_EDIT, rest))))
    return None


def match_name(name: str, known: Iterable[str], what: str) -> str:
    """The entry of `known` that `name` spells, whatever its letter case and punctuation.

    Raises:
        InputError: If there is none. The message calls it an unknown `what`.
    """
    entries = {_squeezed(entry): entry for entry in known}
    if _squeezed(name) not in entries:
        raise InputError(f"Unknown {what} {name!r}. {suggest(name, entries.values())}")
    return entries[_squeezed(name)]


def cite_key(reference: str) -> str:
    """The name of a paper: `Mason2018` for "Mason+2018 ApJ 856,2"."""
    match = re.match(r"(.*?[0-9]{4}[a-z]?)\b", reference)
    return re.sub(r"[\W_]", "", match[1] if match else reference)
