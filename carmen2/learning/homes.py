"""Geotagged posts -> users with a home."""

from __future__ import annotations

from collections.abc import Sequence

from carmen2.posts.post import Point, Post
from carmen2.text.distances import medoid
from carmen2.text.examples import Example


def example_of(name: str, posts: Sequence[Post], geotags: Sequence[Point | None]) -> Example:
    """Return a user whose home is the most central of their geotags, of which there must be one."""
    points = [point for point in geotags if point]
    blind = tuple(post._replace(point=None, place=None, raw=None) for post in posts)
    return Example(name, points[medoid(points)], blind, tuple(geotags))
