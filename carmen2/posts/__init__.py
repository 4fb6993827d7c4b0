"""Each input format, read into one small `Post`. No other package knows a format's fields."""

from carmen2.posts.post import WHO_AND_WHEN, Box, Details, Place, Point, Post, Wanted
from carmen2.posts.reading import read_post, read_posts

__all__ = [
    "WHO_AND_WHEN",
    "Box",
    "Details",
    "Place",
    "Point",
    "Post",
    "Wanted",
    "read_post",
    "read_posts",
]
