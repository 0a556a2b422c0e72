"""From a user's table, which may cover only part of the epoch, to a whole history."""

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import Z_MAX, Background
from eor_gp.datasets.history import HistoryTable

from .curves import Curves
from .history import Z_START, History, doubly_ionized_helium, electron_terms

NEUTRAL = 1e-3  # a last row with Q below this gets no tail
TAIL_SCALES = (0.25, 2.0)  # limits on the tail's e-folding interval in z


def _ionized(table: HistoryTable, z: Array, values: Array, background: Background) -> Array:
    if table.quantity == "Q":
        return values[None]
    base, gain = electron_terms(z, background)
    return np.clip((values - base) / gain, 0, 1)


def tail_scale(table: HistoryTable, background: Background) -> float | None:
    """The e-folding interval of Q over the table's last unit of redshift, or None if it ends neutral."""
    Q = _ionized(table, table.z, table.values, background)[0]
    if not Q[-1] > NEUTRAL or table.z[-1] >= Z_START:
        return None
    back = max(table.z[-1] - 1, table.z[0])
    decline = np.log(max(np.interp(back, table.z, Q) / Q[-1], 1 + 1e-9))
    return float(np.clip((table.z[-1] - back) / decline, *TAIL_SCALES))


def tabulated_history(table: HistoryTable, background: Background, *, tail: bool = True) -> History:
    """Join the rows by straight lines. Below the first, Q holds; above the last, it decays exponentially."""
    ionized = np.flatnonzero(_ionized(table, table.z, table.values, background)[0] > 1e-4)
    last = table.z[min(ionized[-1] + 1, len(table.z) - 1)] if len(ionized) else 0.0
    top, end = min(max(Z_START, last), Z_MAX), table.z[-1]
    z = np.union1d(np.append(table.z, [end + 1e-6, top]), np.arange(600) * 0.05)
    z = z[z <= top]
    z = z[np.append(True, np.diff(z) > 1e-9)]

    scale = tail_scale(table, background) if tail else None
    decay = np.exp(-np.maximum(z - end, 0) / scale) if scale else z <= end + 1e-9
    values = np.interp(z, table.z, table.values)
    if table.quantity == "Q":
        return History(Curves.through(z[None], (values * decay)[None]), background)

    helium = doubly_ionized_helium(np.minimum(z, table.z[0])) - doubly_ionized_helium(table.z[0])
    floor = background.residual_electrons(z)
    xe = floor + np.maximum(values + background.f_He[:, None] * helium - floor, 0) * decay
    Q = Curves.through(z[None], _ionized(table, z, xe, background))
    return History(Q, background, Curves.through(z[None], xe, ceiling=1e3))
