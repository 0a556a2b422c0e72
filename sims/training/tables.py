"""The simulated data that ship beside the emulator: the z = 7 mock, and volume against mass weighting."""

from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.base.parallel import Parallel
from eor_gp.sims.box.bubbles import ionized_fraction
from eor_gp.sims.box.gridding import coarsened
from eor_gp.sims.box.spectra import wavenumbers
from eor_gp.sims.simulation import Box, Realization

# The fiducial model of Maity (2025).
Z, LOG10_MMIN, ZETAS = 7.0, 9.0, (10.0, 15.0, 20.0)
MOCK_STREAM, VOLUME_STREAM = 2, 3  # of the seeds; campaigns use 0 and 1
VOLUME_MASSES = np.arange(8, 11.1, 0.5)
VOLUME_Q = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1])
FINE_MASS = 10.0  # the largest log10_Mmin in cells of half the width, which hold 1.3e11 Msun


def _mock_box(box: Box, seed: int, index: int) -> dict[str, Array]:
    density = Realization(LinearSpectrum(LinearCosmology()), box, (seed, MOCK_STREAM, index)).density(Z)
    fcoll = density.collapsed_fraction(LOG10_MMIN)
    states = [density.measure(density.ionize(fcoll, zeta)) for zeta in ZETAS]
    measured = ("brightness", "Q_HI", "Q_HI_volume", "auto", "cross", "matter")
    return {name: np.array([getattr(state, name) for state in states]) for name in measured}


def mock(box: Box, realizations: int, seed: int, parallel: Parallel, parts: Path) -> dict[str, Array]:
    """Spectra of Gaussian realizations of the fiducial model, as (zeta, realization, ...)."""
    jobs = {parts / f"box{index}.npz": (box, seed, index) for index in range(realizations)}
    boxes = [*parallel.resumable_map(_mock_box, jobs, label="Simulating the mock").values()]
    k, k_mean = wavenumbers(box.cells, box.size)
    stacked = {name: np.stack([one[name] for one in boxes], axis=1) for name in boxes[0]}
    return {"zeta": np.array(ZETAS), "k": k, "k_mean": k_mean, **stacked}


def _volume_curves(
    box: Box, factors: tuple[int, ...], masses: Array, seed: int, paired: bool
) -> dict[str, Array]:
    """Volume-weighted Q_HII as (factor, mass, Q). Coarse cells average the gas and photons of the box's own."""
    spectrum = LinearSpectrum(LinearCosmology())
    density = Realization(spectrum, box, (seed, VOLUME_STREAM), fixed=True).density(Z, paired=paired)
    curves = np.tile(VOLUME_Q, (len(factors), len(masses), 1))
    for j, mass in enumerate(masses):
        collapsed = density.collapsed_fraction(mass) * (1 + density.delta)
        for i, factor in enumerate(factors):
            gas, photons = coarsened(1 + density.delta, factor), coarsened(collapsed, factor)
            fcoll, per_Q = photons / np.maximum(gas, 1e-12), 1 / photons.mean(dtype=float)
            curves[i, j, 1:-1] = [
                ionized_fraction(gas - 1, fcoll, Q * per_Q).mean(dtype=float) for Q in VOLUME_Q[1:-1]
            ]
    return {"Q": curves}


def volume_weighting(box: Box, seed: int, parallel: Parallel, parts: Path) -> dict[str, Array]:
    """Volume-weighted Q_HII of a fixed pair, in cells of 1/2, 1, 2 and 4 times the box's; NaN if unresolved."""
    resolved, fine = VOLUME_MASSES <= FINE_MASS, Box(box.size / 2, box.cells, box.particles)
    grids = {"usual": (box, (1, 2, 4), VOLUME_MASSES), "fine": (fine, (1,), VOLUME_MASSES[resolved])}
    jobs = {
        parts / f"{name}{paired:d}.npz": (*grid, seed, paired)
        for name, grid in grids.items()
        for paired in (False, True)
    }
    curves = [
        each["Q"]
        for each in [*parallel.resumable_map(_volume_curves, jobs, label="Simulating the weighting").values()]
    ]
    table = np.full((4, len(VOLUME_MASSES), len(VOLUME_Q)), np.nan)
    table[1:], table[:1, resolved] = np.mean(curves[:2], axis=0), np.mean(curves[2:], axis=0)
    cells = box.cell * np.array([0.5, 1, 2, 4])
    return {"cell": cells, "log10_Mmin": VOLUME_MASSES, "Q_mass": VOLUME_Q, "Q_volume": table}
