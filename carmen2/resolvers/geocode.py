"""Resolves exact coordinates."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from carmen2.errors import OptionError
from carmen2.gazetteer.atlas import Atlas, atlas_of
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.sphere import KM_PER_MILE, chord
from carmen2.location import Location, Resolution
from carmen2.posts.post import Post
from carmen2.posts.values import point
from carmen2.resolvers.added_points import AddedPoints
from carmen2.resolvers.base import NO_EVIDENCE, NOT_A_PLACE, PostResolver, check_probability

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from carmen2.gazetteer.arrays import Array
    from carmen2.resolvers.point_columns import Column

#: A city is less surely the point's own, the more of its radii lie between them.
RADII = (2.0, 4.0, 6.0, 25.0)
CITY_CONFIDENCES = (0.97, 0.92, 0.86, 0.77, 0.65)
#: Of a division, which the borders decide, and of a location that was added.
SURE = 0.99


class GeocodeResolver(PostResolver):
    """Borders decide the country, state and US county; size and distance decide the city.

    Beyond `max_distance` miles from any city, or if the city is less likely than
    `min_confidence`, the answer is the division. `cell_size` is Carmen's, and has no effect.
    """

    def __init__(
        self,
        gazetteer: Gazetteer,
        *,
        max_distance: float = 25,
        cell_size: float | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        super().__init__(gazetteer)
        #: `max_distance` as a chord, in kilometres.
        self.limit = chord(_miles(max_distance) * KM_PER_MILE)
        self.min_confidence = check_probability("min_confidence", min_confidence)

    @cached_property
    def atlas(self) -> Atlas:
        return atlas_of(self.gazetteer.database)

    def resolve_post(self, post: Post) -> Resolution | None:
        location = post.point and self.reverse(*post.point)
        return (False, location) if location else None

    def gap_reason(self, post: Post) -> str:
        if post.point is None:
            return NO_EVIDENCE
        return super().gap_reason(post) if self.resolve_post(post) else NOT_A_PLACE

    def reverse(self, latitude: float, longitude: float) -> Location | None:
        """Return the place of a point, or None at sea, at 0, 0 and for what is not a point."""
        if (fix := point(latitude, longitude)) is None:
            return None
        row, county, confidence = self.decide(*fix)
        return None if row == NO_ROW else self._answer(row, county, confidence)

    def reverse_many(
        self, latitudes: ArrayLike, longitudes: ArrayLike
    ) -> tuple[Array, list[Location]]:
        """Return the distinct answers of `reverse`, and for each point its index or -1."""
        from carmen2.resolvers.many_points import decide_many

        codes, decisions = decide_many(self, latitudes, longitudes).distinct()
        return codes, [self._answer(*decision) for decision in decisions]

    def reverse_columns(self, latitudes: ArrayLike, longitudes: ArrayLike) -> dict[str, Column]:
        """Return the `RECORD_FIELDS` of each point's answer: far faster than `reverse_many`."""
        from carmen2.resolvers.many_points import decide_many
        from carmen2.resolvers.point_columns import record_columns

        return record_columns(self.gazetteer, decide_many(self, latitudes, longitudes))

    def decide(self, latitude: float, longitude: float) -> tuple[int, int, float]:
        """Return the row of a point's place, the row of its US county and the confidence."""
        atlas = self.atlas
        region = atlas.borders.region_at(latitude, longitude)
        lineage = atlas.lineage(region)
        winner = atlas.cities().winner(region, latitude, longitude, self.limit)
        if self.gazetteer.added:
            added = self.gazetteer.derived(AddedPoints)
            rival = winner[1] if winner else inf
            row = added.nearest(latitude, longitude, self.limit, rival, lineage.country)
            if row != NO_ROW:
                return row, NO_ROW, SURE
        if winner:
            row, distance, slope = winner
            confidence = CITY_CONFIDENCES[bisect_left(RADII, distance * slope)]
            if confidence >= self.min_confidence:
                return row, lineage.county, confidence
        return lineage.finest, NO_ROW, SURE

    def _answer(self, row: int, county: int, confidence: float) -> Location:
        place = self.gazetteer.location(row, None if county == NO_ROW else county)
        return place.found_by("geocode", confidence)


def _miles(value: float) -> float:
    try:
        miles = float(value)  # Carmen takes a number in a string, too.
    except (TypeError, ValueError):
        miles = -1.0
    if not miles >= 0:
        raise OptionError(f"max_distance must be a number of miles, 0 or more, not {value!r}")
    return miles
