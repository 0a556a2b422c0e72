"""The simulated data that ship beside the emulator: the z = 7 mock, and volume against mass weighting.

Both are in the fiducial cosmology of Maity (2025). `eor_gp.reionization.emulator_tables` reads them.
"""

from pathlib import Path

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.base.parallel import Parallel
from eor_gp.base.storage import Arrays
from eor_gp.reionization.emulator.ranges import FIDUCIAL_LOG10_MMIN, FIDUCIAL_Z
from eor_gp.reionization.emulator.spectra import PER_BOX
from eor_gp.sims.box.bubbles import ionized_fraction
from eor_gp.sims.box.geometry import Box
from eor_gp.sims.box.gridding import coarsened
from eor_gp.sims.box.realization import Realization
from eor_gp.sims.box.spectra import wavenumbers

# The second number of each seed. Campaigns use 0 and 1.
_MOCK_STREAM = 2
_VOLUME_STREAM = 3

_MOCK_ZETAS = (10.0, 15.0, 20.0)
_LOG10_MMIN = np.arange(8, 11.1, 0.5)
_Q_MASS = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1])
_COARSENINGS = (1, 2, 4)
_MAX_FINE_LOG10_MMIN = 10.0  # in cells of half the width, which hold 1.3e11 Msun


def simulate_mock(box: Box, realizations: int, seed: int, parallel: Parallel, checkpoints: Path) -> Arrays:
    """Measure Gaussian realizations of the fiducial model, each at three values of zeta.

    Args:
        box: The size and resolution.
        realizations: How many.
        seed: Of them all.
        parallel: What runs them.
        checkpoints: A folder that keeps each finished box, so that the same call resumes.

    Returns:
        `zeta`, `k` and `k_mean`, and the other attributes of `BinnedSpectra` as (zeta, realization, ...).
    """
    jobs = {checkpoints / f"box{index}.npz": (box, seed, index) for index in range(realizations)}
    boxes = parallel.resumable_map(_mock_box, jobs, label="Simulating the mock").values()
    k, k_mean = wavenumbers(box.cells, box.size)
    stacked = {name: np.stack([measured[name] for measured in boxes], axis=1) for name in PER_BOX}
    return {"zeta": np.array(_MOCK_ZETAS), "k": k, "k_mean": k_mean, **stacked}


def _mock_box(box: Box, seed: int, index: int) -> Arrays:
    realization = Realization(LinearSpectrum(LinearCosmology()), box, (seed, _MOCK_STREAM, index))
    density = realization.density(FIDUCIAL_Z)
    del realization  # which holds most of the memory
    fcoll = density.collapsed_fraction(FIDUCIAL_LOG10_MMIN)
    by_zeta = [density.measure(ionized_fraction(density.delta, fcoll, zeta)) for zeta in _MOCK_ZETAS]
    return {name: np.array([getattr(spectra, name) for spectra in by_zeta]) for name in PER_BOX}


def simulate_volume_weighting(box: Box, seed: int, parallel: Parallel, checkpoints: Path) -> Arrays:
    """Measure Q_HII by volume against Q_HII by mass, in cells of 1/2, 1, 2 and 4 times the box's own.

    Each is the mean of a fixed-amplitude pair. The smallest cells come from a box of half the size.
    The arguments are as for `simulate_mock`.

    Returns:
        The axes `cell` (Mpc/h), `log10_Mmin` and `Q_mass`, and `Q_volume` over the three. It is NaN where
        the cells are too small for the haloes.
    """
    fine_box = Box(size=box.size / 2, cells=box.cells, particles=box.particles)
    resolved = _LOG10_MMIN <= _MAX_FINE_LOG10_MMIN
    usual = {
        checkpoints / f"usual{paired}.npz": (box, _COARSENINGS, _LOG10_MMIN, seed, paired)
        for paired in (0, 1)
    }
    fine = {
        checkpoints / f"fine{paired}.npz": (fine_box, (1,), _LOG10_MMIN[resolved], seed, paired)
        for paired in (0, 1)
    }
    curves = parallel.resumable_map(_volume_curves, usual | fine, label="Simulating the weighting")

    cells = box.cell * np.array([0.5, *_COARSENINGS])
    Q_volume = np.full((len(cells), len(_LOG10_MMIN), len(_Q_MASS)), np.nan)
    Q_volume[:1, resolved] = np.mean([curves[path]["Q"] for path in fine], axis=0)
    Q_volume[1:] = np.mean([curves[path]["Q"] for path in usual], axis=0)
    return {"cell": cells, "log10_Mmin": _LOG10_MMIN, "Q_mass": _Q_MASS, "Q_volume": Q_volume}


def _volume_curves(
    box: Box, coarsenings: tuple[int, ...], log10_Mmins: Array, seed: int, paired: bool
) -> Arrays:
    """Q_HII by volume, as (coarsening, log10_Mmin, Q_mass). Coarse cells average the gas and photons in them."""
    realization = Realization(LinearSpectrum(LinearCosmology()), box, (seed, _VOLUME_STREAM), fixed=True)
    density = realization.density(FIDUCIAL_Z, paired=paired)
    del realization  # which holds most of the memory
    curves = np.tile(
        _Q_MASS, (len(coarsenings), len(log10_Mmins), 1)
    )  # whose ends, 0 and 1, are right already
    for j, log10_Mmin in enumerate(log10_Mmins):
        collapsed_mass = density.collapsed_fraction(log10_Mmin) * (1 + density.delta)
        for i, factor in enumerate(coarsenings):
            gas = coarsened(1 + density.delta, factor)
            collapsed = coarsened(collapsed_mass, factor)
            fcoll = collapsed / np.maximum(gas, 1e-12)
            zeta_per_Q = 1 / collapsed.mean(dtype=float)
            maps = (ionized_fraction(gas - 1, fcoll, Q * zeta_per_Q) for Q in _Q_MASS[1:-1])
            curves[i, j, 1:-1] = [x_hii.mean(dtype=float) for x_hii in maps]
    return {"Q": curves}
