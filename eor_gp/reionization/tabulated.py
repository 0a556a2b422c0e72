"""From a user's table, which may cover only part of the epoch, to a whole history.

Rows are joined by straight lines. Above the last, Q decays exponentially. Below the first, Q goes on rising
at its last rate until it is 1, and helium loses its second electron as in every other history.
"""

from dataclasses import dataclass

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.cosmology import Z_MAX, Background
from eor_gp.datasets.history import OVERSHOOT, HistoryTable

from .curves import Curves
from .history import Z_START, History, doubly_ionized_helium, electron_terms

NEUTRAL = 1e-3  # a last row with Q below this gets no tail
TAIL_SCALES = (0.25, 2.0)  # limits on the tail's e-folding interval in z
MIN_COMPLETION_RATE = 0.1  # the slowest that Q rises, per unit of redshift, below a table's first row
_COMPLETE = 0.99  # x_e depends on the helium fraction, so it counts as complete from this Q on
_STEP = 0.05  # of the redshifts that are added to the table's
_NEGLIGIBLE_TAU = 5e-6


@dataclass(frozen=True)
class Additions:
    """What the rules for a table's two ends add to its optical depth.

    Attributes:
        tau_extension: From the tail above its highest redshift.
        tau_completion: From completing reionization below its lowest, instead of holding Q.
        remarks: Sentences that tell the user of these, of helium, and of a conversion from volume.
    """

    tau_extension: float
    tau_completion: float
    remarks: tuple[str, ...]


def ionized_rows(table: HistoryTable, background: Background) -> Array:
    """The mass-weighted Q of each row, in the first of a batch of cosmologies."""
    if table.quantity == "Q":
        return _by_mass(table, table.values)
    return _from_electrons(table.z, table.values, background)[0]


def _by_mass(table: HistoryTable, Q: Array) -> Array:
    """`Q` weighted by mass, if the table is by volume: the inverse of the shipped simulation's weighting."""
    if table.weighting == "mass":
        return Q
    from .emulator_tables import load_volume_weighting

    by_mass = np.linspace(0, 1, 2001)
    return np.interp(Q, load_volume_weighting()(by_mass), by_mass)


def _from_electrons(z: Array, xe: Array, background: Background) -> Array:
    base, gain = electron_terms(z, background)
    return np.clip((xe - base) / gain, 0, 1)


def _tail_scale(table: HistoryTable, Q: Array) -> float | None:
    """The e-folding interval of Q over the table's last unit of redshift, or None if it ends neutral."""
    if not Q[-1] > NEUTRAL or table.z[-1] >= Z_START:
        return None
    back = max(table.z[-1] - 1, table.z[0])
    decline = np.log(max(np.interp(back, table.z, Q) / Q[-1], 1 + 1e-9))
    return float(np.clip((table.z[-1] - back) / decline, *TAIL_SCALES))


def _completion_redshift(table: HistoryTable, Q: Array) -> float | None:
    """Where Q reaches 1 if it goes on as over the table's first unit of redshift. None if it need not."""
    if table.z[0] == 0 or not Q[0] < (1 if table.quantity == "Q" else _COMPLETE):
        return None
    has_levelled_off = table.values[1] > table.values[0] - NEUTRAL
    if table.quantity == "xe" and has_levelled_off and abs(table.values[0] - 1) < OVERSHOOT:
        return None  # complete, in a table that leaves helium out
    ahead = min(table.z[0] + 1, table.z[-1])
    rate = (Q[0] - np.interp(ahead, table.z, Q)) / (ahead - table.z[0])
    return float(table.z[0] - (1 - Q[0]) / max(rate, MIN_COMPLETION_RATE))


def tabulated_history(
    table: HistoryTable, background: Background, *, tail: bool = True, complete: bool = True
) -> History:
    """Make a whole history of a table.

    Args:
        table: The rows.
        background: The cosmology, or a batch of them.
        tail: Whether Q decays above the last row. If not, it drops to 0 there.
        complete: Whether Q rises to 1 below the first row. If not, it holds.
    """
    Q_rows = ionized_rows(table, background)
    z_complete = _completion_redshift(table, Q_rows) if complete else None
    z = _redshifts(table, Q_rows, z_complete)

    beyond = np.maximum(z - table.z[-1], 0)
    scale = _tail_scale(table, Q_rows) if tail else None
    decay = np.exp(-beyond / scale) if scale else beyond <= 1e-9
    rise = 0.0 if z_complete is None else np.interp(z, [z_complete, table.z[0]], [1 - Q_rows[0], 0])
    values = np.interp(z, table.z, table.values)
    if table.quantity == "Q":
        Q = (_by_mass(table, values) + rise) * decay
        return History(Curves.through(z[None], Q[None]), background)

    second_electrons = doubly_ionized_helium(np.minimum(z, table.z[0])) - doubly_ionized_helium(table.z[0])
    f_He = background.f_He[:, None]
    floor = background.residual_electrons(z)
    freed = values + f_He * second_electrons + (1 + f_He) * rise - floor
    xe = floor + np.maximum(freed, 0) * decay
    ionized = Curves.through(z[None], _from_electrons(z, xe, background))
    return History(ionized, background, Curves.through(z[None], xe, ceiling=1e3))


