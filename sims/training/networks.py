"""From a campaign's training points to the emulator's networks."""

from pathlib import Path

import numpy as np
from scipy.stats import qmc

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.parallel import SERIAL
from eor_gp.base.progress import progress
from eor_gp.reionization.emulator import network as model
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator.spectra import BINS

from .campaign import Table
from .design import Design
from .regression import SparseProcess, distil

MIN_POINTS = 40
# Sources rarer than this, or ionizing less than that, change no spectrum, and their own noise is huge.
LEAST_COLLAPSED, LEAST_IONIZED = 1e-9, 1e-3
LESSONS = 2**14  # points at which a network learns from its Gaussian processes
# About how much an error in each output of the neutral network changes the spectra.
_IMPORTANCE = np.repeat([1.0, 2.0, 0.3, 0.9, 0.8], [3, BINS - 3, 3, BINS - 3, 1])
# Width of the hidden layers, and steps of the optimizer.
_SIZES = {"matter": (32, 50_000), "collapsed": (32, 20_000), "neutral": (96, 180_000)}


def inputs_of(table: Table, design: Design) -> Array:
    inputs = model.features(np.array([table[name] for name in PARAMETERS]), design.box.cell)
    inputs[:, -1] = model.state(table["Q_HI"])
    return inputs


def _lessons(design: Design, count: int, seed: int) -> Table:
    """Points all over the box and a little more often on its faces, with a quantile in place of Q_HI."""
    unit = qmc.Sobol(len(PARAMETERS) + 1, seed=seed).random_base2(count.bit_length())[:count].T
    unit = np.clip(1.06 * unit - 0.03, 0, 1)
    ranges = {name: design.ranges[name] for name in PARAMETERS} | {"Q_HI": (0, 1)}
    return {name: np.interp(u, (0, 1), both) for (name, both), u in zip(ranges.items(), unit, strict=True)}


def fit_networks(design: Design, table: Table, effort: float, seed: int, parts: Path) -> dict[str, Array]:
    """The arrays of the three networks. Each is kept in `parts` once it is fitted. Time grows about as `effort`."""
    inputs, Q_HI, fcoll = inputs_of(table, design), table["Q_HI"], np.maximum(table["fcoll"], 1e-300)
    epochs = np.arange(len(Q_HI)) % design.sources == 0
    common, patchy = fcoll > LEAST_COLLAPSED, (Q_HI > 0) & (Q_HI < 1 - LEAST_IONIZED)
    if (useful := min(common.sum(), patchy.sum())) < MIN_POINTS:
        raise InputError(
            f"The campaign has {useful} partly ionized points, and training needs {MIN_POINTS}. "
            "Extend it to more cosmologies."
        )
    lessons = _lessons(design, max(int(LESSONS * min(effort, 1)), 1024), seed)
    syllabus, arrays = inputs_of(lessons, design), {}

    def learn(
        name: str, rows: Mask, groups: list[Array], noise: Array, at: Array, *importance: Array
    ) -> model.Network:
        """Fit a process to each group of outputs, and one network to them all."""
        columns, (width, steps) = model.NETWORKS[name], _SIZES[name]
        known, task, at = inputs[rows, :columns], table["task"][rows], at[:, :columns]

        def fitted() -> dict[str, Array]:
            smooth = []
            with progress(f"Fitting Gaussian processes ({name})", len(groups)) as report:
                for group in groups:
                    smooth.append(SparseProcess(known, group, noise[rows], task, effort, seed)(at))
                    report(len(smooth))
            by_row, by_column = importance or (np.ones(len(at)), np.ones(1))
            with progress(f"Distilling them ({name})") as report:
                length = int(300 + steps * effort)
                return distil(at, np.hstack(smooth), (by_row, by_column), width, length, seed, report).arrays(
                    name
                )

        path = parts / f"{name}.npz"
        arrays.update(SERIAL.resumable_map(fitted, {path: ()})[path])
        return model.Network.stored(arrays, name)

    matter = model.encode_matter(inputs[epochs], table["matter"][epochs])
    amplitude, rarity = inputs[:, [model.AMPLITUDE]], model.rarity(inputs)
    learn("matter", epochs, [matter[:, :3], matter[:, 3:]], amplitude, syllabus[::4])

    collapsed = model.encode_collapsed(inputs[common], fcoll[common])
    within = syllabus[model.rarity(syllabus) < 1.2 * rarity[common].max()]
    noise = np.column_stack([amplitude, np.log(rarity), rarity])
    network = learn("collapsed", common, [collapsed], noise, within[: len(within) // 2])

    reached = model.decode_collapsed(syllabus, network(syllabus))
    neutral = design.neutral_fraction(lessons["Q_HI"], lessons["log10_Mmin"], reached)
    syllabus[:, -1], taught = model.state(neutral), reached > 0.1 * fcoll[patchy].min()
    # Near Q_HI = 1 the outputs hardly matter, and near 0 they are mostly noise.
    relevance = np.clip(np.minimum(1 - neutral, neutral + 0.02) / 0.12, 0.1, 1)[taught]
    measured = (table[name][patchy] for name in ("Q_HI", "matter", "Q_HI_volume", "auto", "cross"))
    groups = np.split(model.encode_neutral(*measured), [4, BINS, BINS + 4, 2 * BINS], axis=1)
    # The errors that grow with the amplitude, the last term, are the fit's own and not noise.
    noise = model.error_terms(inputs, Q_HI, fcoll)[:, :-1]
    learn("neutral", patchy, groups, noise, syllabus[taught], relevance, _IMPORTANCE)
    return arrays
