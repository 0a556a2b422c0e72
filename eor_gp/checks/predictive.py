"""Posterior predictive checks of the measurements, and the pairs of them that no history fits together."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from eor_gp.base.arrays import Array
from eor_gp.inference.fit import Fit
from eor_gp.inference.posterior import BATCH, Posterior
from eor_gp.likelihoods.measured import Measured

DRAWS = 4000
POOR = 0.05  # a smaller p-value is remarked on
OUTLIER = 2.5  # sigma
_TIED = 0.5  # the correlation between two predictions above which neither can move alone
_MAX_NAMED = 5  # remarks of each kind
_MAX_PAIRED = 60  # measurements, those with the largest pulls


@dataclass(frozen=True)
class Row:
    """One measurement of a run."""

    likelihood: str
    index: int  # among the rows that are fitted
    label: str


@dataclass(frozen=True, eq=False)
class Residuals:
    """Model minus measurement for (samples, rows), over all likelihoods made of single measurements."""

    rows: list[Row]
    values: Array
    sigma_lo: Array
    sigma_hi: Array

    @classmethod
    def at(cls, posterior: Posterior, points: Array) -> Self:
        """Mocks are left out: without noise they fit perfectly."""
        sets = {
            name: each
            for name, each in posterior.likelihoods.items()
            if isinstance(each, Measured) and not each.is_mock
        }
        rows = [Row(name, *row) for name, each in sets.items() for row in enumerate(_labels(each))]
        values = np.empty((len(points), len(rows)))
        for first in range(0, len(points) if rows else 0, BATCH):
            prediction = posterior.predict(points[first : first + BATCH])[0]
            for name, each in sets.items():
                own = [row.likelihood == name for row in rows]
                values[first : first + BATCH, own] = each.model(prediction) - each.data.centre
        sides = (
            [getattr(sets[r.likelihood].data, side)[r.index] for r in rows]
            for side in ("sigma_lo", "sigma_hi")
        )
        return cls(rows, values, *map(np.array, sides))

    def errors(self, values: Array) -> Array:
        """Each row's error on the side of `values`; infinite where a limit is obeyed."""
        return np.where(values < 0, self.sigma_lo, self.sigma_hi)

    @property
    def pulls(self) -> Array:
        return self.values / self.errors(self.values)


def _labels(likelihood: Measured[Any]) -> list[str]:
    """As in "Mason+2018 Q_HII(7)"; rows that this does not tell apart are numbered."""
    data = likelihood.data
    where = [f"({z:g})" for z in data.z] if hasattr(data, "z") else [""] * len(data)
    labels = [f"{paper} {likelihood.column}{z}" for paper, z in zip(data.papers, where, strict=True)]
    return [f"{text} #{row + 1}" if labels.count(text) > 1 else text for row, text in enumerate(labels)]


def significance(pulls: Array, weights: Array | None = None) -> Array:
    """In sigma, with its sign: the chance that a repeated measurement lies beyond the real one.

    `pulls` are (samples, rows). Averaging their tails allows for the spread of the prediction.
    """
    below, above = (np.average(ndtr(sign * pulls), axis=0, weights=weights) for sign in (1, -1))
    return np.sign(below - above) * -ndtri(np.clip(np.minimum(below, above), 1e-300, 0.5))


def _goodness(residuals: Residuals, likelihood: str | None = None) -> dict[str, Any]:
    """The chance that replicated data have a larger chi-square (Gelman, Meng & Stern 1996).

    A replicated row adds a chi-square of one degree of freedom, whatever the asymmetry of its errors.
    A limit counts only in the samples that break it, so limits that are obeyed cannot improve a fit.
    """
    own = [likelihood in (None, row.likelihood) for row in residuals.rows]
    chi2 = np.sum(residuals.pulls[:, own] ** 2, axis=1)
    active = np.isfinite(residuals.errors(residuals.values))[:, own].sum(axis=1)
    p = np.where(active > 0, chdtrc(np.maximum(active, 1), chi2), 1.0).mean()
    return {"p": float(p), "chi2_mean": float(chi2.mean()), "points": sum(own)}


