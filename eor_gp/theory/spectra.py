"""What only CLASS, or a stand-in for it, can give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError

from .power import MatterPower


class AngularSpectra(dict[str, Array]):
    """C_l by name. Asking for one that was not computed says how to get it."""

    def __missing__(self, name: str) -> Array:
        if name in ("bb", "tp"):
            raise InputError(
                f"The spectrum {name!r} was not computed. Declare Needs(l_max=..., all_cl=True)."
            )
        if self:
            raise InputError(f"There is no spectrum {name!r}. Choose from: {', '.join(self)}.")
        raise InputError(f"The spectrum {name!r} was not computed. Declare Needs(l_max=...).")


@dataclass(frozen=True, eq=False)
class Spectra:
    """CLASS's results for a batch. Arrays have a leading sample axis, and are NaN where CLASS failed.

    Attributes:
        cl: The lensed C_l, each (samples, l_max + 1) from l = 0: tt, te, ee and bb in muK^2, tp in muK,
            and pp of the lensing potential.
        derived: The derived parameters that were asked of CLASS, each (samples,).
        matter: The linear matter power, if it was asked for. `power` is the way to read it.
    """

    cl: AngularSpectra
    derived: Mapping[str, Array]
    matter: MatterPower | None = None

    @property
    def power(self) -> MatterPower:
        """The linear power of baryons and cold dark matter."""
        if self.matter is None:
            raise InputError("The matter power was not computed. Declare Needs(k_max=..., z_max=...).")
        return self.matter

    def finite(self) -> Mask:
        """Which samples CLASS could compute: (samples,). A failure spoils a whole row, so one entry tells."""
        entries = list(self.derived.values())
        if self.cl:
            entries.append(self.cl["tt"][:, -1])
        if self.matter:
            entries.append(self.matter.table[:, -1, -1])
        return np.all([np.isfinite(entry) for entry in entries], axis=0)
