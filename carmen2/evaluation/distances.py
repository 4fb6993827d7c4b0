"""The distribution of any number of distances, in fixed memory."""

from __future__ import annotations

from math import ceil, floor, sqrt

import numpy as np
from numpy.typing import NDArray

from carmen2.evaluation import estimates
from carmen2.evaluation.estimates import Z_95, Estimate

# Each bin is 1% wider than the last, and they reach past the antipode.
_BINS_PER_E = 100
_BINS = 950


class Distances:
    """A histogram that knows the sum of each bin, so that a bin with one distance is exact."""

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS, np.int64)
        self._sums = np.zeros(_BINS)
        self._squares = 0.0

    def __len__(self) -> int:
        return int(self._counts.sum())

    def add(self, miles: NDArray[np.float64]) -> None:
        bins = (np.log1p(miles) * _BINS_PER_E).astype(np.intp)
        self._counts += np.bincount(bins, minlength=_BINS)
        self._sums += np.bincount(bins, miles, _BINS)
        self._squares += float(np.square(miles).sum())

    def mean(self) -> Estimate:
        return estimates.mean(float(self._sums.sum()), self._squares, len(self))

    def median(self) -> Estimate:
        """Return the median, with the distances whose ranks bound it 95% of the time."""
        n = len(self)
        if not n:
            return Estimate()
        value = (self._ranked(floor((n + 1) / 2)) + self._ranked(ceil((n + 1) / 2))) / 2
        lowest = floor((n + 1 - Z_95 * sqrt(n)) / 2)
        if lowest < 1:
            return Estimate(value, n=n)
        return Estimate(value, self._ranked(lowest), self._ranked(n + 1 - lowest), n)

    def curve(self) -> list[tuple[float, float]]:
        """Return rising distances, each with the share of all distances that are no greater."""
        used = self._counts > 0
        miles = self._sums[used] / self._counts[used]
        shares = self._counts[used].cumsum() / max(len(self), 1)
        return list(zip(miles.tolist(), shares.tolist(), strict=True))

    def _ranked(self, rank: int) -> float:
        """Return the distance of this rank, counted from 1."""
        index = self._counts.cumsum().searchsorted(rank)
        return float(self._sums[index] / self._counts[index])
