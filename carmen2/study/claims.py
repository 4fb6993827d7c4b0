"""What a user's posts say of their home, and how much each part of it weighs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date
from functools import lru_cache
from typing import Final, NamedTuple

from carmen2.location import Location, Resolution

#: A profile weighs as much as geotags in this many weeks, which a holiday seldom reaches.
PROFILE_WEEKS: Final = 4
GEOTAGS: Final = "geotags"

#: The number in `LEVELS` and the name of each division that holds a place, and of the place.
Path = tuple[tuple[int, str], ...]


class Strength(NamedTuple):
    """Each field breaks a tie in those before it."""

    weight: float
    profile_weight: float
    latest_profile: str
    days: int
    posts: int


class Claim(NamedTuple):
    """One answer that some of a user's posts gave."""

    kind: str  # `GEOTAGS`, or the name of a resolver
    provisional: bool
    location: Location
    confidence: float
    path: Path
    days: frozenset[str]
    weeks: frozenset[int | None]  # of a geotag; None stands for all undated posts
    profile_weight: float  # unrounded
    strength: Strength


def geotag_claim(answer: Resolution, days: Sequence[str]) -> Claim:
    """Return the claim of the geotagged posts of these days, of which an undated one has ""."""
    distinct = frozenset(days)
    weeks = frozenset(map(_week, distinct))
    return _claim(GEOTAGS, answer, distinct, len(days), weeks, 0)


def profile_claim(answer: Resolution, days: Sequence[str], all_days: int) -> Claim:
    """A user's profiles share one weight, by the days on which each was seen."""
    distinct = frozenset(days)
    weight = PROFILE_WEEKS * len(distinct) / all_days
    kind = answer[1].resolution_method or "plug-in"
    return _claim(kind, answer, distinct, len(days), frozenset(), weight)


def strength_of(claims: Sequence[Claim]) -> Strength:
    """Weigh claims together."""
    if len(claims) == 1:
        return claims[0].strength
    return _strength(
        geotag_weeks(claims),
        sum([claim.profile_weight for claim in claims]),
        max([claim.strength.latest_profile for claim in claims]),
        len({day for claim in claims for day in claim.days}),
        sum([claim.strength.posts for claim in claims]),
    )


def weight_of(claims: Sequence[Claim]) -> float:
    """Return only the `weight` of `strength_of`, which is quicker."""
    if len(claims) == 1:
        return claims[0].strength.weight
    return sum([claim.profile_weight for claim in claims]) + geotag_weeks(claims)


def geotag_weeks(claims: Sequence[Claim]) -> int:
    """Count calendar weeks, so that a burst of posts from one trip is not a habit."""
    return _count({week for claim in claims for week in claim.weeks})


def _claim(
    kind: str,
    answer: Resolution,
    days: frozenset[str],
    posts: int,
    weeks: frozenset[int | None],
    profile_weight: float,
) -> Claim:
    provisional, location = answer
    confidence = 1.0 if location.confidence is None else location.confidence  # a plug-in's
    path = tuple([step for step in enumerate(location.name()) if step[1]])
    latest = max(days) if profile_weight else ""
    strength = _strength(_count(weeks), profile_weight, latest, len(days), posts)
    return Claim(
        kind, provisional, location, confidence, path, days, weeks, profile_weight, strength
    )


def _strength(weeks: int, profile_weight: float, latest: str, days: int, posts: int) -> Strength:
    rounded = round(profile_weight, 9)  # so that equal shares tie however they were summed
    return Strength(weeks + rounded, rounded, latest, days, posts)


def _count(weeks: Collection[int | None]) -> int:
    return len(weeks) - (None in weeks) or len(weeks)


@lru_cache(1 << 14)
def _week(day: str) -> int | None:
    try:
        return (date.fromisoformat(day).toordinal() - 1) // 7
    except ValueError:
        return None
