"""Resolves one chunk: the same function serves one core, a pool and a cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from carmen2.batch.accounts import Tally
from carmen2.batch.chunks import Chunk
from carmen2.batch.compression import compressed_for
from carmen2.batch.forms import Form
from carmen2.batch.settings import check_coarsening
from carmen2.batch.walk import Outcome, outcome_of
from carmen2.location import Resolution
from carmen2.posts import Post
from carmen2.resolver import Resolver

#: Counts anything about a chunk's posts, which have their details, and their answers.
Observer = Callable[[Resolver, list[Post], list[Resolution | None]], Mapping[Any, int]]


class Annotation(NamedTuple):
    """What to find out about each post."""

    resolver: Resolver
    all_evidence: bool = False
    coarsen: str | None = None
    observer: Observer | None = None

    def check(self) -> None:
        """Refuse a level that does not exist."""
        check_coarsening(self.coarsen)

    def coarsened(self, answer: Resolution | None) -> Resolution | None:
        """Back an answer off to the level asked for."""
        if answer is None or self.coarsen is None:
            return answer
        return answer[0], answer[1].coarsened(self.coarsen)


class Piece(NamedTuple):
    """A chunk's share of each output."""

    output: Any
    notices: bytes
    observed: Mapping[Any, int]


class Annotate(NamedTuple):
    """The work on a chunk. Outputs are named only so that their pieces can be compressed."""

    annotation: Annotation
    form: Form
    target: str
    notices: str | None

    def do(self, chunk: Chunk) -> Outcome:
        resolver, all_evidence, coarsen, observer = annotation = self.annotation
        details = resolver.needs_details or self.form.needs_details or observer is not None
        batch = chunk.read(details, resolver.needs_raw)
        answers = resolver.resolve_posts(batch.posts)
        if coarsen:
            answers = list(map(annotation.coarsened, answers))
        evidence = None
        if all_evidence:
            evidence = [
                {name: annotation.coarsened(own) for name, own in resolver.evidence(post).items()}
                for post in batch.posts
            ]
        _count(batch.tally, batch.posts, answers)
        output = self.form.render(batch, answers, evidence)
        piece = Piece(
            compressed_for(self.target, output) if self.form.is_bytes else output,
            compressed_for(self.notices, b"".join(batch.notices)) if self.notices else b"",
            observer(resolver, batch.posts, answers) if observer else {},
        )
        return outcome_of(batch, piece)


def _count(tally: Tally, posts: list[Post], answers: list[Resolution | None]) -> None:
    locations = [answer[1] for answer in answers if answer]
    tally.resolved = len(locations)
    tally.levels = Counter([location.level or "earth" for location in locations])
    tally.methods = Counter([location.resolution_method or "plug-in" for location in locations])
    tally.evidence = Counter(
        place=sum([post.place is not None for post in posts]),
        coordinates=sum([post.point is not None for post in posts]),
        profile=sum([post.profile != "" for post in posts]),
    )
