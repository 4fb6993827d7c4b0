"""A location file of Carmen's -> entries.

In these files ids repeat and parent ids dangle, so the names on a row say where it lies.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from carmen2.gazetteer.carmen_rows import read_rows
from carmen2.gazetteer.centres import Centre
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import CITY, COUNTRY, Entry, Name
from carmen2.gazetteer.layout import NO_SEAT
from carmen2.gazetteer.opening import open_database
from carmen2.gazetteer.sphere import kilometres
from carmen2.gazetteer.twins import SAME_CITY_KM, find_twins, has_point
from carmen2.location import LEVELS

_NO_ID = -1

#: The names of a place's country, state, county and city, down to its own.
_Address = tuple[str, ...]


def read_entries(path: Path) -> list[Entry]:
    """Return the places of a file, with its names and ids.

    The files have no populations, which tell namesakes apart, and no ISO or FIPS codes.
    A place that the shipped database knows takes them from there.
    """
    shipped = open_database()
    entries = _Hierarchy([_with_country(row, shipped) for row in read_rows(path)]).entries
    centres = _centres_of_cities(entries)
    twins = find_twins(entries.values(), shipped)
    codes = {entry.code for entry in entries.values()}
    for entry in sorted(entries.values(), key=lambda entry: entry.level):
        twin = twins.get(entry.id)
        if twin is not None:
            entry = _completed(entry, shipped, twin, codes)
        if not has_point(entry):
            if entry.id in centres:
                point = centres[entry.id].point()
            elif twin is not None:
                point = shipped.record(twin).point
            else:
                above = entry if entry.parent_id is None else entries[entry.parent_id]
                point = above.latitude, above.longitude
            entry = entry._replace(latitude=point[0], longitude=point[1], borrowed_coordinates=True)
        entries[entry.id] = entry
    return list(entries.values())


def _with_country(row: dict[str, Any], database: Database) -> dict[str, Any]:
    country = database.countries.get(row.get("countrycode", "").upper())
    return (
        row
        if "country" in row or country is None
        else {**row, "country": database.label(country)[0]}
    )


def _address(row: dict[str, Any]) -> _Address:
    names = [row.get(level, "") for level in LEVELS]
    while not names[-1]:
        names.pop()
    return tuple(names)


class _Hierarchy:
    """One entry for each place that the rows describe, or name as lying above another."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self.entries: dict[int, Entry] = {}
        self._addresses: dict[_Address, int] = {}
        self._countries: dict[str, int] = {}
        self._given_ids = {row.get("id") for row in rows} | {_NO_ID}
        self._spare_ids = (spare for spare in count(-1, -1) if spare not in self._given_ids)
        addressed = sorted(((_address(row), row) for row in rows), key=lambda pair: len(pair[0]))
        self._codes = {
            address[0]: row["countrycode"].upper()
            for address, row in reversed(addressed)
            if "countrycode" in row
        }
        for address, row in addressed:
            self._add(address, row)

    def _add(self, address: _Address, row: dict[str, Any]) -> int:
        level = len(address) - 1
        entry = Entry(
            id=row.get("id", _NO_ID),
            level=level,
            name=address[-1],
            parent_id=self._division(address[:-1], row.get("parent_id", _NO_ID)),
            latitude=row.get("latitude", 0.0),
            longitude=row.get("longitude", 0.0),
            population=row.get("population", 0),
            code=self._codes.get(address[0], "") if level == COUNTRY else "",
            time_zone=row.get("time_zone", ""),
            names=tuple(map(Name, row.get("aliases", ()))),
        )
        earlier = self.entries.get(self._countries.get(entry.code, entry.id))
        if earlier and self._are_one(earlier, entry):
            entry = _united(earlier, entry)
        elif earlier or entry.id == _NO_ID or entry.id in self.entries:
            entry = entry._replace(id=next(self._spare_ids))
        self.entries[entry.id] = entry
        self._addresses.setdefault(address, entry.id)
        if entry.code:
            self._countries[entry.code] = entry.id
        return entry.id

    def _division(self, address: _Address, stated_id: int) -> int | None:
        """Return the id of the division at an address, adding it if the file has no row for it."""
        while address and not address[-1]:
            address = address[:-1]
        if not address:
            return None
        stated = self.entries.get(stated_id)
        if stated and (stated.level, stated.name) == (len(address) - 1, address[-1]):
            is_there = self._division(address[:-1], _NO_ID) == stated.parent_id
            if is_there:
                return stated_id
        if address in self._addresses:
            return self._addresses[address]
        is_free = stated_id not in self._given_ids and stated is None
        return self._add(address, {"id": stated_id} if is_free else {})

    def _are_one(self, first: Entry, second: Entry) -> bool:
        if first.level != second.level or self._country(first) != self._country(second):
            return False
        if first.level != CITY or not (has_point(first) and has_point(second)):
            return True
        points = (first.latitude, first.longitude), (second.latitude, second.longitude)
        return kilometres(*points) <= SAME_CITY_KM

    def _country(self, entry: Entry) -> str:
        while entry.parent_id is not None:
            entry = self.entries[entry.parent_id]
        return entry.code or entry.name


def _united(first: Entry, second: Entry) -> Entry:
    names = [*first.names, *second.names, *([Name(second.name)] * (second.name != first.name))]
    located = first if has_point(first) else second
    return first._replace(
        latitude=located.latitude, longitude=located.longitude, names=tuple(dict.fromkeys(names))
    )


def _centres_of_cities(entries: dict[int, Entry]) -> dict[int, Centre]:
    centres: defaultdict[int, Centre] = defaultdict(Centre)
    for city in entries.values():
        if city.level == CITY and has_point(city):
            for division_id in _ancestors(city, entries):
                centres[division_id].add(city.latitude, city.longitude)
    return centres


def _ancestors(entry: Entry, entries: dict[int, Entry]) -> Iterable[int]:
    while entry.parent_id is not None:
        yield entry.parent_id
        entry = entries[entry.parent_id]


def _completed(entry: Entry, database: Database, row: int, country_codes: set[str]) -> Entry:
    record = database.record(row)
    _, code, fips = database.label(row)
    # A code that the file gives to another of its countries stays with that one.
    if record.level != entry.level or code in country_codes:
        code = ""
    return entry._replace(
        population=entry.population or record.population,
        metro_population=record.metro_population,
        seat_of=None if record.seat_of == NO_SEAT else record.seat_of,
        time_zone=entry.time_zone or database.time_zones[record.zone],
        code=entry.code or code,
        fips=fips,
    )
