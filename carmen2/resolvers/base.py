"""What the built-in resolvers have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Resolution
from carmen2.posts.post import Post


class PostResolver(ABC):
    """Resolves one kind of evidence against a gazetteer, which it does not change.

    A subclass takes the gazetteer and then its options as keywords. It is built anew whenever
    the gazetteer changes, so building must be cheap: keep caches in `Gazetteer.derived`.
    Its answers carry their `resolution_method` and `confidence`.
    """

    #: Whether `Post.details` must be filled in.
    needs_details: ClassVar[bool] = False

    def __init__(self, gazetteer: Gazetteer) -> None:
        self.gazetteer = gazetteer

    @abstractmethod
    def resolve_post(self, post: Post) -> Resolution | None:
        """Return the place that this resolver's evidence gives."""

    def resolve_posts(self, posts: Sequence[Post]) -> list[Resolution | None]:
        """Return what `resolve_post` would for each post. Override it where batches are faster."""
        return list(map(self.resolve_post, posts))
