"""Finds the entries of a Carmen location file in a database, whose ids may differ."""

from __future__ import annotations

from collections.abc import Iterable

from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import ALTERNATE, CITY, COUNTRY, Entry
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK, NO_ROW, Record
from carmen2.gazetteer.normalise import normalise
from carmen2.gazetteer.sphere import kilometres

#: Two sources put the centre of one city at most this far apart.
SAME_CITY_KM = 40


def has_point(entry: Entry) -> bool:
    return bool(entry.latitude or entry.longitude) and not entry.borrowed_coordinates


def find_twins(entries: Iterable[Entry], database: Database) -> dict[int, int]:
    """Return the row that is the same place as each entry, by id, for those that have one."""
    twins: dict[int, int] = {}
    # The row of the smallest division that is known to hold each entry, or to be it.
    within: dict[int | None, int] = {}
    for entry in sorted(entries, key=lambda entry: entry.level):
        above = within.get(entry.parent_id, NO_ROW)
        if entry.level == COUNTRY:
            row = _country(entry, database)
        else:
            row = NO_ROW if above == NO_ROW else _place(entry, database.record(above), database)
        within[entry.id] = above if row == NO_ROW else row
        if row != NO_ROW:
            twins[entry.id] = row
    return twins


def _namesakes(entry: Entry, database: Database) -> Iterable[tuple[int, int, Record]]:
    for posting in database.postings(normalise(entry.name)):
        row, kind = posting >> KIND_BITS, posting & KIND_MASK
        if kind <= ALTERNATE:
            yield kind, row, database.record(row)


def _country(entry: Entry, database: Database) -> int:
    if entry.code in database.countries:
        return database.countries[entry.code]
    named = [(kind, row) for kind, row, r in _namesakes(entry, database) if r.level == COUNTRY]
    return min(named)[1] if named else NO_ROW


def _place(entry: Entry, above: Record, database: Database) -> int:
    def distance(record: Record) -> float:
        if entry.level != CITY or not has_point(entry):
            return 0
        return kilometres((entry.latitude, entry.longitude), (record.latitude, record.longitude))

    def could_be(record: Record) -> bool:
        return record.country == above.country and distance(record) <= SAME_CITY_KM

    row = database.row_of(entry.id)
    if row != NO_ROW and (record := database.record(row)).level == entry.level and could_be(record):
        return row

    is_pinned = entry.level == CITY and has_point(entry)
    # Sources disagree on whether a province is a state or a county.
    levels = (CITY,) if entry.level == CITY else range(COUNTRY + 1, CITY)
    found = [
        (record.level != entry.level, kind, distance(record), -record.population, row)
        for kind, row, record in _namesakes(entry, database)
        if record.level in levels
        and could_be(record)
        and (is_pinned or above.state in (NO_ROW, record.state))
    ]
    return min(found)[-1] if found else NO_ROW
