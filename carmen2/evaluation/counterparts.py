"""Finds an answer from any database in the shipped one, so that two answers compare by id."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from carmen2.gazetteer.entry import COUNTRY, STATE, Entry
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.gazetteer.layout import NO_ROW
from carmen2.gazetteer.twins import find_twins
from carmen2.location import Facts, Location
from carmen2.resolvers.geocode import GeocodeResolver


class Counterpart(NamedTuple):
    """Ids in the shipped database; None at a level that a place does not reach."""

    country: int | None = None
    state: int | None = None
    #: The whole city, if the place is a district of one.
    city: int | None = None


#: The id of a level that an answer has and the shipped database lacks. It matches nothing.
UNKNOWN = -1


@lru_cache(1 << 16)
def counterpart_of(facts: Facts) -> Counterpart:
    """Match a place by its codes, its names and its distance. Its id alone proves nothing."""
    shipped = Gazetteer.open()
    if (twin := _same_entry(facts, shipped)) is None:
        facts = _as_territory(facts, shipped)
        twin = _twin(facts, shipped)
    if twin is None:
        return Counterpart(UNKNOWN, None, UNKNOWN if facts.city else None)
    # A region such as New England has a name, but is no state.
    is_informal = facts.known and facts.state_id is None and not (facts.county or facts.city)
    has_state = (facts.state or facts.county or facts.city) and not is_informal
    city = None
    if facts.city:
        city = _whole_city(twin, shipped) if twin.city else UNKNOWN
    return Counterpart(twin.country_id, twin.state_id if has_state else None, city)


def _same_entry(facts: Facts, shipped: Gazetteer) -> Location | None:
    """Return the entry of an answer that has our ids, in the divisions where the answer puts it."""
    row = shipped.row_of(facts.id)
    if row == NO_ROW:
        return None
    entry = shipped.location(row)
    if entry.facts == facts:
        return entry
    if not facts.city or (entry.city, entry.country_id) != (facts.city, facts.country_id):
        return None
    state = shipped.row_of(facts.state_id or UNKNOWN)
    return entry if state == NO_ROW else shipped.location(row, NO_ROW, state)


def _as_territory(facts: Facts, shipped: Gazetteer) -> Facts:
    """Where a file makes Puerto Rico or Kosovo a state, take it for the country that it is here."""
    territory = shipped.division_named(facts.state, COUNTRY)
    stated = shipped.database.countries.get((facts.countrycode or "").upper(), NO_ROW)
    if (
        territory in (NO_ROW, stated)
        or shipped.division_named(facts.state, STATE, stated) != NO_ROW
    ):
        return facts
    code = shipped.location(territory).countrycode
    return facts._replace(country=facts.state, countrycode=code, state=None, state_id=None)


def _twin(facts: Facts, shipped: Gazetteer) -> Location | None:
    lineage = _lineage(facts)
    twins = find_twins(lineage, shipped.database)
    rows = [twins[entry.id] for entry in lineage if entry.id in twins]
    if not rows:
        return None
    finest = shipped.location(rows[-1])
    if lineage[-1].id in twins or (facts.city and facts.borrowed_coordinates):
        return finest
    # Under a name that we do not know, it is whatever lies at its point.
    there = GeocodeResolver(shipped).reverse(facts.latitude, facts.longitude)
    return there if there and there.country_id == finest.country_id else finest


def _lineage(facts: Facts) -> list[Entry]:
    """Return an entry for the country and for each level below it that a place names."""
    names = facts.country, facts.state, facts.county, facts.city
    ids = facts.country_id, facts.state_id, facts.county_id, facts.id
    entries: list[Entry] = []
    for level, (name, stated) in enumerate(zip(names, ids, strict=True)):
        if name or level == COUNTRY:
            entry_id = stated if stated and stated > 0 else -level
            parent_id = entries[-1].id if entries else None
            entries.append(Entry(entry_id, level, name or "", parent_id))
    entries[0] = entries[0]._replace(code=(facts.countrycode or "").upper())
    if not facts.borrowed_coordinates:
        entries[-1] = entries[-1]._replace(latitude=facts.latitude, longitude=facts.longitude)
    return entries


def _whole_city(city: Location, shipped: Gazetteer) -> int:
    whole = shipped.record(shipped.row_of(city.id)).part_of
    return city.id if whole == NO_ROW else shipped.database.ids[whole]
