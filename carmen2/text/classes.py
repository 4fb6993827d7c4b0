"""The classes of a classifier: how homes are divided into them, and the place that each means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carmen2.errors import InputError
from carmen2.gazetteer.arrays import crossed_km, medoid
from carmen2.gazetteer.atlas import atlas_of
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.location import Location
from carmen2.text.protocol import is_near

Labels = NDArray[np.intp]


def kd_cells(points: ArrayLike, cell_size: int, widest: float = 360.0) -> Labels:
    """Halve cells along their longer side until none holds more than `cell_size` points
    or is more than `widest` degrees across.
    """
    return numbered(list(kd_groups(points, cell_size, widest)))


def kd_groups(points: ArrayLike, cell_size: int, widest: float) -> Iterator[NDArray[np.intp]]:
    """Yield the numbers of the points in each of the `kd_cells`."""
    degrees = np.asarray(points, float).reshape(-1, 2).T.copy()
    pending = [np.arange(degrees.shape[1])]
    while pending:
        members = pending.pop()
        own = degrees.take(members, axis=1)
        lows, highs = own.min(axis=1).tolist(), own.max(axis=1).tolist()
        axis = int(highs[1] - lows[1] > highs[0] - lows[0])
        values, low, high = own[axis], lows[axis], highs[axis]
        is_crowded = len(members) > cell_size
        if low == high or not (is_crowded or high - low > widest):
            yield members
            continue
        middle = np.median(values) if is_crowded else (low + high) / 2
        lower = values <= middle if middle < high else values < middle
        pending += [members[~lower], members[lower]]


def numbered(groups: Sequence[NDArray[np.intp]]) -> Labels:
    """Return the number of each point's group."""
    labels = np.zeros(sum(map(len, groups)), np.intp)
    for number, members in enumerate(groups):
        labels[members] = number
    return labels


def by_value(values: ArrayLike) -> Labels:
    """Make a class of each distinct value, such as the id of a point's state."""
    return np.unique(np.asarray(values), return_inverse=True)[1]


_PREFIX = "classes/"
_NO_ID = -1


def places_at(points: ArrayLike, gazetteer: Gazetteer) -> list[Location | None]:
    """Return the city at each point, or the division where none is near."""
    decide = atlas_of(gazetteer.database).decide
    pairs = list(map(tuple, np.asarray(points, float).reshape(-1, 2).tolist()))
    rows = {point: decide(*point)[0] for point in dict.fromkeys(pairs)}
    places = {row: gazetteer.location(row) for row in set(rows.values()) - {NO_ROW}}
    return [places.get(rows[point]) for point in pairs]


class PlaceClasses(NamedTuple):
    """Where the training users of each class live. Places are held by id."""

    centres: NDArray[np.float64]  # class -> the most central of its users' homes
    place_ids: NDArray[np.int64]  # class -> the place at its centre
    near: NDArray[np.float32]  # class, class -> share of the first's users near the second's centre
    state_ids: NDArray[np.int64]
    in_state: NDArray[np.float32]  # class, state -> share of the class's users
    country_ids: NDArray[np.int64]
    in_country: NDArray[np.float32]

    @classmethod
    def fit(cls, homes: ArrayLike, labels: Labels, gazetteer: Gazetteer) -> PlaceClasses:
        """Describe classes numbered from 0 without gaps, given each user's home and class."""
        points = np.asarray(homes, float).reshape(-1, 2)
        places = places_at(points, gazetteer)
        if not any(places):
            raise InputError("no training user lives in a place that the database holds")
        order = np.argsort(labels, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(labels))[:-1])
        on_land = [[i for i in group if places[i]] or list(group) for group in groups]
        medoids = [group[medoid(points[group])] for group in on_land]
        centres = points[medoids]
        near = [is_near(crossed_km(points[group], centres)).mean(axis=0) for group in groups]
        return cls(
            centres,
            np.array([place.id if (place := places[i]) else _NO_ID for i in medoids]),
            np.array(near, np.float32),
            *_shares(labels, [place.state_id if place else None for place in places]),
            *_shares(labels, [place.country_id if place else None for place in places]),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> PlaceClasses:
        return cls(*(arrays[_PREFIX + name] for name in cls._fields))

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the classes as part of a `ModelState`."""
        return {_PREFIX + name: array for name, array in self._asdict().items()}

    def nearest(self, points: ArrayLike) -> Labels:
        """Return the class whose centre is nearest to each point."""
        labels: Labels = crossed_km(points, self.centres).argmin(axis=1)
        return labels

    def decide(
        self,
        probabilities: NDArray[Any],
        gazetteer: Gazetteer,
        min_confidence: float,
        best: Labels | None = None,
    ) -> list[Location | None]:
        """Answer each row with a class's place if likely enough, else a state, else a country.

        The class is the likeliest one unless `best` names it. Its confidence is the chance that
        the user lives within `NEAR_KM` of it; a division's is the chance that they live inside.
        """
        best = probabilities.argmax(axis=1) if best is None else best
        choices = [(self.place_ids[best], (probabilities * self.near.T[best]).sum(axis=1))]
        for ids, shares in ((self.state_ids, self.in_state), (self.country_ids, self.in_country)):
            if len(ids):
                chances = probabilities @ shares
                choices.append((ids[chances.argmax(axis=1)], chances.max(axis=1)))
        by_user = zip(*(zip(i.tolist(), c.tolist(), strict=True) for i, c in choices), strict=True)
        return [_first_likely(options, gazetteer, min_confidence) for options in by_user]


def _first_likely(
    options: Sequence[tuple[int, float]], gazetteer: Gazetteer, min_confidence: float
) -> Location | None:
    for place_id, chance in options:
        if chance >= min_confidence and (row := gazetteer.row_of(place_id)) != NO_ROW:
            return gazetteer.location(row).found_by("text", round(min(chance, 1.0), 3))
    return None


def _shares(
    labels: Labels, division_ids: Sequence[int | None]
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    ids = sorted({division for division in division_ids if division})
    column = {division: index for index, division in enumerate(ids)}
    sizes = np.bincount(labels)
    shares = np.zeros((len(sizes), len(ids)), np.float32)
    for (label, division), count in Counter(zip(labels, division_ids, strict=True)).items():
        if division:
            shares[label, column[division]] = count / sizes[label]
    return np.array(ids, np.int64), shares
