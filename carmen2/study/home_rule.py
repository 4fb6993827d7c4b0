"""Chooses one home from all that is known of a user. docs/studies.md states the rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Final, NamedTuple

from carmen2.gazetteer.sphere import kilometres
from carmen2.location import LEVELS, Location

#: A profile weighs as much as geotags in this many weeks, which a holiday seldom reaches.
PROFILE_WEEKS: Final = 4
#: The weight of being somewhere else altogether. It leaves a lone profile 0.91 and one visit 0.71.
DOUBT: Final = 0.4
#: Towns this near are no evidence against each other: people work and go out next door.
NEAR_KM: Final = 50
GEOTAGS: Final = "geotags"

#: The level and name of each division that holds a place, and of the place.
Path = tuple[tuple[str, str], ...]


class Claim(NamedTuple):
    """One answer, and the day of each of a user's posts that gave it ("" if undated)."""

    is_geotag: bool
    provisional: bool
    location: Location
    days: Sequence[str]


class Verdict(NamedTuple):
    """A home, with its confidence, and what speaks for and against it."""

    provisional: bool
    location: Location
    evidence: str
    contrary: str
    geotag_weeks: int


class _Strength(NamedTuple):
    """Each field breaks a tie in those before it."""

    weight: float
    profile_weight: float
    latest_profile: str
    days: int
    posts: int


class _Scales:
    """Weighs any part of one user's claims."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self._profile_days = sum(len(set(claim.days)) for claim in claims if not claim.is_geotag)

    def strength(self, claims: Sequence[Claim]) -> _Strength:
        profiles = [claim for claim in claims if not claim.is_geotag]
        days = sum(len(set(claim.days)) for claim in profiles)
        profile_weight = PROFILE_WEEKS * days / self._profile_days if days else 0
        return _Strength(
            profile_weight + _geotag_weeks(claims),
            profile_weight,
            max((max(claim.days) for claim in profiles), default=""),
            len({day for claim in claims for day in claim.days}),
            sum(len(claim.days) for claim in claims),
        )


def choose_home(
    claims: Sequence[Claim], finest: str = "city", min_confidence: float = 0.0
) -> Verdict | None:
    """Return the home, no finer than the level `finest` and coarser if it is not sure enough."""
    scales = _Scales(claims)
    paths = [_path(claim.location) for claim in claims]
    path = _strongest_path(claims, paths, scales)
    for depth in range(len(path), 0, -1):
        if LEVELS.index(path[depth - 1][0]) <= LEVELS.index(finest):
            verdict = _verdict(path[:depth], claims, paths, scales)
            if (verdict.location.confidence or 0) >= min_confidence:
                return verdict
    return None


def _strongest_path(claims: Sequence[Claim], paths: Sequence[Path], scales: _Scales) -> Path:
    """Vote for a country, then for a state in it, and so on down. A tie ends the descent."""
    chosen: Path = ()
    while True:
        branches: defaultdict[Path, list[Claim]] = defaultdict(list)
        for claim, path in zip(claims, paths, strict=True):
            if len(path) > len(chosen) and _holds(chosen, path):
                branches[path[: len(chosen) + 1]].append(claim)
        if len(branches) < 2:
            if not branches:
                return chosen
            (chosen,) = branches
            continue
        *_, second, first = sorted((scales.strength(own), path) for path, own in branches.items())
        if first[0] == second[0]:
            return chosen
        chosen = first[1]


def _verdict(
    home: Path, claims: Sequence[Claim], paths: Sequence[Path], scales: _Scales
) -> Verdict:
    inside = [claim for claim, path in zip(claims, paths, strict=True) if _holds(home, path)]
    # The confidence only settles the order of equals, so that the order of the input cannot.
    best = max(inside, key=lambda claim: (scales.strength([claim]), _confidence(claim)))
    location = best.location.coarsened(home[-1][0])
    agreeing: list[Claim] = []
    around: list[Claim] = []
    against: list[Claim] = []
    for claim, path in zip(claims, paths, strict=True):
        if _holds(home, path) or _are_neighbours(location, claim.location):
            agreeing.append(claim)
        else:
            (around if _holds(path, home) else against).append(claim)
    weight = scales.strength(agreeing).weight
    share = weight / (weight + scales.strength(against).weight + DOUBT)
    confidence = round(share * max(map(_confidence, inside)), 2)
    return Verdict(
        all(claim.provisional for claim in inside),
        location.found_by(location.resolution_method, confidence, location.hint),
        _kinds(agreeing + around),
        _kinds(against),
        _geotag_weeks(agreeing),
    )


def _path(location: Location) -> Path:
    return tuple((level, name) for level, name in zip(LEVELS, location.name(), strict=True) if name)


def _holds(outer: Path, inner: Path) -> bool:
    return inner[: len(outer)] == outer


def _are_neighbours(home: Location, other: Location) -> bool:
    if not all((each.city or each.county) and each.latitude for each in (home, other)):
        return False
    return kilometres((home.latitude, home.longitude), (other.latitude, other.longitude)) <= NEAR_KM


def _confidence(claim: Claim) -> float:
    confidence = claim.location.confidence
    return 1.0 if confidence is None else confidence  # a plug-in may state none


def _kinds(claims: Sequence[Claim]) -> str:
    methods = {c.location.resolution_method or "plug-in" for c in claims if not c.is_geotag}
    return "+".join(sorted(methods) + [GEOTAGS] * any(claim.is_geotag for claim in claims))


def _geotag_weeks(claims: Sequence[Claim]) -> int:
    """Count calendar weeks, so that a burst of posts from one trip is not a habit."""
    weeks = {_week(day) for claim in claims if claim.is_geotag for day in claim.days}
    return len(weeks - {None}) or len(weeks)


@lru_cache(1 << 14)
def _week(day: str) -> int | None:
    try:
        return (date.fromisoformat(day).toordinal() - 1) // 7
    except ValueError:
        return None
