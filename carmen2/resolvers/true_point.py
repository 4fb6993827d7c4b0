"""The point that stands as the truth when a model is trained or scored."""

from __future__ import annotations

from carmen2.posts.post import Point, Post
from carmen2.resolvers.boxes import centre, diagonal
from carmen2.resolvers.geotag import true_fix
from carmen2.resolvers.place_names import REGION_KINDS

_LARGEST_TOWN_KM = 200


def geotag_of(post: Post) -> Point | None:
    """Return where a post was sent from: a real fix, or the middle of a Place of a town's size."""
    place = post.place
    if post.point or place is None:
        return true_fix(post)
    if place.box is None or place.kind in REGION_KINDS or diagonal(place.box) > _LARGEST_TOWN_KM:
        return None
    return centre(place.box)
