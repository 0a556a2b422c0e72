"""The look that all figures share, and how they are saved."""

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


def literal(text: str) -> str:
    """A user's text as a label that matplotlib shows as typed."""
    return text.replace("$", r"\$").replace("_", "\u200b_", text.startswith("_"))


def save(canvas: Figure, stem: Path) -> None:
    """Write `stem`.pdf for a paper and `stem`.png for a look."""
    for suffix in (".png", ".pdf"):
        with atomic(stem.with_name(stem.name + suffix)) as scratch:
            canvas.savefig(scratch)
        canvas.set_layout_engine("none")


@contextmanager
def figure(stem: Path, width: float = 5.0, height: float = 3.6) -> Iterator[Figure]:
    """Yield an empty figure (size in inches) in the shared style, and save it afterwards."""
    with matplotlib.rc_context(STYLE):
        canvas = Figure(figsize=(width, height), layout="constrained")
        yield canvas
        save(canvas, stem)
