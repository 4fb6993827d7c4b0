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

_CONFIDENCES = np.array([*CITY_CONFIDENCES, SURE])
_GRADE_BITS = 3
_ROW_BITS = 30
#: Points are taken this many at a time, which bounds the memory used.
_BATCH = 1 << 17


class Decisions(NamedTuple):
    """The arguments of `GeocodeResolver.answer`, as columns."""

    rows: Array
    counties: Array
    confidences: Array


def decide_many(
    geocoder: GeocodeResolver, latitudes: ArrayLike, longitudes: ArrayLike
) -> tuple[Array, Decisions]:
    """Return the distinct decisions that have an answer, and for each point its index or -1."""
    north, east = np.asarray(latitudes, float), np.asarray(longitudes, float)
    if north.ndim != 1 or north.shape != east.shape:
        raise InputError("latitudes and longitudes must be two sequences of the same length")
    is_fix = (np.abs(north) <= 90) & (np.abs(east) <= 180) & ((north != 0) | (east != 0))
    fixes = np.flatnonzero(is_fix)
    # Neighbours share their part of the index, so it pays to take the points in bands.
    fixes = fixes[np.argsort((north[fixes] * 256).astype(np.int16), kind="stable")]
    packed = np.full(len(north), -1)
    for first in range(0, len(fixes), _BATCH):
        batch = fixes[first : first + _BATCH]
        packed[batch] = _decide(geocoder, north[batch], east[batch])

    distinct, codes = np.unique(packed, return_inverse=True)
    unanswered = np.searchsorted(distinct, 0)
    rest, grades = np.divmod(distinct[unanswered:], 1 << _GRADE_BITS)
    rows, counties = np.divmod(rest, 1 << _ROW_BITS)
    codes = np.maximum(codes - unanswered, -1).astype(np.int32)
    return codes, Decisions(rows, counties + NO_ROW, _CONFIDENCES[grades])


def _decide(geocoder: GeocodeResolver, north: Array, east: Array) -> Array:
    """Return each point's decision as one integer, which is negative if there is no answer."""
    atlas = geocoder.atlas
    regions = regions_at(atlas.borders, north, east)
    areas = np.asarray(atlas.borders.areas).astype(np.int64)[regions]
    cities, distances, slopes = winners(atlas.cities(), areas, regions, north, east)
    grades = np.searchsorted(RADII, distances * slopes)

    divisions = np.full((2, len(atlas.borders)), NO_ROW)
    present = np.flatnonzero(np.bincount(regions))
    lineages = map(atlas.lineage, present.tolist())
    divisions[:, present] = np.transpose([(each.finest, each.county) for each in lineages])
    has_city = (cities != NO_ROW) & (_CONFIDENCES[grades] >= geocoder.min_confidence)
    rows = np.where(has_city, cities, divisions[0][regions])
    counties = np.where(has_city, divisions[1][regions], NO_ROW)
    grades[~has_city] = len(CITY_CONFIDENCES)

    # The arrays know only the usual reach and the stored cities. The rest goes point by point.
    is_special = np.where(
        cities == NO_ROW, (geocoder.limit > REACH) & (regions != SEA), distances > geocoder.limit
    )
    if geocoder.gazetteer.added:
        heights, z = geocoder.gazetteer.derived(AddedPoints).heights, positions(north, east)[2]
        band = np.searchsorted(heights, [z - geocoder.limit - 1, z + geocoder.limit + 1])
        is_special |= band[0] < band[1]
    grade_of = {confidence: grade for grade, confidence in enumerate(_CONFIDENCES.tolist())}
    for i in np.flatnonzero(is_special).tolist():
        rows[i], counties[i], confidence = geocoder.decide(float(north[i]), float(east[i]))
        grades[i] = grade_of[confidence]
    packed: Array = (rows << _ROW_BITS | counties - NO_ROW) << _GRADE_BITS | grades
    return packed
