"""Figures with their 95% intervals."""

from __future__ import annotations

from math import sqrt
from typing import Final, NamedTuple

Z_95: Final = 1.959964


class Estimate(NamedTuple):
    """A figure over `n` posts. It is None over none, as is an interval that needs more posts."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    #: For a share, how many of the `n` posts it stands for.
    hits: int | None = None


def share(hits: int, n: int) -> Estimate:
    """Return a share with Wilson's interval, which holds for small groups and near 0 and 1."""
    if not n:
        return Estimate(hits=0)
    value, weight = hits / n, Z_95**2 / n
    middle = (value + weight / 2) / (1 + weight)
    margin = sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
    low = middle - margin if hits else 0.0
    high = middle + margin if hits < n else 1.0
    return Estimate(value, low, high, n, hits)


def mean(total: float, total_of_squares: float, n: int) -> Estimate:
    """Return the mean of distances with the normal interval."""
    if n < 2:
        return Estimate(total if n else None, n=n)
    value = total / n
    variance = max(total_of_squares - total * value, 0.0) / (n - 1)
    margin = Z_95 * sqrt(variance / n)
    return Estimate(value, max(value - margin, 0.0), value + margin, n)
