"""Offsets that rows share because they rest on the same modelling.

A group has one unknown number, with a standard normal prior. It moves the pull of each of its rows by a loading a,
which is the row's offset over the mean of its two errors. With that number integrated out, the group's pulls p have
the covariance 1 + a a^T, and by the formula of Sherman and Morrison

    chi2 = p . p - (a . p)^2 / (1 + a . a)

That is exact for equal errors, and is a chi-square of as many points as before. A row that is free on one side,
such as a limit, has no Gaussian pull. It is widened by its offset, and tied to no other row.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eor_gp.base.arrays import Array
from eor_gp.datasets.qhii import QData


@dataclass(frozen=True, eq=False)
class SharedOffsets:
    """The offsets of a table's rows.

    Attributes:
        loadings: a, for each row in its group's column, and otherwise 0: (rows, groups).
        widening: The factor by which an offset widens a row that is free on one side, and otherwise 1: (rows,).
    """

    loadings: Array
    widening: Array

    @classmethod
    def of(cls, data: QData) -> Self:
        """From the columns `modelling` and `modelling_offset` of `data`."""
        mean_error = (data.sigma_lo + data.sigma_hi) / 2  # infinite for a row that is free on one side
        loading = data.modelling_offset / mean_error
        groups = sorted({group for group, each in zip(data.modelling, loading, strict=True) if each > 0})
        is_member = np.array(data.modelling)[:, None] == np.array(groups, dtype=str)
        only_error = np.minimum(data.sigma_lo, data.sigma_hi)
        widening = np.where(np.isinf(mean_error), np.hypot(1, data.modelling_offset / only_error), 1.0)
        return cls(loading[:, None] * is_member, widening)

    def chi2(self, pulls: Array) -> Array:
        """(samples,), for the (samples, rows) `pulls` that the rows have without offsets."""
        pulls = pulls / self.widening
        common = pulls @ self._directions
        return np.einsum("ni,ni->n", pulls, pulls) - np.einsum("ng,ng->n", common, common)

    def whitened(self, pulls: Array) -> Array:
        """The pulls times the root of their inverse covariance, so that their squares add up to `chi2`."""
        pulls = pulls / self.widening
        shrinkage = 1 + np.sqrt(1 - np.sum(self._directions**2, axis=0))
        return pulls - (pulls @ self._directions / shrinkage) @ self._directions.T

    def given_others(self, pulls: Array) -> Array:
        """Each row's pull once the other rows have measured its offset: (samples, rows).

        Its square is what `chi2` loses if the row is left out.
        """
        pulls = pulls / self.widening
        explained = pulls @ self._directions @ self._directions.T
        return (pulls - explained) / self._spread

    @property
    def correlation(self) -> Array:
        """That of the results of `given_others`, over repeated measurements: (rows, rows)."""
        precision = np.eye(len(self.loadings)) - self._directions @ self._directions.T
        return precision / np.outer(self._spread, self._spread)

    def added_to(self, pulls: Array, rng: np.random.Generator) -> Array:
        """(draws, rows) independent `pulls`, with a random offset for each draw and group."""
        offsets = rng.standard_normal((len(pulls), self.loadings.shape[1]))
        return pulls * self.widening + offsets @ self.loadings.T

    @cached_property
    def _directions(self) -> Array:
        """a / sqrt(1 + a . a) of each group: (rows, groups)."""
        return self.loadings / np.sqrt(1 + np.sum(self.loadings**2, axis=0))

    @cached_property
    def _spread(self) -> Array:
        """The root of the diagonal of the pulls' inverse covariance: (rows,)."""
        return np.sqrt(1 - np.sum(self._directions**2, axis=1))
