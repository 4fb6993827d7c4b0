"""Chooses one home from a user's claims. docs/studies.md states the rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from carmen2.gazetteer.entry import COUNTY
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import LEVELS, Location
from carmen2.study.claims import GEOTAGS, Claim, Path, geotag_weeks, strength_of, weight_of

#: The weight of living somewhere else altogether. It leaves a profile 0.91 and one visit 0.71.
DOUBT: Final = 0.4
#: Towns this near are no evidence against each other: people work and go out next door.
NEAR_KM: Final = 50


class Verdict(NamedTuple):
    """A home, with its confidence, and what speaks for and against it."""

    provisional: bool
    location: Location
    evidence: str
    contrary: str
    geotag_weeks: int


def choose_home(
    claims: Sequence[Claim], finest: str = "city", min_confidence: float = 0.0
) -> Verdict | None:
    """Return the home, no finer than the level `finest` and coarser if it is not sure enough."""
    path = _strongest_path(claims)
    while path:
        if path[-1][0] <= LEVELS.index(finest):
            verdict = _verdict(path, claims)
            if (verdict.location.confidence or 0) >= min_confidence:
                return verdict
        path = path[:-1]
    return None


def _strongest_path(claims: Sequence[Claim]) -> Path:
    """Vote for a country, then for a state in it, and so on down. A tie ends the descent."""
    depth = 0
    while len(claims) > 1:
        branches: dict[tuple[int, str], list[Claim]] = {}
        for claim in claims:
            if len(claim.path) > depth:
                branches.setdefault(claim.path[depth], []).append(claim)
        ranked = list(branches.values())
        if len(ranked) > 1:
            ranked.sort(key=strength_of, reverse=True)
        if not ranked or (ranked[1:] and strength_of(ranked[0]) == strength_of(ranked[1])):
            return claims[0].path[:depth]
        claims = ranked[0]
        depth += 1
    return claims[0].path if claims else ()


def _verdict(home: Path, claims: Sequence[Claim]) -> Verdict:
    depth = len(home)
    inside = [claim for claim in claims if claim.path[:depth] == home]
    best = max(inside, key=_standing) if inside[1:] else inside[0]
    location = best.location
    if len(best.path) > depth:
        location = location.coarsened(LEVELS[home[-1][0]])
    agreeing, around, against = inside.copy(), [], []
    for claim in claims:
        if claim.path[:depth] == home:
            continue
        if claim.path == home[: len(claim.path)]:
            around.append(claim)
        elif min(home[-1][0], claim.path[-1][0]) >= COUNTY and _are_near(location, claim.location):
            agreeing.append(claim)
        else:
            against.append(claim)
    weight = weight_of(agreeing)
    share = weight / (weight + (weight_of(against) if against else 0) + DOUBT)
    confidence = round(share * max([claim.confidence for claim in inside]), 2)
    return Verdict(
        all(claim.provisional for claim in inside),
        location.found_by(location.resolution_method, confidence, location.hint),
        _kinds(agreeing + around),
        _kinds(against) if against else "",
        geotag_weeks(agreeing),
    )


def _standing(claim: Claim) -> tuple[object, ...]:
    return claim.strength, claim.confidence


def _are_near(home: Location, other: Location) -> bool:
    here, there = (home.latitude, home.longitude), (other.latitude, other.longitude)
    return any(here) and kilometres(here, there) <= NEAR_KM


def _kinds(claims: Sequence[Claim]) -> str:
    return "+".join(sorted({claim.kind for claim in claims}, key=lambda k: (k == GEOTAGS, k)))
