"""`GeocodeResolver.decide` for arrays of points."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from carmen2.errors import InputError
from carmen2.gazetteer.arrays import Array, positions, regions_at, winners
from carmen2.gazetteer.borders import SEA
from carmen2.gazetteer.city_index import REACH
from carmen2.gazetteer.layout import NO_ROW
from carmen2.resolvers.added_points import AddedPoints
from carmen2.resolvers.geocode import CITY_CONFIDENCES, RADII, SURE, GeocodeResolver

CONFIDENCES = (*CITY_CONFIDENCES, SURE)

#: Points are taken this many at a time, so that their arrays stay in the processor's cache.
_BATCH = 1 << 14


class Decisions(NamedTuple):
    """What `GeocodeResolver.decide` returns, as columns. A grade is an index into `CONFIDENCES`."""

    rows: Array
    counties: Array
    grades: Array

    def distinct(self) -> tuple[Array, list[tuple[int, int, float]]]:
        """Return for each point the index of its decision or -1, and the distinct decisions."""
        counties = self.counties - NO_ROW
        packed = self.rows.astype(np.int64) * (counties.max(initial=0) + 1) + counties
        keys = packed * len(CONFIDENCES) + self.grades
        answered = np.flatnonzero(self.rows != NO_ROW)
        _, first, inverse = np.unique(keys[answered], return_index=True, return_inverse=True)
        codes = np.full(len(keys), -1, np.int32)
        codes[answered] = inverse
        chosen = zip(*(column[answered[first]].tolist() for column in self), strict=True)
        return codes, [(row, county, CONFIDENCES[grade]) for row, county, grade in chosen]


def decide_many(
    geocoder: GeocodeResolver, latitudes: ArrayLike, longitudes: ArrayLike
) -> Decisions:
    """Return the decision for each point. Its row is `NO_ROW` if it has no answer."""
    north, east = np.asarray(latitudes, float), np.asarray(longitudes, float)
    if north.ndim != 1 or north.shape != east.shape:
        raise InputError("latitudes and longitudes must be two sequences of the same length")
    is_fix = (np.abs(north) <= 90) & (np.abs(east) <= 180) & ((north != 0) | (east != 0))
    fixes = np.flatnonzero(is_fix)
    # Neighbours share their part of the index, so it pays to take the points degree by degree.
    degree = ((north[fixes] + 90).astype(np.uint16) * 360) + (east[fixes] + 180).astype(np.uint16)
    fixes = fixes[np.argsort(degree, kind="stable")]
    decisions = Decisions(*np.full((3, len(north)), NO_ROW, np.int32))
    for first in range(0, len(fixes), _BATCH):
        batch = fixes[first : first + _BATCH]
        for column, part in zip(
            decisions, _decide(geocoder, north[batch], east[batch]), strict=True
        ):
            column[batch] = part
    return decisions


def _decide(geocoder: GeocodeResolver, north: Array, east: Array) -> Decisions:
    atlas = geocoder.atlas
    regions = regions_at(atlas.borders, north, east)
    areas = np.asarray(atlas.borders.areas)[regions].astype(np.int64)
    cities, distances, slopes = winners(atlas.cities(), areas, regions, north, east)
    grades = np.searchsorted(RADII, distances * slopes)

    divisions = np.full((2, len(atlas.borders)), NO_ROW)
    present = np.flatnonzero(np.bincount(regions))
    lineages = map(atlas.lineage, present.tolist())
    divisions[:, present] = np.transpose([(each.finest, each.county) for each in lineages])
    has_city = (cities != NO_ROW) & (np.take(CONFIDENCES, grades) >= geocoder.min_confidence)
    rows = np.where(has_city, cities, divisions[0][regions])
    counties = np.where(has_city, divisions[1][regions], NO_ROW)
    grades[~has_city] = CONFIDENCES.index(SURE)

    # The arrays know only the usual reach and the stored cities. The rest goes point by point.
    is_special = np.where(
        cities == NO_ROW, (geocoder.limit > REACH) & (regions != SEA), distances > geocoder.limit
    )
    if geocoder.gazetteer.added:
        heights, z = geocoder.gazetteer.derived(AddedPoints).heights, positions(north, east)[2]
        band = np.searchsorted(heights, [z - geocoder.limit - 1, z + geocoder.limit + 1])
        is_special |= band[0] < band[1]
    for i in np.flatnonzero(is_special).tolist():
        rows[i], counties[i], confidence = geocoder.decide(float(north[i]), float(east[i]))
        grades[i] = CONFIDENCES.index(confidence)
    return Decisions(rows, counties, grades)
