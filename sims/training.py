"""From a campaign's training points to the emulator's networks."""

import numpy as np
from scipy.stats import qmc

from eor_gp.base.arrays import Array, Mask
from eor_gp.base.errors import InputError
from eor_gp.base.progress import progress
from eor_gp.reionization import emulator_model as model
from eor_gp.reionization.emulator_range import PARAMETERS
from eor_gp.reionization.emulator_spectra import BINS

from .campaign import Table
from .design import Design
from .regression import SparseProcess, distil

MIN_POINTS = 40
# Sources rarer than this, or ionizing less than that, change no spectrum, and their own noise is huge.
LEAST_COLLAPSED, LEAST_IONIZED = 1e-9, 1e-3
LESSONS = 2**14  # points at which a network learns from its Gaussian processes
# About how much an error in each output of the neutral network changes the spectra.
_IMPORTANCE = np.concatenate([np.full(BINS, 2.0), np.full(BINS, 0.8), [0.5]])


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


def fit_networks(design: Design, table: Table, effort: float, seed: int) -> dict[str, Array]:
    """The arrays of the three networks. Time grows about as `effort`."""
    inputs, Q_HI, fcoll = inputs_of(table, design), table["Q_HI"], np.maximum(table["fcoll"], 1e-300)
    terms = model.error_terms(inputs, Q_HI, fcoll)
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
        name: str, rows: Mask, groups: list[Array], noise: Array, at: Array, importance: Array
    ) -> model.Network:
        """Fit a process to each group of outputs, and one network to them all."""
        columns = model.NETWORKS[name]
        known, task, at = inputs[rows, :columns], table["task"][rows], at[:, :columns]
        teachers = [SparseProcess(known, group, noise[rows], task, effort, seed) for group in groups]
        width, steps = (80, 150_000) if name == "neutral" else (32, 60_000)
        targets = np.hstack([teacher(at) for teacher in teachers])
        network = distil(at, targets, importance, width, int(300 + steps * effort), seed)
        arrays.update(network.arrays(name))
        return network

    with progress("Training", 6) as report:
        matter = model.encode_matter(inputs[epochs], table["matter"][epochs])
        amplitude = inputs[:, [model.AMPLITUDE]]
        learn("matter", epochs, [matter[:, :3], matter[:, 3:]], amplitude, syllabus[::4], np.ones(BINS))
        report(1)

        collapsed = model.encode_collapsed(inputs[common], fcoll[common])
        rarity = model.rarity(inputs)
        within = syllabus[model.rarity(syllabus) < 1.2 * rarity[common].max()]
        noise = np.column_stack([amplitude, np.log(rarity), rarity])
        network = learn("collapsed", common, [collapsed], noise, within[: len(within) // 2], np.ones(1))
        report(2)

        reached = model.decode_collapsed(syllabus, network(syllabus))
        neutral = design.neutral_fraction(lessons["Q_HI"], lessons["log10_Mmin"], reached)
        syllabus[:, -1] = model.state(neutral)
        measured = (table[name][patchy] for name in ("Q_HI", "matter", "Q_HI_volume", "auto", "cross"))
        outputs = model.encode_neutral(*measured)
        groups = np.split(outputs, [4, BINS, BINS + 4, 2 * BINS], axis=1)
        learn("neutral", patchy, groups, terms, syllabus[reached > 0.1 * fcoll[patchy].min()], _IMPORTANCE)
    return arrays
