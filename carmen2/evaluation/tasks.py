"""What a resolver is shown of a post in each task."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from carmen2.errors import OptionError
from carmen2.posts.post import Details, Post
from carmen2.resolver import DEFAULT_ORDER
from carmen2.text.protocol import without_geotag


class Task(NamedTuple):
    name: str
    #: The resolvers to ask, unless the user names others.
    order: tuple[str, ...]
    #: What the task is about, as in "with a profile".
    evidence: str
    shown: Callable[[Post], Post]
    #: That evidence in words; empty if a post has none.
    asked: Callable[[Post], str]


def _hints(post: Post) -> Post:
    return Post("", post.lang, post.user_lang, post.time_zone, post.utc_offset, details=Details())


def _place_alone(post: Post) -> Post:
    return _hints(post)._replace(place=post.place)


def _point_alone(post: Post) -> Post:
    return _hints(post)._replace(point=post.point)


def _text_alone(post: Post) -> Post:
    return _hints(post)._replace(details=post.details)


def _everything(post: Post) -> Post:
    return post


def _profile(post: Post) -> str:
    return post.profile


def _place(post: Post) -> str:
    place = post.place
    return (place.full_name or place.name or place.country or "a Place") if place else ""


def _point(post: Post) -> str:
    return "{:.2f}, {:.2f}".format(*post.point) if post.point else ""


def _text(post: Post) -> str:
    return post.details.text if post.details else ""


def _geotag(post: Post) -> str:
    return _place(post) or _point(post)


PROFILE = Task("profile", ("profile",), "a profile", without_geotag, _profile)
PLACE = Task("place", ("place",), "a Place", _place_alone, _place)
COORDINATES = Task("coordinates", ("geocode",), "coordinates", _point_alone, _point)
TEXT = Task("text", ("text",), "text", _text_alone, _text)
PAPER = Task("paper", DEFAULT_ORDER, "a geotag", _everything, _geotag)

TASKS = {task.name: task for task in (PROFILE, PLACE, COORDINATES, TEXT, PAPER)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise OptionError(f"the task must be one of {', '.join(TASKS)}, not {name!r}")
    return TASKS[name]
