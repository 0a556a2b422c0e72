"""`eor-gp emulate`: what the simulation gives on average, without running it."""

from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from eor_gp.base.arrays import Array
from eor_gp.reionization.emulator import load_emulator
from eor_gp.reionization.emulator.ranges import FIDUCIAL_ZETA
from eor_gp.reionization.emulator.spectra import PAPER_BINS, SpectraSummary


class EmulatorErrors(TypedDict):
    """The standard errors of the keys with these names. That of `Q_HI` is zero if Q_HI was given."""

    delta2_21: Array
    delta2_cross: Array
    bias2: Array
    Q_HI: Array


class EmulatedSummary(SpectraSummary):
    """The result of `emulate`, in the broadcast shape of its parameters: the keys of `SpectraSummary`, and these.

    Attributes:
        zeta: Ionizing photons per collapsed hydrogen atom, as given or as Q_HI implies.
        fcoll: The mean collapsed fraction, by mass.
        errors: The emulator's standard errors.
    """

    zeta: Array
    fcoll: Array
    errors: EmulatorErrors


def emulate(*, emulator: str | Path | None = None, **parameters: ArrayLike | None) -> EmulatedSummary:
    """Predict the summary of `simulate`, averaged over realizations.

    Args:
        emulator: The output folder of `train`. By default, the shipped emulator.
        **parameters: z, log10_Mmin, Omega_m, Omega_b, h, sigma8, n_s, w0, and either zeta or Q_HI, as in
            `Emulator.evaluate`. They may be arrays that broadcast, and default to the fiducial of Maity (2025).

    Returns:
        The neutral fractions and spectra, with their errors.

    Raises:
        InputError: If a parameter is unknown, not a number, or outside the emulator's range.

    Example:
        >>> emulate(Q_HI=[0.3, 0.6], z=8)["delta2_21"].shape
        (2, 6)
    """
    Q_HI_is_given = parameters.get("Q_HI") is not None
    if not Q_HI_is_given and parameters.get("zeta") is None:
        parameters["zeta"] = FIDUCIAL_ZETA
    result = load_emulator(emulator)(**parameters)
    errors = EmulatorErrors(
        delta2_21=result.error("delta2_21")[..., PAPER_BINS],
        delta2_cross=result.error("delta2_cross")[..., PAPER_BINS],
        bias2=result.error("bias2")[..., PAPER_BINS],
        Q_HI=np.zeros_like(result.Q_HI) if Q_HI_is_given else result.error("Q_HI"),
    )
    return {"zeta": result.zeta, "fcoll": result.fcoll, **result.summary(), "errors": errors}
