"""What a resolver is shown of a post in each task, and the truth that it is held to."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Final, Literal, NamedTuple

from carmen2.errors import OptionError
from carmen2.location import Location, Resolution
from carmen2.posts.post import Details, Place, Point, Post
from carmen2.resolver import DEFAULT_ORDER, Resolver, get_resolver
from carmen2.resolvers.geotag import geotag_of, is_stock_centre
from carmen2.text.protocol import without_geotag

TaskName = Literal["profile", "bio", "text", "place", "coordinates", "paper"]

#: Why a post has no truth.
NO_GEOTAG: Final = "without a geotag"
STOCK_CENTRE: Final = "on a region's stock centre"
CONTRADICTION: Final = "with a point outside its Place"
NOWHERE: Final = "with a geotag that cannot be placed"


class Task(NamedTuple):
    name: TaskName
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


def _details_alone(post: Post) -> Post:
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


def _description(post: Post) -> str:
    return post.details.description if post.details else ""


def _geotag(post: Post) -> str:
    return _place(post) or _point(post)


PROFILE = Task("profile", ("profile",), "a profile", without_geotag, _profile)
BIO = Task("bio", ("bio",), "a description", _details_alone, _description)
PLACE = Task("place", ("place",), "a Place", _place_alone, _place)
COORDINATES = Task("coordinates", ("geocode",), "coordinates", _point_alone, _point)
TEXT = Task("text", ("text",), "text", _details_alone, _text)
PAPER = Task("paper", DEFAULT_ORDER, "a geotag", _everything, _geotag)

TASKS: Final[dict[str, Task]] = {
    task.name: task for task in (PROFILE, BIO, TEXT, PLACE, COORDINATES, PAPER)
}
#: Tasks whose evidence is free text, by the name of the resolver that reads it.
PROSE: Final[dict[str, Task]] = {task.name: task for task in (BIO, TEXT)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise OptionError(f"the task must be one of {', '.join(TASKS)}, not {name!r}")
    return TASKS[name]


class Truth(NamedTuple):
    """Where a post was sent from, as the shipped database reads its geotag."""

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
def reference(census: int | None) -> Resolver:
    """Return the resolver that reads the truth, whichever database is under test."""
    return get_resolver(("place", "geocode"), census=census)


def truth_of(
    post: Post, task: Task, census: int | None = None, answer: Resolution | None = None
) -> Truth | str:
    """Return the truth about a post, or the reason why there is none.

    `answer` is that of the `reference` for the whole post, if it is at hand.
    """
    place = post.place
    if task.name == PAPER.name:
        return Truth(None, post.point, place)
    if place is None and post.point is None:
        return NO_GEOTAG
    point = geotag_of(post)
    if post.point and point is None:
        return STOCK_CENTRE if is_stock_centre(post) else CONTRADICTION
    resolve = reference(census).resolve_post
    # Where one half of the geotag is under test, the other half judges it.
    found = None
    if task.name == PLACE.name:
        found = resolve(Post(point=point))
    elif task.name == COORDINATES.name:
        found = resolve(Post(place=place))
    found = found or answer or resolve(post)
    if found is None:
        return NOWHERE
    location = found[1]
    if point is None and location.city:  # a table names a town, and gives no box
        point = location.latitude, location.longitude
    return Truth(location, point, place)
