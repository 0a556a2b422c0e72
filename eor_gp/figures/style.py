"""The look that all figures share, and how they are saved."""

import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from eor_gp.base.storage import atomic

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "font.family": "serif",
    "font.size": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "mathtext.fontset": "dejavuserif",
    "savefig.dpi": 200,
    "xtick.direction": "in",
    "xtick.top": True,
    "ytick.direction": "in",
    "ytick.right": True,
}
_SETTINGS_IN_USE = threading.RLock()  # matplotlib has one set of them for all threads
_ZERO_WIDTH_SPACE = "\u200b"
_WARNING_CHARACTERS_PER_INCH = 11


@contextmanager
def figure(stem: Path, width: float = 5.0, height: float = 3.6, *, warning: str = "") -> Iterator[Figure]:
    """Yield an empty figure in the shared style, and save it afterwards.

    Args:
        stem: Its path without .png or .pdf.
        width: In inches.
        height: In inches.
        warning: Text to set across the figure, such as that its fit has not converged.
    """
    with shared_style():
        canvas = Figure(figsize=(width, height), layout="constrained")
        yield canvas
        stamp(canvas, warning)
        save(canvas, stem)


@contextmanager
def shared_style() -> Iterator[None]:
    """Draw with matplotlib's defaults and `STYLE`, whatever settings the user has."""
    with _SETTINGS_IN_USE, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def stamp(canvas: Figure, warning: str) -> None:
    """Set a warning across the middle of a figure, where it cannot be cropped off. No text sets nothing."""
    if warning:
        text = textwrap.fill(literal(warning), round(_WARNING_CHARACTERS_PER_INCH * canvas.get_figwidth()))
        backing = {"facecolor": "white", "edgecolor": "red", "alpha": 0.8}
        canvas.text(0.5, 0.5, text, color="red", ha="center", va="center", bbox=backing)


def save(canvas: Figure, stem: Path) -> None:
    """Write `stem`.png for a look and `stem`.pdf for a paper."""
    for suffix in (".png", ".pdf"):
        with atomic(stem.with_name(stem.name + suffix)) as scratch:
            canvas.savefig(scratch)
        canvas.set_layout_engine(None)  # the second file keeps the first one's layout


def literal(text: str) -> str:
    """A user's text as a label that matplotlib shows as typed."""
    escaped = text.replace("$", r"\$")
    is_hidden_by_legends = text.startswith("_")
    return _ZERO_WIDTH_SPACE + escaped if is_hidden_by_legends else escaped