def _redshifts(table: HistoryTable, Q_rows: Array, z_complete: float | None) -> Array:
    """The table's redshifts and a regular grid, from 0 to Z_START or to where the table is still ionized."""
    ionized = np.flatnonzero(Q_rows > 1e-4)
    first_neutral = table.z[min(ionized[-1] + 1, len(table.z) - 1)] if len(ionized) else 0.0
    top = min(max(Z_START, first_neutral), Z_MAX)
    corners = [table.z[-1] + 1e-6, top, max(z_complete or 0.0, 0.0)]
    z = np.union1d(np.append(table.z, corners), np.arange(round(Z_START / _STEP)) * _STEP)
    z = z[z <= top]
    return z[np.append(True, np.diff(z) > 1e-9)]


def additions(table: HistoryTable, background: Background) -> Additions:
    """Find what `tabulated_history` adds to a table, in one cosmology."""

    def tau(**rules: bool) -> float:
        return float(tabulated_history(table, background, **rules).tau_reio[0])

    Q_rows = ionized_rows(table, background)
    remarks = []
    if table.weighting == "volume":
        as_given = tabulated_history(HistoryTable(table.z, table.values, "Q"), background).tau_reio[0]
        remarks.append(
            "Q is weighted by volume, and tau needs it by mass. It was converted as in the shipped simulation "
            f"(haloes from 1e9 Msun, cells of 2 Mpc/h), which adds {tau() - as_given:.2g} to tau."
        )

    scale = _tail_scale(table, Q_rows)
    extension = tau() - tau(tail=False) if scale else 0.0
    if scale:
        remarks.append(
            f"The table ends partly ionized, at z={table.z[-1]:g}. Beyond that Q falls by a factor e "
            f"every {scale:.2f} in z, which adds {extension:.2g} to tau."
        )

    z_complete = _completion_redshift(table, Q_rows)
    completion = 0.0 if z_complete is None else tau() - tau(complete=False)
    if z_complete is not None and completion > _NEGLIGIBLE_TAU:
        remarks.append(
            f"The table stops at z={table.z[0]:g} with Q = {Q_rows[0]:.4g}. Q goes on rising to reach 1 at "
            f"z={max(z_complete, 0):.2f}, which adds {completion:.2g} to tau."
        )
    if table.z[0] == 0 and table.quantity == "Q" and Q_rows[0] < _COMPLETE:
        remarks.append(f"The table has Q = {Q_rows[0]:.4g} today, and is used as given.")
    if table.quantity == "xe":
        remarks += _helium_remarks(table, background)
    return Additions(tau_extension=extension, tau_completion=completion, remarks=tuple(remarks))


def _helium_remarks(table: HistoryTable, background: Background) -> list[str]:
    """What to say of a table of x_e that lacks helium's second ionization, or stops before it."""
    z = np.linspace(0, Z_START, round(Z_START / _STEP) + 1)
    f_He = float(background.f_He[0])
    at_first_row = float(doubly_ionized_helium(table.z[0]))

    def tau_of(share_of_helium: Array) -> float:
        electrons = Curves.through(z[None], f_He * share_of_helium[None])
        return float(History(electrons, background, electrons).tau_reio[0])

    if at_first_row < 0.5:
        added = tau_of(doubly_ionized_helium(np.minimum(z, table.z[0])) - at_first_row)
        return [
            f"The table stops at z={table.z[0]:g}. Helium's second ionization, at z=3.5, is added below that, "
            f"and gives {added:.2g} of tau."
        ]
    if table.values[0] > 1 + f_He + f_He * at_first_row / 2:
        return []
    missing = tau_of(doubly_ionized_helium(np.maximum(z, table.z[0])))
    return [
        f"x_e is used as given, but is only {table.values[0]:.3g} at z={table.z[0]:g}, as if helium were never "
        f"ionized a second time. That would add {missing:.2g} to tau, as it does for a table of Q."
    ]
