"""Pairs of measurements that no history fits together.

Two measurements are tied if their predictions are so correlated that neither can move alone. A tied pair
is judged by the combination of its pulls that a common move of both predictions leaves unchanged. For two
measurements of one quantity, that is their difference over its error.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from eor_gp.base.arrays import Array

from .residuals import Residuals, significance

CHANCE = 0.05  # that a pair of consistent measurements is called a conflict
MAX_NAMED = 5  # remarks of one kind, and measurements in one remark
MAX_LISTED = 100  # conflicts that are listed; all are counted
_TIED = 0.5  # the smallest correlation of two tied predictions
_FROZEN = 1e-9  # a pull with a smaller spread does not depend on the parameters
_THRESHOLD = -ndtri(CHANCE / 2)  # sigma
_MAX_TERMS = 20_000_000  # pairs times samples. Many pairs are judged on fewer samples, down to _MIN_SAMPLES.
_MIN_SAMPLES = 100


@dataclass(frozen=True)
class Conflict:
    """Two measurements that pull a shared prediction apart.

    Attributes:
        pair: Their labels.
        sigma: By how much.
    """

    pair: tuple[str, str]
    sigma: float


def find_conflicts(residuals: Residuals) -> tuple[list[Conflict], int]:
    """Judge every tied pair.

    Args:
        residuals: At posterior samples of equal weight.

    Returns:
        The conflicts, the worst first, and the number of tied pairs.
    """
    moving = np.flatnonzero(residuals.pulls.std(axis=0) > _FROZEN)
    if len(moving) < 2:
        return [], 0
    pulls = residuals.pulls[:, moving]
    labels = [residuals.rows[column].label for column in moving]
    spread = pulls.std(axis=0)
    correlation = np.atleast_2d(np.corrcoef(pulls.T))
    is_tied = np.triu(np.abs(correlation) > _TIED, k=1)
    pair_count = int(is_tied.sum())

    sample_count = max(_MAX_TERMS // max(pair_count, 1), _MIN_SAMPLES)
    thinned = pulls[:: max(len(pulls) // sample_count, 1)]
    conflicts = []
    for first, tied_to_first in enumerate(is_tied):
        partners = np.flatnonzero(tied_to_first)
        signs = np.sign(correlation[first, partners])
        aligned = signs * thinned[:, partners]
        shared_noise = signs * residuals.correlation[moving[first], moving[partners]]
        sigmas = _contrast(thinned[:, [first]], spread[first], aligned, spread[partners], shared_noise)
        conflicts += [
            Conflict((labels[first], labels[second]), float(sigma))
            for second, sigma in zip(partners, sigmas, strict=True)
            if sigma > _THRESHOLD
        ]
    return sorted(conflicts, key=lambda conflict: -conflict.sigma), pair_count


def conflict_remarks(conflicts: list[Conflict], count: int, pairs: int) -> list[str]:
    """A sentence for each measurement at the heart of conflicts, and one that sets their number against chance.

    Args:
        conflicts: The worst ones.
        count: How many there are in all.
        pairs: The number of tied pairs.
    """
    if not conflicts:
        return []
    remarks: list[str] = []
    unnamed = conflicts
    while unnamed and len(remarks) < MAX_NAMED:
        mentions = Counter(label for conflict in unnamed for label in conflict.pair)
        centre = max(mentions, key=mentions.__getitem__)
        opponents = [
            f"{label} ({conflict.sigma:.1f} sigma)"
            for conflict in unnamed
            for label in conflict.pair
            if centre in conflict.pair and label != centre
        ]
        remarks.append(f"{centre} cannot be fitted together with {' or '.join(opponents[:MAX_NAMED])}.")
        unnamed = [conflict for conflict in unnamed if centre not in conflict.pair]
    tally = (
        f"Conflicts beyond 2 sigma: {count} of {pairs} pairs. Chance alone gives about {CHANCE * pairs:.1f}."
    )
    return [*remarks, tally]


def _contrast(
    pulls: Array, spread: float, other_pulls: Array, other_spreads: Array, shared_noise: Array
) -> Array:
    """In sigma, for (samples, 1) `pulls` against each of (samples, partners) `other_pulls` that move with them.

    `shared_noise` is the correlation of each pair over repeated measurements: (partners,).
    """
    variance = spread**2 + other_spreads**2 - 2 * shared_noise * spread * other_spreads
    contrast = (other_spreads * pulls - spread * other_pulls) / np.sqrt(variance)
    return np.abs(significance(contrast))
