"""Ways to divide points into classes. Each returns a class number for every point."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Labels = NDArray[np.intp]


def kd_cells(points: ArrayLike, cell_size: int, widest: float = 360.0) -> Labels:
    """Halve cells along their longer side until none holds more than `cell_size` points
    or is more than `widest` degrees across.
    """
    degrees = np.asarray(points, float).reshape(-1, 2)
    labels = np.zeros(len(degrees), np.intp)
    pending, cells = [np.arange(len(degrees))], 0
    while pending:
        members = pending.pop()
        extent = np.ptp(degrees[members], axis=0)
        if (len(members) <= cell_size and extent.max() <= widest) or not extent.any():
            labels[members] = cells
            cells += 1
            continue
        values = degrees[members, extent.argmax()]
        is_crowded = len(members) > cell_size
        middle = np.median(values) if is_crowded else (values.min() + values.max()) / 2
        lower = values <= middle if middle < values.max() else values < middle
        pending += [members[~lower], members[lower]]
    return labels


def by_value(values: ArrayLike) -> Labels:
    """Make a class of each distinct value, such as the id of a point's state."""
    return np.unique(np.asarray(values), return_inverse=True)[1]
