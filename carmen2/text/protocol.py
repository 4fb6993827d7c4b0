"""What a text model is."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Protocol, TypeVar, runtime_checkable

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location
from carmen2.posts.post import Post

#: 100 miles. A town's confidence is the chance that the user is this near it.
NEAR_KM = 161.0

#: The posts of one user, each with its `details`. A lone post is a user with one post.
Timeline = Sequence[Post]

M = TypeVar("M", bound="BackingOff")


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

    #: The least confidence of an answer. At 0 the model always gives its best local guess.
    min_confidence: float = 0.5

    def at_confidence(self: M, min_confidence: float) -> M:
        """Return the same model with another threshold."""
        other = copy.copy(self)
        other.min_confidence = min_confidence
        return other
