"""What a text model is."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Protocol, TypeVar, runtime_checkable

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location
from carmen2.posts.post import Post

#: The posts of one user, each with its `details`. A lone post is a user with one post.
Timeline = Sequence[Post]

M = TypeVar("M", bound="BackingOff")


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
