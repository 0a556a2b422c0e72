"""The photon-conserving ionization map of Choudhury & Paranjape (2018).

Every cell with photons to spare walks outwards through shells of equidistant cells. In the first round
each walker sees all the hydrogen; in later rounds, those of cells ionized more than once see what was
left neutral. All walkers of a round see the same gas, so their order does not matter.

Indices are unsigned throughout, which spares numba a test for negative ones at every access.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from eor_gp.base.arrays import Array, Mask

from .shells import Index, Shells, shells_of

EMPTY = np.float32(1e-12)  # the hydrogen of an empty cell, in units of the mean
BATCH = 1024  # walkers that advance together
BLOCK = 64  # cells that are checked together for changes
u32: Any = np.uint32
u64: Any = np.uint64
f32: Any = np.float32
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always", fastmath=True, error_model="numpy")


class Gas(NamedTuple):
    """Neutral hydrogen in units of the mean, on the flat grid of a `Shells`."""

    seen: Array  # by the walkers of this round
    left: Array  # after their claims; negative where over-ionized
    changed: Mask  # for each block, whether the two may differ


@kernel
def _ionize_at_home(delta: Array, fcoll: Array, zeta: float, shells: Shells, gas: Gas) -> float:
    """Let every cell use its own photons, and return the hydrogen that all of them together cannot ionize."""
    n, net, (seen, left, _) = len(delta), 0.0, gas
    for x in range(n):
        for y in range(n):
            first, total = u64(x * shells.plane + y * shells.row), f32(0)
            for z in range(n):
                hydrogen = max(f32(1) + delta[x, y, z], EMPTY)
                neutral = hydrogen * (f32(1) - zeta * fcoll[x, y, z])
                seen[first + u64(z)], left[first + u64(z)] = hydrogen, neutral
                total += neutral
            net += total
    return net


@kernel
def _collect(gas: Gas, reveal: bool, walkers: Index, budgets: Array) -> int:
    """Make walkers of the over-ionized cells, and count them. With `reveal`, they see only what is left."""
    count, (seen, left, changed) = u64(0), gas
    for block in range(changed.size):
        if changed[block]:
            first, over = u64(block * BLOCK), u64(0)
            for i in range(BLOCK):
                over |= u64(left[first + u64(i)] < 0) << u64(i)
            if reveal:
                changed[block] = False
                for i in range(BLOCK):
                    seen[first + u64(i)] = max(left[first + u64(i)], f32(0))
            while over:
                j = first + u64(trailing_zeros(over))  # type: ignore[call-arg]
                walkers[count], budgets[count], left[j] = j, -left[j], 0
                count, over = count + u64(1), over & (over - u64(1))
    return int(np.int64(count))


@inlined
def _claim(photons: float, hydrogen: float, cells: Any, first: bool) -> tuple[float, float]:
    """What each cell of a shell gets: a share of its own gas, plus an amount that is the same for all.

    Photons too few for the shell go equally to its cells in the first round, and later as the gas does.
    """
    if first:
        share = f32(photons >= hydrogen)
        return share, (f32(1) - share) * photons / f32(cells)
    return photons / max(hydrogen, photons), f32(0)


@inlined
def _coordinates(cell: int, plane: int, row: int) -> tuple[int, int, int]:
    x = u32((cell + 0.5) / plane)
    rest = u32(cell - x * u32(plane))
    y = u32((rest + 0.5) / row)
    return x, y, u32(rest - y * u32(row))


@kernel
def _walk_across(shells: Shells, first: bool, gas: Gas, cells: Index, budgets: Array, reached: Index) -> None:
    """Finish the walks that have `reached` a shell which crosses a face of the box."""
    (plane, row, widest, start, reach, _, shift, wrap), (seen, left, changed) = shells, gas
    around = np.empty(widest, u32)
    for i in range(cells.size):
        (x, y, z), photons = _coordinates(cells[i], plane, row), budgets[i]
        for shell in range(u64(reached[i]), u64(reach.size)):
            low, size, hydrogen = u64(start[shell]), u64(start[shell + u64(1)] - start[shell]), f32(0)
            for k in range(size):
                o = low + k
                j = u32(wrap[0, x + shift[o, 0]] + wrap[1, y + shift[o, 1]] + wrap[2, z + shift[o, 2]])
                around[k] = j
                hydrogen += seen[j]
            if hydrogen > 0:
                share, even = _claim(photons, hydrogen, size, first)
                for k in range(size):
                    j = around[k]
                    left[j] -= share * seen[j] + even
                    changed[j // u32(BLOCK)] = True
                photons -= hydrogen
                if photons <= 0:
                    break


@inlined
def _look(steps: tuple[int, ...], cells: Index, count: int, seen: Array, hydrogen: Array) -> None:
    for i in range(count):
        total, centre = hydrogen[i], cells[i]
        for step in steps:
            total += seen[u32(centre + step)]
        hydrogen[i] = total


@inlined
def _take(steps: tuple[int, ...], cells: Index, count: int, claims: Array, gas: Gas) -> None:
    for i in range(count):
        centre, share, even = cells[i], claims[i, 0], claims[i, 1]
        for step in steps:
            j = u32(centre + step)
            gas.left[j] -= share * gas.seen[j] + even
            gas.changed[j // u32(BLOCK)] = True


@kernel
def _walk(shells: Shells, first: bool, gas: Gas, walkers: Index, budgets: Array) -> None:
    """Spend the walkers' budgets.

    A batch takes each shell together, six offsets at a time, so that the inner loops are long and have
    no branches. Shells inside the box hold an even number of cells.
    """
    plane, row, _, start, reach, d, _, wrap = shells
    last, claims = u32(wrap.shape[1] // 2 - 1), np.empty((BATCH, 2), f32)
    margin, claimants, hydrogen = np.empty(BATCH, u32), np.empty(BATCH, u32), np.empty(BATCH, f32)
    edge, reached, edge_budget = np.empty(BATCH, u32), np.empty(BATCH, u32), np.empty(BATCH, f32)
    for batch in range(0, walkers.size, BATCH):
        cells, budget = walkers[batch : batch + BATCH], budgets[batch : batch + BATCH]
        alive, edges = u64(cells.size), u64(0)
        for i in range(alive):
            x, y, z = _coordinates(cells[i], plane, row)
            margin[i] = min(x, y, z, u32(last - max(x, y, z)))
        for shell in range(1, reach.size):
            low, high, needed = np.int64(start[shell]), np.int64(start[shell + 1]), reach[shell]
            if needed > reach[shell - 1]:
                going = u64(0)
                for i in range(alive):
                    cell, photons, room = cells[i], budget[i], margin[i]
                    cells[going], budget[going], margin[going] = cell, photons, room
                    edge[edges], edge_budget[edges], reached[edges] = cell, photons, shell
                    going, edges = going + u64(room >= needed), edges + u64(room < needed)
                alive = going
            if not alive:
                break
            for i in range(alive):
                hydrogen[i] = 0
            sixes = high - (high - low) % 6
            for o in range(low, sixes, 6):
                _look(
                    (d[o], d[o + 1], d[o + 2], d[o + 3], d[o + 4], d[o + 5]), cells, alive, gas.seen, hydrogen
                )
            for o in range(sixes, high, 2):
                _look((d[o], d[o + 1]), cells, alive, gas.seen, hydrogen)
            going, count = u64(0), u64(0)
            for i in range(alive):
                cell, photons, room, found = cells[i], budget[i], margin[i], hydrogen[i]
                cells[going], budget[going], margin[going] = cell, photons - found, room
                claimants[count] = cell
                claims[count, 0], claims[count, 1] = _claim(photons, found, high - low, first)
                going, count = going + u64(photons > found), count + u64(found > 0)
            alive = going
            if count:
                for o in range(low, sixes, 6):
                    _take(
                        (d[o], d[o + 1], d[o + 2], d[o + 3], d[o + 4], d[o + 5]),
                        claimants,
                        count,
                        claims,
                        gas,
                    )
                for o in range(sixes, high, 2):
                    _take((d[o], d[o + 1]), claimants, count, claims, gas)
        _walk_across(shells, first, gas, edge[:edges], edge_budget, reached)


@kernel
def _ionized_share(delta: Array, shells: Shells, left: Array, x_hii: Array) -> None:
    n = len(delta)
    for x in range(n):
        for y in range(n):
            first = u64(x * shells.plane + y * shells.row)
            for z in range(n):
                hydrogen = max(f32(1) + delta[x, y, z], EMPTY)
                x_hii[x, y, z] = min((hydrogen - left[first + u64(z)]) / hydrogen, f32(1))


def ionized_fraction(delta: Array, fcoll: Array, zeta: float) -> Array:
    """x_HII of float32 cubes in C order. `eor_gp.sims.ionize` takes any cubes, and checks them."""
    n = len(delta)
    shells = shells_of(n)
    changed = np.ones(-(-n * shells.plane // BLOCK), bool)
    seen, left = np.zeros((2, changed.size * BLOCK), f32)
    gas = Gas(seen, left, changed)
    if _ionize_at_home(delta, fcoll, f32(zeta), shells, gas) <= 0:
        return np.ones_like(delta)
    walkers, budgets, first = np.empty(n**3, u32), np.empty(n**3, f32), True
    while count := _collect(gas, not first, walkers, budgets):
        _walk(shells, first, gas, walkers[:count], budgets[:count])
        first = False
    x_hii = budgets.reshape(delta.shape)
    _ionized_share(delta, shells, left, x_hii)
    return x_hii