def _conflicts(residuals: Residuals) -> tuple[list[dict[str, Any]], int]:
    """The pairs that pull a shared prediction apart with p < POOR, worst first, and the number of tied pairs.

    A pair is judged by the combination of its pulls that a common move of the two predictions leaves
    unchanged. For two measurements of one quantity that is their difference over its error.
    """
    pulls = residuals.values / residuals.errors(residuals.values.mean(axis=0))
    mean, spread = pulls.mean(axis=0), pulls.std(axis=0)
    rows = np.sort(np.argsort(-np.abs(mean) * (spread > 1e-9))[: min(_MAX_PAIRED, np.sum(spread > 1e-9))])
    standard = (pulls[:, rows] - mean[rows]) / spread[rows]
    correlation = standard.T @ standard / len(standard)
    tied, found = np.argwhere(np.triu(np.abs(correlation) > _TIED, 1)), []
    for (i, j), sign in zip(rows[tied], np.sign(correlation[*tied.T]), strict=True):
        if sign * mean[i] * mean[j] < 0:
            contrast = (spread[j] * pulls[:, i] - sign * spread[i] * pulls[:, j]) / np.hypot(*spread[[i, j]])
            if (sigma := abs(float(significance(contrast)))) > -ndtri(POOR / 2):
                found.append({"pair": [residuals.rows[i].label, residuals.rows[j].label], "sigma": sigma})
    return sorted(found, key=lambda conflict: -conflict["sigma"]), len(tied)


def _conflict_remarks(conflicts: list[dict[str, Any]], pairs: int) -> list[str]:
    """A sentence for each measurement at the heart of conflicts, with all those that it opposes."""
    remarks: list[str] = []
    left = conflicts
    while left and len(remarks) < _MAX_NAMED:
        named = [label for conflict in left for label in conflict["pair"]]
        centre = max(named, key=named.count)
        others = [
            f"{label} ({conflict['sigma']:.1f} sigma)"
            for conflict in left
            for label in conflict["pair"]
            if centre in conflict["pair"] and label != centre
        ]
        remarks.append(f"{centre} cannot be fitted together with {' or '.join(others[:_MAX_NAMED])}.")
        left = [conflict for conflict in left if centre not in conflict["pair"]]
    if conflicts:
        remarks.append(
            f"Conflicts beyond 2 sigma: {len(conflicts)} of {pairs} pairs. Chance alone gives about {POOR * pairs:.1f}."
        )
    return remarks


def predictive_check(fit: Fit) -> tuple[dict[str, Any], list[str]]:
    """Entries for a summary, and remarks for the reader. Both are empty if the run fits no measurements."""
    residuals = Residuals.at(fit.posterior, fit.draws(DRAWS))
    if not residuals.rows:
        return {}, []
    sets = {name: _goodness(residuals, name) for name in dict.fromkeys(r.likelihood for r in residuals.rows)}
    total, (conflicts, pairs) = _goodness(residuals), _conflicts(residuals)
    levels = np.quantile(residuals.pulls, [0.5, 0.15865, 0.84135], axis=0).T
    measurements: list[dict[str, Any]] = [
        {
            "label": row.label,
            "likelihood": row.likelihood,
            "pull": pull,
            "lo68": low,
            "hi68": high,
            "sigma": sigma,
        }
        for row, (pull, low, high), sigma in zip(
            residuals.rows, levels, significance(residuals.pulls), strict=True
        )
    ]
    acceptable = all(each["p"] >= POOR for each in (total, *sets.values()))

    each_set = ", ".join(
        f"{fit.posterior.likelihoods[name].source.name} {sets[name]['p']:.2g}" for name in sets
    )
    verdict = "The fit is acceptable" if acceptable else "The fit is POOR"
    remarks = [f"{verdict}: posterior predictive p = {total['p']:.2g} in all ({each_set})."]
    remarks += [
        f"The model lies {abs(row['sigma']):.1f} sigma {'above' if row['sigma'] > 0 else 'below'} {row['label']}."
        for row in sorted(measurements, key=lambda row: -abs(row["sigma"]))[:_MAX_NAMED]
        if abs(row["sigma"]) > OUTLIER
    ]
    found = {"acceptable": acceptable, "sets": sets, "measurements": measurements, "conflicts": conflicts}
    return {"predictive": total | found}, remarks + _conflict_remarks(conflicts, pairs)
