"""Numbers that describe the places which a document names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import log1p

from carmen2.location import LEVELS
from carmen2.text import Mention, scope
from carmen2.text.papers.relevance.gipsy import extent, gipsy, square_km

_BIG_CITY = 1_000_000
_SMALL_TOWN = 50_000
_SURE = 0.5


def simple_counts(mentions: Sequence[Mention], words: int) -> list[float]:
    """Count mentions and distinct places: in all, by level, by size, and by certainty."""
    places = [mention.location for mention in mentions]
    cities = [place for place in places if place.level == "city"]
    groups = [
        places,
        *([place for place in places if place.level == level] for level in LEVELS),
        [city for city in cities if city.population >= _BIG_CITY],
        [city for city in cities if city.population < _SMALL_TOWN],
        [mention.location for mention in mentions if mention.confidence >= _SURE],
        [mention.location for mention in mentions if mention.is_hashtag],
    ]
    counts = [count for group in groups for count in (len(group), len(set(group)))]
    for division in ("country_id", "state_id", "county_id"):
        counts.append(len({getattr(place, division) for place in places} - {None}))
    counts += [max(Counter(places).values(), default=0), words]
    return [*map(log1p, counts), min(len(places) / max(words, 1), 1)]


def scope_features(mentions: Sequence[Mention]) -> list[float]:
    """Return the area and confidence of the scope by Web-a-Where, then by GIPSY."""
    focus = scope(mentions)
    if focus is None:
        return [0.0] * 6
    peak = gipsy([(mention.location, mention.confidence) for mention in mentions])
    return [
        log1p(square_km(extent(focus))),
        focus.confidence or 0.0,
        log1p(peak.square_km),
        peak.share,
        # A linear model must be told that no scope is not a small one.
        1.0,
        max(mention.confidence for mention in mentions),
    ]
