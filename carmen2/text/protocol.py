"""What a text model is."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location
from carmen2.posts.post import Details, Point, Post

#: 100 miles. A town's confidence is the chance that the user is this near it.
NEAR_KM = 161.0

#: The posts of one user, each with its `details`. A lone post is a user with one post.
Timeline = Sequence[Post]

M = TypeVar("M", bound="BackingOff")


def is_near(km: Any) -> Any:
    """The test of Acc@161, for one distance or an array of them. NaN, for no answer, fails it."""
    return km <= NEAR_KM


def without_geotag(post: Post) -> Post:
    """Return a post as a text model sees it, in training and in use: it cannot copy the answer."""
    if post.point or post.place or post.raw:
        return post._replace(point=None, place=None, raw=None)
    return post


@runtime_checkable
class TextModel(Protocol):
    """Locates users from what they write."""

    def locate(self, users: Sequence[Timeline], gazetteer: Gazetteer) -> Sequence[Location | None]:
        """Return a location with its `confidence`, or None, for each user.

        A user's answer must not depend on the other users in the batch.
        """


class BackingOff:
    """A model that answers at the finest level that is likely enough."""

    #: The least confidence of an answer. At 0 the model always gives its best guess.
    min_confidence: float = 0.5

    def at_confidence(self: M, min_confidence: float) -> M:
        """Return the same model with another threshold."""
        other = copy.copy(self)
        other.min_confidence = min_confidence
        return other


VALIDATION_SHARE = 0.15
_ITEMS_AT_ONCE = 512

T = TypeVar("T")
R = TypeVar("R")


class Example(NamedTuple):
    """A user whose home is known. The posts have lost their geotags, so no model can copy them."""

    name: str  # as others mention it, in lower case; else the user's id
    home: Point
    posts: tuple[Post, ...] = ()
    geotags: tuple[Point | None, ...] = ()  # one for each post
    author: Details = Details()  # of any post, for the roster


class TrainingData(NamedTuple):
    """Everything that a kind of model is given to train on."""

    train: Sequence[Example]
    #: Other users, for early stopping and calibration.
    validation: Sequence[Example]
    gazetteer: Gazetteer
    seed: int = 0
    show_progress: bool = False
    #: Users with a home and no text. Mentions of them are evidence.
    bystanders: Sequence[Example] = ()
    #: The posts of users with no geotag, a tuple for each user.
    unlabelled: Sequence[tuple[Post, ...]] = ()
    cores: int = 1

    def in_parts(self, job: Callable[[Sequence[T]], R], items: Sequence[T], label: str) -> list[R]:
        """Return what a job makes of each run of some hundreds of items, using all `cores`."""
        from carmen2.workers import collector_paused, ordered_map

        starts = range(0, len(items), _ITEMS_AT_ONCE)
        # Forked workers have the items already, so only positions are sent.
        results = ordered_map(lambda i: job(items[i : i + _ITEMS_AT_ONCE]), starts, self.cores)
        with collector_paused(), closing(results):
            return list(progress_bar(results, label * self.show_progress, len(starts)))


def progress_bar(items: Iterable[T] | None, label: str, total: int | None = None) -> Any:
    """Return a tqdm bar, which shows only if it has a label."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # its thread would outlive the call, and keep workers from forking

    return Bar(items, desc=label, total=total, disable=not label)


def split_users(
    users: Iterable[Example], share: float, seed: int = 0
) -> tuple[list[Example], list[Example]]:
    """Return the users kept and the `share` held out, whatever order they come in."""

    def lot(user: Example) -> bytes:
        return hashlib.blake2b(f"{seed} {user.name}".encode(errors="replace")).digest()

    shuffled = sorted(users, key=lot)
    held_out = max(round(len(shuffled) * share), share > 0 and len(shuffled) > 1)
    return shuffled[held_out:], shuffled[:held_out]
