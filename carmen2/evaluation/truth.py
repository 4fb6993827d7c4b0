"""Where a post was sent from, as the shipped database reads its geotag."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from carmen2.evaluation.tasks import COORDINATES, PAPER, PLACE, Task
from carmen2.location import Location
from carmen2.posts.post import Place, Point, Post
from carmen2.resolver import Resolver, get_resolver
from carmen2.resolvers.geotag import geotag_of, is_stock_centre

#: Why a post has no truth.
NO_GEOTAG = "without a geotag"
STOCK_CENTRE = "on a region's stock centre"
CONTRADICTION = "with a point outside its Place"
NOWHERE = "with a geotag that cannot be placed"


class Truth(NamedTuple):
    #: None in the paper's protocol, which compares with the Place itself.
    location: Location | None
    #: None if the geotag is no finer than a region.
    point: Point | None
    place: Place | None

    @property
    def countrycode(self) -> str:
        """The Place's own code comes first, as in the paper."""
        stated = self.place.countrycode.upper() if self.place else ""
        return stated or (self.location and self.location.countrycode) or ""


@cache
def _reference() -> Resolver:
    return get_resolver(("place", "geocode"))


def truth_of(post: Post, task: Task) -> Truth | str:
    """Return the truth about a post, or the reason why there is none."""
    place = post.place
    if task.name == PAPER.name:
        return Truth(None, post.point, place)
    if place is None and post.point is None:
        return NO_GEOTAG
    point = geotag_of(post)
    if post.point and point is None:
        return STOCK_CENTRE if is_stock_centre(post) else CONTRADICTION
    resolve = _reference().resolve_post
    # Where one half of the geotag is under test, the other half judges it.
    found = None
    if task.name == PLACE.name:
        found = resolve(Post(point=point))
    elif task.name == COORDINATES.name:
        found = resolve(Post(place=place))
    found = found or resolve(post)
    if found is None:
        return NOWHERE
    location = found[1]
    if point is None and location.city:  # a table names a town, and gives no box
        point = location.latitude, location.longitude
    return Truth(location, point, place)
