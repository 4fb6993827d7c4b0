"""Which city a point belongs to.

Each city is a site with a cost, `slope * kilometres + offset`, and the cheapest site within
`REACH` wins. Only the sites of the point's own area (its state, by the borders) compete. Each
area is cut into square cells, and a cell lists the few sites that can win somewhere inside it.

city_stamp      `stamp` of the borders that the index was made for
sites           one `SITE` per city, by area and then from south to north
area_starts     uint32 per region: where its sites begin
cell_keys       uint64 per cell, ascending: the `cell_key` of its south-west corner
cell_starts     uint32 per cell: where its candidates begin
candidates      uint32 site numbers
"""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import compress, repeat
from math import dist, inf
from typing import Any, Final, TypeVar

from carmen2.gazetteer.borders import SEA, Borders
from carmen2.gazetteer.container import Bytes
from carmen2.gazetteer.sphere import KM_PER_MILE, Position, chord, position

#: Raise it when the layout or the costs change: older indexes are then rebuilt when opened.
_VERSION = 2

#: `county` is the region of a US city that lies in one county, and otherwise 0. `row` is the
#: city to answer with, which for a district is the city that it is part of.
SITE_FIELDS: Final = ("x", "y", "z", "slope", "offset", "county", "row")
SITE_CODES: Final = "fffffii"
SITE: Final = struct.Struct(f"<{SITE_CODES}")

REACH: Final = chord(25 * KM_PER_MILE)
#: Added to the cost of a site in another county than the point's.
OTHER_COUNTY: Final = 4.25

#: No site has a greater slope.
STEEPEST: Final = 6.5
#: A city is less surely the point's own, the more of its radii (1 / slope) lie between them.
RADII: Final = (2.0, 4.0, 6.0, 25.0)

CELL_BITS: Final = 16
STEPS_PER_DEGREE: Final = ((1 << CELL_BITS) - 1) / 360

#: A winning site's row, its distance in kilometres and its slope.
Winner = tuple[int, float, float]

_Integers = TypeVar("_Integers", bound=Any)


def stamp(borders: Borders) -> bytes:
    return f"{_VERSION} {borders.digest}".encode()


def cell_key(area: _Integers, column: _Integers, row: _Integers) -> _Integers:
    """Interleave the bits of a column and a row, so that a square's keys are one range."""
    bits = column | row << 32
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    bits = (bits | bits << 1) & 0x5555555555555555
    key: _Integers = area << 32 | (bits | bits >> 31) & 0xFFFFFFFF
    return key


class CityIndex:
    """The index of one database, read in place."""

    def __init__(self, sections: Mapping[str, Bytes], borders: Borders) -> None:
        self._areas = borders.areas
        self.sites = memoryview(sections["sites"])
        self.area_starts = memoryview(sections["area_starts"]).cast("I")
        self.cell_keys = memoryview(sections["cell_keys"]).cast("q")
        self.cell_starts = memoryview(sections["cell_starts"]).cast("I")
        self.candidates = memoryview(sections["candidates"]).cast("I")
        floats, step = self.sites.cast("f"), len(SITE_FIELDS)
        self._axes = [floats[SITE_FIELDS.index(axis) :: step] for axis in "xyz"]
        self._heights = self._axes[2]
        self._rows = self.sites.cast("i")[SITE_FIELDS.index("row") :: step]

    def winner(self, region: int, latitude: float, longitude: float, limit: float) -> Winner | None:
        """Return the city of a point in a region, if there is one within the chord `limit`."""
        if region == SEA:
            return None
        area, point = self._areas[region], position(latitude, longitude)
        column = int((longitude + 180) * STEPS_PER_DEGREE)
        key = cell_key(area, column, int((latitude + 90) * STEPS_PER_DEGREE))
        cell = bisect_right(self.cell_keys, key)
        listed = self.candidates[self.cell_starts[cell - 1] : self.cell_starts[cell]]
        found = self._cheapest(listed, point, region, REACH)
        if found[1] <= limit if found else limit <= REACH:
            return found
        # The cells are made for the usual reach. Any other needs a search of its own.
        return self._cheapest(self._band(area, point, limit), point, region, limit)

    def rows_near(self, region: int, latitude: float, longitude: float, limit: float) -> list[int]:
        """Return the cities of a region's area that have a site within the chord `limit`."""
        point = position(latitude, longitude)
        band = self._band(self._areas[region], point, limit)
        x, y, z = (axis[band.start : band.stop] for axis in self._axes)
        rows = self._rows[band.start : band.stop]
        distances = map(dist, repeat(point), zip(x, y, z, strict=True))
        return list(compress(rows, map(float(limit).__ge__, distances)))

    def _band(self, area: int, point: Position, limit: float) -> range:
        """Return the sites of an area that are not too far north or south of a point."""
        first, last = self.area_starts[area : area + 2]
        south = bisect_left(self._heights, point[2] - limit, first, last)
        return range(south, bisect_right(self._heights, point[2] + limit, south, last))

    def _cheapest(
        self, numbers: Iterable[int], point: Position, region: int, limit: float
    ) -> Winner | None:
        sites, read, size = self.sites, SITE.unpack_from, SITE.size
        least, found = inf, None
        for number in numbers:
            x, y, z, slope, offset, county, row = read(sites, number * size)
            distance = dist(point, (x, y, z))
            cost = distance * slope + offset
            if cost < least and distance <= limit:
                if county and county != region:
                    cost += OTHER_COUNTY
                if cost < least:
                    least, found = cost, (row, distance, slope)
        return found
