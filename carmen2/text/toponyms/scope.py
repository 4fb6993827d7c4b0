"""The region that a document is about, by the focus scoring of Web-a-Where (Amitay et al. 2004)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from carmen2.location import LEVELS, Location
from carmen2.text.toponyms.finding import Mention

#: What is left of a mention's weight at each step up the hierarchy.
_DECAY = 0.7


class Scope(NamedTuple):
    location: Location
    score: float


def _lineage(location: Location) -> Iterator[Location]:
    """Yield a place and the divisions around it."""
    while location.level in LEVELS:
        yield location
        location = location.parent()


def scopes(mentions: Iterable[Mention]) -> list[Scope]:
    """Return each place that is named or holds a named one, with its score, best first."""
    scores: dict[Location, float] = defaultdict(float)
    for mention in mentions:
        for steps, place in enumerate(_lineage(mention.location)):
            scores[place] += mention.confidence**2 * _DECAY**steps
    return sorted(map(Scope._make, scores.items()), key=lambda scope: -scope.score)


def scope(mentions: Sequence[Mention]) -> Location | None:
    """Return the best scope. Its confidence is the share of the mentions that agree with it."""
    ranked = scopes(mentions)
    if not ranked:
        return None
    best = ranked[0].location
    around = set(_lineage(best))
    agreeing = [m for m in mentions if m.location in around or best in _lineage(m.location)]
    sureness = max(mention.confidence for mention in agreeing)
    share = sum(m.confidence for m in agreeing) / (sum(m.confidence for m in mentions) or 1)
    return best.found_by("text", round(sureness * share, 3))
