"""Finds by their coordinates the locations that a user added."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from math import dist, inf

from carmen2.gazetteer.entry import CITY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import position

#: Kilometres. An added place this near wins even over a border, which may be drawn wrongly.
_ON_THE_SPOT = 1.0


class AddedPoints:
    """As in Carmen the nearest wins, since an added location seldom has a population."""

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._record = gazetteer.record
        points = [
            (position(location.latitude, location.longitude), row)
            for row, location in gazetteer.added.items()
            if (location.latitude or location.longitude)
            and abs(location.latitude) <= 90
            and abs(location.longitude) <= 360
        ]
        self._points = sorted(points, key=lambda point: point[0][2])
        #: The z of each point's position, ascending.
        self.heights = [at[2] for at, _ in self._points]
        self._stored_rows = len(gazetteer.database)

    def nearest(
        self, latitude: float, longitude: float, limit: float, rival: float, country: int
    ) -> int:
        """Return the nearest row within `limit` that is no further than the `rival` city.

        An added division counts only if there is no rival. Of equals, the later one wins.
        """
        point = position(latitude, longitude)
        # The database's positions are rounded to about a metre.
        limit = min(limit, rival + 0.002)
        south = bisect_left(self.heights, point[2] - limit)
        best = NO_ROW
        for at, row in self._points[south : bisect_right(self.heights, point[2] + limit)]:
            if (distance := dist(point, at)) > limit:
                continue
            record = self._record(row)
            is_abroad = country not in (NO_ROW, record.country)
            if is_abroad and 0 <= record.country < self._stored_rows and distance > _ON_THE_SPOT:
                continue
            if record.level == CITY or rival == inf:
                best, limit = row, distance
        return best
