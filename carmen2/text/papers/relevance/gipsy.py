"""The extent of a place, and geographic scope by GIPSY (Woodruff and Plaunt 1994)."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from carmen2.gazetteer.outlines import outline
from carmen2.gazetteer.sphere import EARTH_RADIUS, KM_PER_DEGREE
from carmen2.location import Location
from carmen2.posts.post import Box

# A place with no border is a square: a city's by its population, a division's of a usual size.
_PEOPLE_PER_KM2 = 2000
_USUAL_KM2 = {"country": 100_000, "state": 20_000, "county": 2000}
_OUTLINE_TOLERANCE = 0.2  # degrees
_MOST_PLACES = 100


class Peak(NamedTuple):
    """The highest ground when places are stacked on a map."""

    square_km: float
    share: float  # of the weight of all the places


@lru_cache(maxsize=1 << 16)
def extent(place: Location) -> Box:
    """Return the box around a place. For a division, that is around its largest part."""
    if polygons := outline(place, _OUTLINE_TOLERANCE):
        parts = (shapely.Polygon(rings[0]) for rings in polygons)
        west, south, east, north = max(parts, key=lambda part: part.area).bounds
        return Box(south, west, north, east)
    area = _USUAL_KM2.get(place.level or "", max(place.population / _PEOPLE_PER_KM2, 1))
    north = math.sqrt(area) / 2 / KM_PER_DEGREE
    east = north / max(math.cos(math.radians(place.latitude)), 0.01)
    latitude, longitude = place.latitude, place.longitude
    return Box(latitude - north, longitude - east, latitude + north, longitude + east)


def square_km(box: Box) -> float:
    height = math.sin(math.radians(box.north)) - math.sin(math.radians(box.south))
    return EARTH_RADIUS**2 * abs(height) * math.radians(box.east - box.west)


def gipsy(places: Sequence[tuple[Location, float]]) -> Peak:
    """Raise each place's box by its weight, and measure the highest ground."""
    weights: dict[Location, float] = defaultdict(float)
    for place, weight in places:
        weights[place] += weight
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_PLACES]
    boxes = np.array([extent(place) for place in heaviest])
    # The boxes' own edges make the grid, so no cell is partly covered.
    latitudes, longitudes = np.unique(boxes[:, ::2]), np.unique(boxes[:, 1::2])
    in_rows = (boxes[:, :1] <= latitudes[:-1]) & (latitudes[1:] <= boxes[:, 2:3])
    in_columns = (boxes[:, 1:2] <= longitudes[:-1]) & (longitudes[1:] <= boxes[:, 3:])
    heights = (in_rows.T * [weights[place] for place in heaviest]) @ in_columns
    area = sum(
        square_km(Box(latitudes[i], longitudes[j], latitudes[i + 1], longitudes[j + 1]))
        for i, j in np.argwhere(heights >= heights.max() - 1e-9)
    )
    return Peak(area, float(heights.max() / (sum(weights.values()) or 1)))
