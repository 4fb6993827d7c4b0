"""Geotagged posts -> users with a home."""

from __future__ import annotations

from collections.abc import Sequence

from carmen2.posts.post import Point, Post
from carmen2.resolvers.boxes import centre, diagonal
from carmen2.resolvers.geotag import true_fix
from carmen2.resolvers.place_names import REGION_KINDS
from carmen2.text.distances import medoid
from carmen2.text.examples import Example
from carmen2.text.protocol import without_geotag

_LARGEST_TOWN_KM = 200


def geotag_of(post: Post) -> Point | None:
    """Return where a post was sent from: a real fix, or the middle of a Place of a town's size."""
    place = post.place
    if post.point or place is None:
        return true_fix(post)
    if place.box is None or place.kind in REGION_KINDS or diagonal(place.box) > _LARGEST_TOWN_KM:
        return None
    return centre(place.box)


def example_of(name: str, posts: Sequence[Post], geotags: Sequence[Point | None]) -> Example:
    """Return a user whose home is the most central of their geotags, of which there must be one."""
    points = [point for point in geotags if point]
    blind = tuple(map(without_geotag, posts))
    return Example(name, points[medoid(points)], blind, tuple(geotags))
