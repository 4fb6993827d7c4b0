"""The centre of a set of points on the globe."""

from __future__ import annotations

from math import atan2, degrees, hypot

from carmen2.gazetteer.sphere import position


class Centre:
    """A weighted mean taken in space, so that Fiji's does not fall in Africa."""

    __slots__ = ("x", "y", "z")

    def __init__(self) -> None:
        self.x = self.y = self.z = 0.0

    def add(self, latitude: float, longitude: float, weight: float = 1) -> None:
        x, y, z = position(latitude, longitude)
        self.x += weight * x
        self.y += weight * y
        self.z += weight * z

    def absorb(self, other: Centre) -> None:
        self.x += other.x
        self.y += other.y
        self.z += other.z

    def point(self) -> tuple[float, float]:
        """Return the latitude and longitude, to GeoNames' five decimals."""
        north, east = atan2(self.z, hypot(self.x, self.y)), atan2(self.y, self.x)
        return round(degrees(north), 5), round(degrees(east), 5)
