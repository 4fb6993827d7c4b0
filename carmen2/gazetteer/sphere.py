"""Distances on the Earth, taken as a sphere."""

from __future__ import annotations

from math import asin, cos, dist, pi, radians, sin
from typing import Final

EARTH_RADIUS: Final = 6371.0088  # km
KM_PER_MILE: Final = 1.609344
KM_PER_DEGREE: Final = EARTH_RADIUS * pi / 180

#: Kilometres from the Earth's centre, towards 0°E, 90°E and the North Pole.
Position = tuple[float, float, float]


def position(latitude: float, longitude: float) -> Position:
    """Return a point's place in space, where neither poles nor the antimeridian are special."""
    north, east = radians(latitude), radians(longitude)
    across = EARTH_RADIUS * cos(north)
    return across * cos(east), across * sin(east), EARTH_RADIUS * sin(north)


def chord(km: float) -> float:
    """Return the straight distance between two positions that are `km` apart on the surface."""
    return 2 * EARTH_RADIUS * sin(min(km / EARTH_RADIUS, pi) / 2)


def kilometres(a: tuple[float, float], b: tuple[float, float]) -> float:
    """Return the great-circle distance between two (latitude, longitude) points."""
    return 2 * EARTH_RADIUS * asin(min(dist(position(*a), position(*b)) / 2 / EARTH_RADIUS, 1))
