"""Geometry of a Place's box, which may cross the antimeridian."""

from __future__ import annotations

from math import cos, hypot, radians

from carmen2.gazetteer.sphere import KM_PER_DEGREE
from carmen2.posts.post import Box, Point


def width(box: Box) -> float:
    """Return a box's extent in degrees of longitude."""
    return box.east - box.west + (360 if box.west > box.east else 0)


def is_point(box: Box) -> bool:
    return box.south == box.north and box.west == box.east


def point_in(box: Box, up: float, across: float) -> Point:
    """Return the point at these fractions of a box's height and width."""
    longitude = box.west + across * width(box)
    return box.south + up * (box.north - box.south), longitude - 360 * (longitude > 180)


def centre(box: Box) -> Point:
    return point_in(box, 0.5, 0.5)


def diagonal(box: Box) -> float:
    """Return roughly the kilometres between opposite corners."""
    across = width(box) * cos(radians(box.south + box.north) / 2)
    return hypot(box.north - box.south, across) * KM_PER_DEGREE


def degrees_outside(box: Box, latitude: float, longitude: float) -> float:
    """Return the margin that a box would need to hold a point: 0 if it does."""
    south, west, north, east = box
    if west <= longitude <= east:
        return max(south - latitude, latitude - north, 0.0)
    past = (longitude - west) % 360
    return max(south - latitude, latitude - north, min(past - width(box), 360 - past), 0.0)
