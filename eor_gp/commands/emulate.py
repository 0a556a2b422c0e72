"""`eor-gp emulate`: what the simulation gives on average, without running it."""

from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from eor_gp.reionization.emulator.emulator import load_emulator
from eor_gp.reionization.emulator.spectra import PAPER_BINS


def emulate(*, emulator: str | Path | None = None, **parameters: ArrayLike) -> dict[str, Any]:
    """The summary of `simulate`, with the emulator's standard `errors`. Parameters may be arrays.

    They are those of `Emulator.evaluate`, and default to the fiducial model of Maity (2025).
    `emulator` is the output folder of `train`, by default the shipped one.
    """
    if parameters.get("zeta") is None and parameters.get("Q_HI") is None:
        parameters["zeta"] = 15.0
    result = load_emulator(emulator)(**parameters)
    errors = {name: result.error(name)[..., PAPER_BINS] for name in ("delta2_21", "delta2_cross", "bias2")}
    errors["Q_HI"] = result.error("Q_HI") * (parameters.get("Q_HI") is None)
    return {"zeta": result.zeta, "fcoll": result.fcoll, **result.summary(), "errors": errors}
