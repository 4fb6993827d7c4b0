"""Each input format, read into one small `Post`. No other package knows a format's fields."""

from carmen2.posts.post import Box, Details, Place, Point, Post
from carmen2.posts.reading import read_post, read_posts

__all__ = ["Box", "Details", "Place", "Point", "Post", "read_post", "read_posts"]
