"""The mean free path to neutral islands in the simulation, from which `sinks` takes its prior on R_0.

    python benchmarks/islands.py

Rays leave the cells in proportion to their ionizing light, in random directions, and end in the first
cell that is less than half ionized. Their mean length is fitted by R_0 Q_V^0.85 / (1 - Q_V).
"""

import numpy as np

from eor_gp.base.kernels import kernel
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.reionization.sinks import ISLAND_EXPONENT
from eor_gp.sims import Box, Realization, ionize

CELLS = 96
CELL_SIZES = (1.0, 2.0, 4.0)  # Mpc/h: the range of the prior on log2_cell
LOG10_MMINS = (8.0, 9.0, 10.0)
Q_MASS = (0.3, 0.45, 0.6, 0.75, 0.85, 0.93)
RAYS = 20_000
STEP = 0.2  # cells


@kernel()
def mean_path(neutral, starts, directions):
    """In cells, in a periodic box."""
    size = len(neutral)
    total = 0.0
    for ray in range(len(starts)):
        for step in range(int(20 * size / STEP)):
            x, y, z = (starts[ray] + (step + 0.5) * STEP * directions[ray]) % size
            if neutral[int(x) % size, int(y) % size, int(z) % size]:
                break
            total += STEP
    return total / len(starts)


def island_scales(density, log10_Mmin, cell_mpc, rng):
    """R_0 in comoving Mpc, at each of Q_MASS."""
    fcoll = density.collapsed_fraction(log10_Mmin)
    light = (fcoll * (1 + density.delta)).astype(float)
    origins = rng.choice(light.size, RAYS, p=light.ravel() / light.sum())
    starts = np.column_stack(np.unravel_index(origins, light.shape)) + rng.random((RAYS, 3))
    directions = rng.normal(size=(RAYS, 3))
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    scales = []
    for Q in Q_MASS:
        x_HII = ionize(density.delta, fcoll, Q / light.mean())
        Q_V = x_HII.mean(dtype=float)
        path = cell_mpc * mean_path(x_HII < 0.5, starts, directions)
        scales.append(path * (1 - Q_V) / Q_V**ISLAND_EXPONENT)
    return np.array(scales)


if __name__ == "__main__":
    cosmology = LinearCosmology()
    rng = np.random.default_rng(0)
    found = []
    for cell in CELL_SIZES:
        box = Box(size=CELLS * cell, cells=CELLS, particles=2 * CELLS)
        density = Realization(LinearSpectrum(cosmology), box, seed=1).density(z=7)
        for log10_Mmin in LOG10_MMINS:
            scales = island_scales(density, log10_Mmin, cell / cosmology.h, rng)
            found.append(np.log10(scales))
            print(
                f"cells of {cell:g} Mpc/h, M_min = 1e{log10_Mmin:g}: R_0 = {10 ** found[-1].mean():.1f}",
                scales.round(1),
            )
    print(f"log10 R_0 = {np.mean(found):.2f} +- {np.std(found):.2f}, over cells, M_min and Q")
