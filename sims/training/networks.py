"""From a campaign's training points to the emulator's three networks.

Each is made in two steps. Gaussian processes average the noise of the simulated points, and the network, which
is far quicker to evaluate, is then fitted to the processes at many points all over the ranges.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

from eor_gp.base import formats
from eor_gp.base.arrays import Array
from eor_gp.base.errors import InputError
from eor_gp.base.progress import progress
from eor_gp.base.storage import read_arrays, write_arrays
from eor_gp.reionization.emulator import encoding
from eor_gp.reionization.emulator.features import (
    AMPLITUDE,
    COLUMNS,
    NEUTRAL_ODDS,
    features_of,
    neutral_odds,
    rarity,
)
from eor_gp.reionization.emulator.network import Network
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator.spectra import BINS

from .campaign import SimulatedPoints
from .design import Design
from .regression import distil, fit_sparse_process

MIN_POINTS = 40
# Sources rarer than this, or ionizing less than that, change no spectrum, and their own noise is huge.
_LEAST_COLLAPSED = 1e-9
_LEAST_IONIZED = 1e-3
_DISTILLATION_POINTS = 2**14  # at an effort of 1 or more
_HIDDEN_WIDTH = {"matter": 32, "collapsed": 32, "neutral": 96}
_OPTIMIZER_STEPS = {"matter": 50_000, "collapsed": 20_000, "neutral": 180_000}  # at an effort of 1
# About how much an error in each output of the neutral network changes the spectra: the bias in the first
# three bins and in the others, the scatter likewise, and Q_HI_volume.
_NEUTRAL_OUTPUT_WEIGHTS = np.repeat([1.0, 2.0, 0.3, 0.9, 0.8], [3, BINS - 3, 3, BINS - 3, 1])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Problem:
    """What one network is to learn.

    Attributes:
        name: The network's.
        features: Of the simulated points: (points, features).
        targets: Its encoded outputs there, in groups that share a Gaussian process: each (points, outputs).
        noise_terms: What ln of their noise is linear in: (points, terms).
        task: The task of each simulated point: (points,).
        distil_at: The features of the points at which the network follows the processes: (many, features).
        point_weights: How much an error at each of those matters, (many,); or None for all alike.
        output_weights: How much an error in each output matters, (outputs,); or None for all alike.
    """

    name: str
    features: Array
    targets: list[Array]
    noise_terms: Array
    task: NDArray[np.int64]
    distil_at: Array
    point_weights: Array | None = None
    output_weights: Array | None = None


def fit_networks(
    design: Design, points: SimulatedPoints, *, effort: float, seed: int, checkpoints: Path
) -> dict[str, Array]:
    """Fit the matter, collapsed and neutral networks.

    Args:
        design: The campaign's.
        points: Its training points.
        effort: The time that this takes grows about in proportion to it.
        seed: Of the choice of points, and of the optimizers.
        checkpoints: A folder that keeps each network once it is fitted, so that the same call resumes.

    Returns:
        The layers of all three, as they stand in a weights file.

    Raises:
        InputError: If too few of the points are partly ionized.
    """
    with_haloes = points.select(points.fcoll > _LEAST_COLLAPSED)
    patchy = points.select((points.Q_HI > 0) & (points.Q_HI < 1 - _LEAST_IONIZED))
    useful = min(len(with_haloes), len(patchy))
    if useful < MIN_POINTS:
        raise InputError(
            f"The campaign has {useful} partly ionized points, and training needs {MIN_POINTS}. "
            "Extend it to more cosmologies."
        )
    count = max(int(_DISTILLATION_POINTS * min(effort, 1)), 1024)
    spread, quantiles = _spread_over_ranges(design, count, seed)
    spread_features = features_of(spread, design.box.cell)

    def fit(problem: _Problem) -> dict[str, Array]:
        # `Parallel.resumable_map` would hide the progress bars of a fit that takes minutes.
        path = checkpoints / f"{problem.name}.npz"
        if not path.exists():
            write_arrays(path, formats.PART, _fit(problem, effort, seed))
        layers, _ = read_arrays(path, formats.PART)
        return layers

    matter = fit(_matter_problem(design, points, spread_features))
    collapsed = fit(_collapsed_problem(design, with_haloes, spread_features))
    # Which Q_HI a point can have depends on its collapsed fraction, which the last network now gives.
    outputs = Network.from_arrays(collapsed, "collapsed")(spread_features)
    spread_fcoll = encoding.decode_collapsed(spread_features, outputs)
    spread_Q_HI = design.neutral_fraction(quantiles, spread["log10_Mmin"], spread_fcoll)
    neutral = fit(_neutral_problem(design, patchy, spread_features, spread_Q_HI, spread_fcoll))
    return matter | collapsed | neutral


def _spread_over_ranges(design: Design, count: int, seed: int) -> tuple[dict[str, Array], Array]:
    """Parameters all over the ranges and a little more often on their ends, and a quantile of Q_HI for each."""
    sobol = qmc.Sobol(len(PARAMETERS) + 1, seed=seed).random_base2(count.bit_length())[:count]
    *units, quantiles = np.clip(1.06 * sobol.T - 0.03, 0, 1)
    parameters = {name: design.in_range(name, unit) for name, unit in zip(PARAMETERS, units, strict=True)}
    return parameters, quantiles


def _matter_problem(design: Design, points: SimulatedPoints, spread: Array) -> _Problem:
    # The maps of an epoch share their matter spectrum, so the first stands for all.
    epochs = points.select(np.arange(len(points)) % design.maps_per_epoch == 0)
    features = features_of(epochs.parameters, design.box.cell)
    outputs = encoding.encode_matter(features, epochs.matter)
    return _Problem(
        name="matter",
        features=features,
        targets=[outputs[:, :3], outputs[:, 3:]],  # the bins with few modes are the noisy ones
        noise_terms=features[:, [AMPLITUDE]],
        task=epochs.task,
        distil_at=spread[::4],
    )


def _collapsed_problem(design: Design, points: SimulatedPoints, spread: Array) -> _Problem:
    features = features_of(points.parameters, design.box.cell)
    rarities = rarity(features)
    near_simulated = spread[rarity(spread) < 1.2 * rarities.max()]
    return _Problem(
        name="collapsed",
        features=features,
        targets=[encoding.encode_collapsed(features, points.fcoll)],
        noise_terms=np.column_stack([features[:, AMPLITUDE], np.log(rarities), rarities]),
        task=points.task,
        distil_at=near_simulated[: len(near_simulated) // 2],
    )


def _neutral_problem(
    design: Design, points: SimulatedPoints, spread: Array, spread_Q_HI: Array, spread_fcoll: Array
) -> _Problem:
    features = features_of(points.parameters, design.box.cell, points.Q_HI)
    outputs = encoding.encode_neutral(
        Q_HI=points.Q_HI,
        Q_HI_volume=points.Q_HI_volume,
        auto=points.auto,
        cross=points.cross,
        matter=points.matter,
    )
    bias = outputs[:, encoding.BIAS]
    scatter = outputs[:, encoding.SCATTER]
    fcoll = np.maximum(points.fcoll, 1e-300)

    near_simulated = spread_fcoll > 0.1 * fcoll.min()
    Q_HI = spread_Q_HI[near_simulated]
    distil_at = spread[near_simulated]
    distil_at[:, NEUTRAL_ODDS] = neutral_odds(Q_HI)
    return _Problem(
        name="neutral",
        features=features,
        targets=[bias[:, :4], bias[:, 4:], scatter[:, :4], scatter[:, 4:], outputs[:, encoding.VOLUME]],
        # The errors that grow with the amplitude, the last term, are the fit's own and not noise.
        noise_terms=encoding.error_terms(features, points.Q_HI, fcoll)[:, :-1],
        task=points.task,
        distil_at=distil_at,
        # Near Q_HI = 1 the outputs hardly matter, and near 0 they are mostly noise.
        point_weights=np.clip(np.minimum(1 - Q_HI, Q_HI + 0.02) / 0.12, 0.1, 1),
        output_weights=_NEUTRAL_OUTPUT_WEIGHTS,
    )


def _fit(problem: _Problem, effort: float, seed: int) -> dict[str, Array]:
    """Fit a Gaussian process to each group of outputs, and one network to them all."""
    columns = COLUMNS[problem.name]
    features = problem.features[:, :columns]
    distil_at = problem.distil_at[:, :columns]
    smoothed = []
    with progress(f"Fitting Gaussian processes ({problem.name})", len(problem.targets)) as report:
        for targets in problem.targets:
            process = fit_sparse_process(
                features, targets, problem.noise_terms, problem.task, effort=effort, seed=seed
            )
            smoothed.append(process(distil_at))
            report(len(smoothed))
    with progress(f"Distilling them ({problem.name})") as report:
        network = distil(
            distil_at,
            np.hstack(smoothed),
            point_weights=problem.point_weights,
            output_weights=problem.output_weights,
            width=_HIDDEN_WIDTH[problem.name],
            steps=int(300 + _OPTIMIZER_STEPS[problem.name] * effort),
            seed=seed,
            report=report,
        )
    return network.arrays(problem.name)
