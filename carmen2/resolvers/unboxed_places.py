"""Resolves a Place that has no box, as in tables that keep only its full name."""

from __future__ import annotations

from collections.abc import Iterable

from carmen2.gazetteer.entry import CITY, COUNTRY, COUNTY, CURATED, PRIMARY, STATE, TRANSLATED
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW, Record
from carmen2.gazetteer.sphere import kilometres
from carmen2.location import Location
from carmen2.posts.post import Place
from carmen2.resolvers.place_names import (
    NAMED,
    US_TERRITORIES,
    VENUE_KINDS,
    Candidate,
    candidates,
    city_of,
    spellings,
    surroundings,
)

#: One of several namesakes is the answer only if it has this share of their weight.
_DOMINANT = 0.75
_WEIGHT_OF_KIND = {CURATED: 1e12, PRIMARY: 1.0, TRANSLATED: 0.3}
_WEIGHT_OF_OTHER_NAMES = 0.03
#: Kilometres. Namesakes this near each other are no rivals.
_SAME_PLACE = 25
#: A name that nothing else in the Place confirms is taken for a city only if it is this large.
_WELL_KNOWN = 100_000
#: A city that shares its name with a state is meant unless the state is this many times larger.
_OUTWEIGHED = 30


class UnboxedPlace:
    """One Place. `country` is its row, or `NO_ROW` if the Place does not say."""

    def __init__(self, place: Place, country: int, gazetteer: Gazetteer) -> None:
        self._place = place
        self._gazetteer = gazetteer
        self._around = around = surroundings(place)[-1:]
        is_code = bool(around) and len(around[0]) == 2 and around[0].isascii()
        countries = gazetteer.database.countries
        if country == NO_ROW and is_code:
            # Only US Places end in a code: "CA" is never Canada.
            country = countries.get(around[0] if around[0] in US_TERRITORIES else "US", NO_ROW)
        self._country = country
        #: What the last part of the full name may mean.
        self._outer = [
            each
            for name in around
            for each in candidates(gazetteer, name)
            if self._is_at_home(each.record) and (each.record.level <= STATE or not is_code)
        ]

    def implied_kind(self) -> str:
        """Return "country" or "admin" if the name alone shows that the Place is one, else ""."""
        name, us = self._place.name, self._gazetteer.database.countries.get("US")
        if not self._around:
            return "country" if self._named([name], COUNTRY) else ""
        if (state := self._named([name], STATE)) is None:
            return ""
        city = self._named([name], CITY)
        # Twitter writes a US city with its state, so "New York, USA" is the state.
        if state.record.country == us:
            return "admin" if any(each.row == us for each in self._outer) else ""
        is_outweighed = not city or state.record.population > _OUTWEIGHED * city.record.population
        return "admin" if is_outweighed and any(map(_is_country, self._outer)) else ""

    def named_city(self) -> Location | None:
        """Return the city that the Place names, or that it says it is in."""
        place = self._place
        found = None if place.kind == "poi" else self._named(spellings(place.name), CITY)
        is_confirmed = self._outer or (place.kind == "city" and self._country != NO_ROW)
        if found and not is_confirmed and found.record.population < _WELL_KNOWN:
            found = None
        if found is None:
            # "Midtown, Manhattan" names its city last.
            is_venue = place.kind in VENUE_KINDS
            found = _dominant(
                [each for each in self._outer if each.record.level == CITY or not is_venue]
            )
            if not found or found.record.level != CITY:
                return None
            if not is_venue and found.record.population < _WELL_KNOWN:
                return None
        return city_of(self._gazetteer, place, found, found.record.county).found_by("place", NAMED)

    def named_division(self) -> Location | None:
        """Return the state or county that the Place names."""
        if not self._outer and self._country == NO_ROW and not self._place.kind:
            return None
        for level in (STATE, COUNTY):
            found = self._named(spellings(self._place.name), level)
            # "Jefferson, GA" is a town, not Jefferson County.
            if found and (self._place.kind or found.kind in (PRIMARY, CURATED)):
                return self._answer(found)
        return None

    def division_around(self) -> Location | None:
        """Return the state or country that the Place says it is in."""
        found = _dominant([each for each in self._outer if each.record.level <= STATE])
        is_named = found and (found.kind <= TRANSLATED or self._country != NO_ROW)
        return self._answer(found) if found and (is_named or _is_country(found)) else None

    def _named(self, names: Iterable[str], level: int) -> Candidate | None:
        outer = {each.row for each in self._outer}
        for name in names:
            fitting = [
                each
                for each in candidates(self._gazetteer, name)
                if each.record.level == level
                and self._is_at_home(each.record)
                and (not outer or outer & _holders(each.record))
            ]
            if fitting:
                return _dominant(fitting)
        return None

    def _is_at_home(self, record: Record) -> bool:
        return record.country == self._country or NO_ROW in (record.country, self._country)

    def _answer(self, found: Candidate) -> Location:
        return self._gazetteer.location(found.row).found_by("place", NAMED)


def _is_country(candidate: Candidate) -> bool:
    return candidate.record.level == COUNTRY


def _holders(record: Record) -> set[int]:
    return {record.country, record.state, record.county, record.part_of}


def _dominant(namesakes: list[Candidate]) -> Candidate | None:
    """Return the one entry that a name surely means."""

    def weight(each: Candidate) -> float:
        return (each.record.population + 1) * _WEIGHT_OF_KIND.get(each.kind, _WEIGHT_OF_OTHER_NAMES)

    best = max(namesakes, key=weight, default=None)
    if best is None:
        return None
    rivals = [
        each
        for each in namesakes
        if each.row not in _holders(best.record)
        and best.row not in _holders(each.record)
        and kilometres(each.record.point, best.record.point) > _SAME_PLACE
    ]
    return best if weight(best) >= _DOMINANT * sum(map(weight, [best, *rivals])) else None
