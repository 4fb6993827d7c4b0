"""Typed values out of untyped JSON. Whatever is missing or of the wrong type reads as empty."""

from __future__ import annotations

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from carmen2.posts.post import Box, Point

Record = Mapping[str, Any]

_NOTHING: Record = MappingProxyType({})
_MONGO_NUMBERS = ("$numberDouble", "$numberInt", "$numberLong", "$numberDecimal")
_EXACT_FLOATS = 2**53


def mapping(value: Any) -> Record:
    """Return a JSON object. Anything with keys will do, such as a row of a pandas frame."""
    if type(value) is dict:
        return value
    if value is None or not hasattr(value, "keys"):
        return _NOTHING
    return dict(value)


def items(value: Any) -> list[Any]:
    """Return a JSON array. Frames read from Parquet hold NumPy arrays in place of lists."""
    if type(value) is list:
        return value
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        return list(value)
    return []


def string(value: Any) -> str:
    """Return a JSON string."""
    return value if isinstance(value, str) else ""


def strings(objects: Any, key: str) -> tuple[str, ...]:
    """Return one string field of each object in an array."""
    if objects is None:
        return ()
    return tuple([text for each in items(objects) if (text := string(mapping(each).get(key)))])


def number(value: Any) -> float:
    """Return a JSON number, even as mongoexport wraps it, or NaN."""
    if type(value) is float:
        return value
    if isinstance(value, dict):
        value = next((value[key] for key in _MONGO_NUMBERS if key in value), None)
    elif isinstance(value, str | bytes | bool):
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def whole_number(value: Any) -> int | None:
    """Return a number with no fraction, unless a float may have rounded it."""
    amount = number(value)
    return int(amount) if amount.is_integer() and abs(amount) < _EXACT_FLOATS else None


def identifier(value: Any) -> str:
    """Return an id as text. One that a float has rounded is no id: it may equal another's."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, dict):
        return string(value.get("$numberLong")) or string(value.get("$numberInt"))
    whole = None if value is None else whole_number(value)
    return "" if whole is None else str(whole)


def point(latitude: Any, longitude: Any) -> Point | None:
    """Return a fix that is on Earth and is not the placeholder 0, 0."""
    north, east = number(latitude), number(longitude)
    if -90 <= north <= 90 and -180 <= east <= 180 and (north or east):
        return north, east
    return None


def lat_lon(pair: Any) -> Point | None:
    """Read ``[latitude, longitude]``."""
    pair = items(pair)
    return point(pair[0], pair[1]) if len(pair) in (2, 3) else None


def lon_lat(pair: Any) -> Point | None:
    """Read GeoJSON's ``[longitude, latitude]``, with or without an altitude."""
    pair = items(pair)
    return point(pair[1], pair[0]) if len(pair) in (2, 3) else None


def bbox(edges: Any) -> Box | None:
    """Read GeoJSON's ``[west, south, east, north]``."""
    edges = items(edges)
    if len(edges) != 4:
        return None
    return _box_around([edges[:2], edges[2:]])


def polygon_box(geometry: Any) -> Box | None:
    """Read a GeoJSON polygon whose corners come in any order, or a single point."""
    corners = mapping(geometry).get("coordinates")
    try:  # Twitter's own ring, which nearly every Place has
        [[[west, south], [x1, y1], [east, north], [x3, y3]]] = corners  # type: ignore[misc]
        if (
            type(west) is type(south) is type(east) is type(north) is float
            and -180 <= west < east <= 180
            and east - west <= 180
            and west * east * south * north
            and -90 <= south < north <= 90
            and (x1, y1, x3, y3) in ((west, north, east, south), (east, south, west, north))
        ):
            return Box(south, west, north, east)
    except (TypeError, ValueError):
        pass
    corners = items(corners)
    first = items(corners[0]) if corners else []
    if not first:
        return _box_around([corners])
    return _box_around(first if items(first[0]) else corners)


def _box_around(corners: list[Any]) -> Box | None:
    # A corner at 0, 0 is a placeholder, like a fix there.
    points = list(map(lon_lat, corners))
    if not points or None in points:
        return None
    latitudes, longitudes = zip(*points, strict=True)
    south, north = min(latitudes), max(latitudes)
    west, east = min(longitudes), max(longitudes)
    # The short way round crosses the antimeridian. A sliver there is no place, though: it is
    # what remains beside a box drawn right round the globe, as for the United States.
    if east - west > 180 and 360 - (east - west) >= (north - south) / 4:
        west, east = east, west
    return Box(south, west, north, east)
