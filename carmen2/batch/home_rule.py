"""The one rule for a user's home: their posts vote, from the country down.

Where someone posts is often not where they live, so geotags vote by the week and not by the post.
docs/studies.md states the rule.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from datetime import date
from functools import lru_cache
from typing import Final, NamedTuple

from carmen2.gazetteer.entry import COUNTY
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import LEVELS, Location, Resolution

#: A profile weighs as much as geotags in this many weeks, which a holiday seldom reaches.
PROFILE_WEEKS: Final = 4
#: Towns this near are no evidence against each other: people work and go out next door.
NEAR_KM: Final = 50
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


class Vote(NamedTuple):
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


class HomeEstimate(NamedTuple):
    """A home, with its confidence, and what speaks for and against it."""

    provisional: bool
    location: Location
    evidence: str
    contrary: str
    geotag_weeks: int


def geotag_vote(answer: Resolution, days: Sequence[str]) -> Vote:
    """Return the vote of the geotagged posts of these days, of which an undated one has ""."""
    distinct = frozenset(days)
    weeks = frozenset(map(_week, distinct))
    return _vote(GEOTAGS, answer, distinct, len(days), weeks, 0)


def profile_vote(answer: Resolution, days: Sequence[str], all_days: int) -> Vote:
    """A user's profiles share one weight, by the days on which each was seen."""
    distinct = frozenset(days)
    weight = PROFILE_WEEKS * len(distinct) / all_days
    kind = answer[1].resolution_method or "plug-in"
    return _vote(kind, answer, distinct, len(days), frozenset(), weight)


def choose_home(
    votes: Sequence[Vote], finest: str = "city", min_confidence: float = 0.0
) -> HomeEstimate | None:
    """Return the home, no finer than the level `finest` and coarser if it is not sure enough."""
    path = _strongest_path(votes)
    while path:
        if path[-1][0] <= LEVELS.index(finest):
            estimate = _estimate(path, votes)
            if (estimate.location.confidence or 0) >= min_confidence:
                return estimate
        path = path[:-1]
    return None


def is_at_home(home: Location, place: Location) -> bool:
    """Whether a place lies in a home."""
    if home.facts == place.facts:
        return True
    path = _path_of(home)
    return _path_of(place)[: len(path)] == path


def _path_of(location: Location) -> Path:
    return tuple([step for step in enumerate(location.name()) if step[1]])


def _strongest_path(votes: Sequence[Vote]) -> Path:
    """Vote for a country, then for a state in it, and so on down. A tie ends the descent."""
    depth = 0
    while len(votes) > 1:
        branches: dict[tuple[int, str], list[Vote]] = {}
        for vote in votes:
            if len(vote.path) > depth:
                branches.setdefault(vote.path[depth], []).append(vote)
        ranked = list(branches.values())
        if len(ranked) > 1:
            ranked.sort(key=_strength_of, reverse=True)
        if not ranked or (ranked[1:] and _strength_of(ranked[0]) == _strength_of(ranked[1])):
            return votes[0].path[:depth]
        votes = ranked[0]
        depth += 1
    return votes[0].path if votes else ()


def _estimate(home: Path, votes: Sequence[Vote]) -> HomeEstimate:
    depth = len(home)
    inside = [vote for vote in votes if vote.path[:depth] == home]
    best = max(inside, key=_standing) if inside[1:] else inside[0]
    location = best.location
    if len(best.path) > depth:
        location = location.coarsened(LEVELS[home[-1][0]])
    agreeing, around, against = inside.copy(), [], []
    for vote in votes:
        if vote.path[:depth] == home:
            continue
        if vote.path == home[: len(vote.path)]:
            around.append(vote)
        elif min(home[-1][0], vote.path[-1][0]) >= COUNTY and _are_near(location, vote.location):
            agreeing.append(vote)
        else:
            against.append(vote)
    confidence = max([vote.confidence for vote in inside])
    if against:
        # Squared, so that one visit costs a profile 6% and only a close contest costs much.
        odds_against = (_weight_of(against) / _weight_of(agreeing)) ** 2
        confidence = round(confidence / (1 + odds_against), 2)
    return HomeEstimate(
        all(vote.provisional for vote in inside),
        location.found_by(location.resolution_method, confidence, location.hint),
        _kinds(agreeing + around),
        _kinds(against) if against else "",
        _geotag_weeks(agreeing),
    )


def _standing(vote: Vote) -> tuple[object, ...]:
    return vote.strength, vote.confidence


def _are_near(home: Location, other: Location) -> bool:
    here, there = (home.latitude, home.longitude), (other.latitude, other.longitude)
    return any(here) and kilometres(here, there) <= NEAR_KM


def _kinds(votes: Sequence[Vote]) -> str:
    if len(votes) == 1:
        return votes[0].kind
    return "+".join(sorted({vote.kind for vote in votes}, key=lambda k: (k == GEOTAGS, k)))


def _strength_of(votes: Sequence[Vote]) -> Strength:
    """Weigh votes together."""
    if len(votes) == 1:
        return votes[0].strength
    return _strength(
        _geotag_weeks(votes),
        sum([vote.profile_weight for vote in votes]),
        max([vote.strength.latest_profile for vote in votes]),
        len({day for vote in votes for day in vote.days}),
        sum([vote.strength.posts for vote in votes]),
    )


def _weight_of(votes: Sequence[Vote]) -> float:
    """Return only the `weight` of `_strength_of`, which is quicker."""
    if len(votes) == 1:
        return votes[0].strength.weight
    return sum([vote.profile_weight for vote in votes]) + _geotag_weeks(votes)


def _geotag_weeks(votes: Sequence[Vote]) -> int:
    """Count calendar weeks, so that a burst of posts from one trip is not a habit."""
    return _count({week for vote in votes for week in vote.weeks})


def _vote(
    kind: str,
    answer: Resolution,
    days: frozenset[str],
    posts: int,
    weeks: frozenset[int | None],
    profile_weight: float,
) -> Vote:
    provisional, location = answer
    confidence = 1.0 if location.confidence is None else location.confidence  # a plug-in's
    path = _path_of(location)
    latest = max(days) if profile_weight else ""
    strength = _strength(_count(weeks), profile_weight, latest, len(days), posts)
    return Vote(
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
