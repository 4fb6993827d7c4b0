"""Settles between places in one spot that go by the same name."""

from __future__ import annotations

from collections.abc import Sequence

from carmen2.gazetteer.entry import CITY, COUNTRY, COUNTY
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import Record
from carmen2.gazetteer.normalise import normalise
from carmen2.gazetteer.sphere import kilometres
from carmen2.matching.kinds import CODES, Found

# A city stands for its state if it has this share of the state's people.
_MAIN_CITY_SHARE = 0.11
# Baltimore is not in Baltimore County, but next to it.
_NEXT_TO_COUNTY_KM = 30
# GeoNames has some towns twice, or beside a township of the same name.
_SAME_TOWN_KM = 12
_MOST_COMPARED = 12


def overshadowed(found: Sequence[Found], places: Gazetteer) -> set[int]:
    """Return the rows that a bare name does not mean, since it means a namesake there.

    "Madrid" is the city and not the region; "Oklahoma" is the state, not its city or county.
    """
    hidden = set()
    seen: dict[int, list[Found]] = {}
    for place in found[:_MOST_COMPARED]:
        if place[2] in CODES:
            continue
        neighbours = seen.setdefault(place[1].country, [])
        for larger in neighbours:
            pair = (larger, place) if larger[1].level <= place[1].level else (place, larger)
            if lesser := _lesser(*pair, places):
                hidden.add(lesser[0])
        neighbours.append(place)
    return hidden


def _lesser(outer: Found, inner: Found, places: Gazetteer) -> Found | None:
    """Return whichever of two namesakes in one country gives way to the other, if either does."""
    (outer_row, around, outer_kind), (row, record, kind) = outer, inner
    if around.level == COUNTRY:
        # "Kuwait" is the country, but "Brasilia" is Brazil only in Finnish.
        return outer if kind == "primary" and outer_kind != "primary" else inner
    if around.state != record.state:
        return None
    if around.level == record.level:
        return inner if _is_within(record, around, _SAME_TOWN_KM) else None
    if around.level == COUNTY:
        is_there = record.county == outer_row or _is_within(record, around, _NEXT_TO_COUNTY_KM)
        return outer if is_there else None
    if record.level != CITY or not (kind == "primary" or _is_named_for(places, outer_row, row)):
        return inner
    people = record.metro_population or record.population
    return outer if people >= _MAIN_CITY_SHARE * around.population else None


def _is_within(record: Record, other: Record, reach: float) -> bool:
    return kilometres(record.point, other.point) < reach


def _is_named_for(places: Gazetteer, state: int, city: int) -> bool:
    return normalise(places.name(city)) in normalise(places.name(state))
