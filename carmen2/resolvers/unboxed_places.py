"""Resolves a Place that has no box, as in tables that keep only its full name."""

from __future__ import annotations

from collections.abc import Iterable

from carmen2.gazetteer.entry import CITY, COUNTRY, COUNTY, CURATED, STATE, TRANSLATED
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW, Record
from carmen2.location import Location
from carmen2.posts.post import Place
from carmen2.resolvers.place_names import (
    BOXED,
    NAMED,
    REGION_KINDS,
    VENUE_KINDS,
    Candidate,
    candidates,
    spellings,
    surroundings,
)

#: One of several namesakes is the answer only if it has this share of their people.
_DOMINANT = 0.8
#: A bare name that might be a venue's is taken for a city only if the city is this large.
_WELL_KNOWN = 100_000


class UnboxedPlace:
    """One Place. `country` is its row, or `NO_ROW` if the Place does not say."""

    def __init__(self, place: Place, country: int, gazetteer: Gazetteer) -> None:
        self._place = place
        self._country = country
        self._gazetteer = gazetteer
        self._around = surroundings(place)
        #: What the full name's last part may mean.
        self._outer = [
            candidate
            for name in self._around[-1:]
            for spelling in spellings(name)
            for candidate in candidates(gazetteer, spelling)
            if self._is_at_home(candidate.record)
        ]

    def is_region(self) -> bool:
        if self._place.kind:
            return self._place.kind in REGION_KINDS
        # Twitter writes a US city with its state, so "New York, USA" is the state.
        level = STATE if self._is_in_us() else None if self._around else COUNTRY
        return level is not None and self._named([self._place.name], (level,)) is not None

    def named_city(self) -> Location | None:
        """Return the city that the Place names, or that it says it is in."""
        place = self._place
        found = None if place.kind == "poi" else self._named(spellings(place.name), (CITY,))
        if found and not (place.kind == "city" or self._around):
            found = found if found.record.population >= _WELL_KNOWN else None
        if found is None and place.kind in (*VENUE_KINDS, ""):
            is_division = any(c.record.level < COUNTY and c.kind <= TRANSLATED for c in self._outer)
            if (place.kind or not is_division) and self._outer and len(self._around[-1]) > 2:
                found = _dominant([c for c in self._outer if c.record.level == CITY])
        if found is None:
            return None
        row, _, record = found
        if record.part_of == NO_ROW:
            return self._answer(row, NAMED)
        county = None if record.county == NO_ROW else record.county
        return self._gazetteer.location(record.part_of, county).found_by("place", NAMED)

    def named_division(self) -> Location | None:
        """Return the country, state or county that the Place names."""
        for level in (STATE, COUNTY) if self._around or self._place.kind else (COUNTRY, STATE):
            if found := self._named(spellings(self._place.name), (level,)):
                return self._answer(found.row, NAMED)
        return None

    def division_around(self) -> Location | None:
        """Return the state or country that the Place says it is in."""
        divisions = [candidate for candidate in self._outer if candidate.record.level < COUNTY]
        if self._around and len(self._around[-1]) == 2:
            # Only US Places end in a code: "CA" is never Canada.
            us = self._gazetteer.database.countries.get("US")
            divisions = [c for c in divisions if c.record.country == us]
        found = _dominant(divisions)
        return found and self._answer(found.row, BOXED)

    def _named(self, names: Iterable[str], levels: tuple[int, ...]) -> Candidate | None:
        outer = {candidate.row for candidate in self._outer}
        for name in names:
            fitting = [
                candidate
                for candidate in candidates(self._gazetteer, name)
                if (record := candidate.record).level in levels
                and self._is_at_home(record)
                and (
                    {record.country, record.state, record.county, record.part_of} & outer
                    or not (self._around if self._country == NO_ROW else outer)
                )
            ]
            if fitting:
                return _dominant(fitting)
        return None

    def _is_in_us(self) -> bool:
        return any(c.row == self._gazetteer.database.countries.get("US") for c in self._outer)

    def _is_at_home(self, record: Record) -> bool:
        return record.country == self._country or NO_ROW in (record.country, self._country)

    def _answer(self, row: int, confidence: float) -> Location:
        return self._gazetteer.location(row).found_by("place", confidence)


def _dominant(namesakes: list[Candidate]) -> Candidate | None:
    """Return the one entry that a name surely means. An alternate name counts for little."""
    if not namesakes or namesakes[0].kind == CURATED:
        return namesakes[0] if namesakes else None
    weights = {
        each.row: (each.record.population + 1) * (1 if each.kind <= TRANSLATED else 0.05)
        for each in reversed(namesakes)
    }
    best = max(namesakes, key=lambda each: weights[each.row])
    return best if weights[best.row] >= _DOMINANT * sum(weights.values()) else None
