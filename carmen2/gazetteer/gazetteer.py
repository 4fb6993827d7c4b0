"""A database together with what one resolver has added to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from carmen2.files import PathLike
from carmen2.gazetteer.borders import shipped_borders
from carmen2.gazetteer.codes import Metro, shipped_codes
from carmen2.gazetteer.database import Database
from carmen2.gazetteer.entry import (
    AIRPORT,
    ALTERNATE,
    CITY,
    COUNTRY,
    COUNTY,
    CURATED,
    POSTCODE,
    PRIMARY,
    STATE,
)
from carmen2.gazetteer.layout import KIND_BITS, KIND_MASK, NO_ROW, NO_SEAT, Record
from carmen2.gazetteer.localities import shipped_localities
from carmen2.gazetteer.normalise import normalise
from carmen2.gazetteer.opening import open_database
from carmen2.location import EARTH, LEVELS, Facts, Location, assemble

T = TypeVar("T")

_CACHED_LOCATIONS = 1 << 14
_COUNTY_FIPS_DIGITS = 5
_CENSUS_COUNTRIES = ("US", "AS", "GU", "MP", "PR", "VI")


class _StoredEntry(NamedTuple):
    """Points at a row without holding the database, so that a location pickles small."""

    path: Path | None
    id: int
    census: int | None = None

    def aliases(self) -> tuple[str, ...]:
        database = open_database(self.path, self.census)
        row = database.row_of(self.id)
        names = [n.text for n in database.names(row) if n.kind not in (AIRPORT, POSTCODE)]
        return tuple(dict.fromkeys([database.label(row)[0], *names]))

    def ancestor(self, location_id: int) -> Location | None:
        gazetteer = Gazetteer.open(self.path, self.census)
        row = gazetteer.row_of(location_id)
        return None if row == NO_ROW else gazetteer.location(row)


class Gazetteer:
    """Places by row, name and id. Added locations take the rows after the database's own.

    `open` returns a gazetteer that the whole process shares: `copy` it before adding to it.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        #: The locations that were added, by row.
        self.added: dict[int, Location] = {}
        #: The postings of names that were added, by key.
        self.added_names: dict[str, list[int]] = {}
        self._added_records: dict[int, Record] = {}
        self._added_ids: dict[int, int] = {}
        self._derived: dict[Callable[[Gazetteer], Any], Any] = {}
        self._lasting: dict[Callable[[Gazetteer], Any], Any] = {}
        self._stored_rows = len(database)
        self._stored_location = lru_cache(_CACHED_LOCATIONS)(self._read_location)

    @staticmethod
    def open(path: PathLike | None = None, census: int | None = None) -> Gazetteer:
        """Open a database with the US counties of the year `census`, by default its latest."""
        return _shared(open_database(path, census))

    def without_additions(self) -> Gazetteer:
        """Return a new gazetteer of the same database, which shares the locations read so far."""
        other = Gazetteer(self.database)
        other._stored_location = self._stored_location
        return other

    def copy(self) -> Gazetteer:
        other = self.without_additions()
        for location in self.added.values():
            other.add(location)
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.database.path, self.database.census, list(self.added.values()))

    def derived(self, build: Callable[[Gazetteer], T]) -> T:
        """Return `build(self)`, made once and dropped when a location is added.

        Indexes and caches live here, so that resolvers made in a loop share them.
        """
        if build not in self._derived:
            self._derived[build] = build(self)
        found: T = self._derived[build]
        return found

    def lasting(self, build: Callable[[Gazetteer], T]) -> T:
        """Return `build(self)`, made once and kept when a location is added."""
        if build not in self._lasting:
            self._lasting[build] = build(self)
        found: T = self._lasting[build]
        return found

    def record(self, row: int) -> Record:
        return self.database.record(row) if row < self._stored_rows else self._added_records[row]

    def name(self, row: int) -> str:
        if row < self._stored_rows:
            return self.database.label(row)[0]
        return self.added[row].name()[self._added_records[row].level]

    def postings(self, key: str) -> Sequence[int]:
        """Return `row << KIND_BITS | kind` for each place with this key, added ones first."""
        stored = self.database.postings(key)
        return [*self.added_names[key], *stored] if key in self.added_names else stored

    def bearers(self, key: str) -> list[tuple[int, Record, int]]:
        """Return the row, record and kind of name of each place with this key."""
        stored = self.database.bearers(key)
        if key not in self.added_names:
            return stored
        rows = [posting >> KIND_BITS for posting in self.added_names[key]]
        return [(row, self._added_records[row], CURATED) for row in rows] + stored

    def localities(self, key: str) -> list[tuple[int, Record]]:
        """Return the row and record of each place that holds a locality with this key.

        Localities are too many and too obscure to count unless a holder is named beside them.
        The record of one far from its county's centre has its own point: see `Location.moved`.
        """
        found, database = [], self.database
        if database.has_geonames_ids:
            for holder, point in shipped_localities().holders(key, database.census):
                if (row := database.row_of(holder)) != NO_ROW:
                    record = database.record(row)
                    if point:
                        record = replace(record, latitude=point[0], longitude=point[1])
                    found.append((row, record))
        return found

    def named(self, name: str) -> Iterator[tuple[int, int]]:
        """Yield the row and kind of name of each place called `name`."""
        for posting in self.postings(normalise(name)):
            yield posting >> KIND_BITS, posting & KIND_MASK

    def row_of(self, location_id: int) -> int:
        """Return the row with this id, or `NO_ROW`."""
        if location_id in self._added_ids:
            return self._added_ids[location_id]
        return self.database.row_of(location_id)

    def row_of_code(self, code: str) -> int:
        """Return the row of the country or state with an ISO code such as "GB" or "GB-SCT"."""
        country, _, state = code.partition("-")
        row = self.database.countries.get(country, NO_ROW)
        return self.division_named(state, STATE, row) if state and row != NO_ROW else row

    def location(self, row: int, county: int | None = None, state: int | None = None) -> Location:
        """Return the place in a row.

        A city can span divisions. `county` and `state` put it in the ones where the evidence
        lies, or with `NO_ROW` in none.
        """
        if row >= self._stored_rows:
            return self.added[row]
        return self._stored_location(row, county, state)

    def location_by_id(self, location_id: int) -> Location:
        """Return the place with this id, or raise KeyError."""
        row = self.row_of(location_id) if isinstance(location_id, Integral) else NO_ROW
        if row == NO_ROW:
            raise KeyError(location_id)
        return self.location(row)

    def locations(self) -> Iterator[Location]:
        """Yield every place."""
        for row in range(self._stored_rows):
            yield self._read_location(row, None, None)
        yield from self.added.values()

    def counties(self, countrycode: str) -> list[Location]:
        """Return a country's second divisions, in the order of their codes.

        For "US" these are the Census Bureau's list, which takes in the territories.
        """
        database = self.database
        columns = database.columns()
        is_census = countrycode == "US"
        codes = _CENSUS_COUNTRIES if is_census else (countrycode,)
        levels = columns["level"] <= COUNTY if is_census else columns["level"] == COUNTY
        divisions = levels.nonzero()[0]
        found = [
            self._read_location(row, None, None)
            for country in (database.countries[c] for c in codes if c in database.countries)
            for row in divisions[columns["country"][divisions] == country].tolist()
            if not is_census or len(database.label(row)[2]) == _COUNTY_FIPS_DIGITS
        ]
        return sorted(found, key=lambda county: (county.county_code or "~", county.id))

    def metros(self) -> list[Metro]:
        """Return the US metropolitan areas, in the order of their codes."""
        return shipped_codes().metros(self.database.census)

    def counted_population(self, location: Location) -> int | None:
        """Return a place's population if a source states one.

        The sum of a division's towns leaves out its countryside, and is no denominator.
        """
        row = self.database.row_of(location.id)
        if row != NO_ROW and self.database.is_population_summed(row):
            return None
        return location.population or None

    def add(self, location: Location) -> int:
        """Make a location known by its name and aliases, and return its row."""
        row = self._stored_rows + len(self.added)
        level = LEVELS.index(location.level or "country")
        self._added_records[row] = self._record_of(location, row, level)
        self.added[row] = location
        if location.id != -1:
            self._added_ids[location.id] = row
        for key in {*map(normalise, (location.name()[level], *location.aliases))} - {""}:
            self.added_names.setdefault(key, []).insert(0, row << KIND_BITS | CURATED)
        self._derived = {}
        return row

    def division_named(self, name: str | None, level: int, within: int = NO_ROW) -> int:
        """Return the row of the division that best bears a name inside another, or `NO_ROW`."""
        best = (CURATED, NO_ROW)
        for row, kind in self.named(name or ""):
            record = self.record(row)
            if record.level == level and within in (NO_ROW, record.country, record.state):
                if kind == PRIMARY:
                    return row
                if min(kind, ALTERNATE) < best[0]:
                    best = (min(kind, ALTERNATE), row)
        return best[1]

    def _record_of(self, location: Location, row: int, level: int) -> Record:
        country = self.database.countries.get((location.countrycode or "").upper())
        if country is None:
            country = self.division_named(location.country, COUNTRY)
        state = self.division_named(location.state, STATE, country)
        county = self.division_named(location.county, COUNTY, country if state == NO_ROW else state)
        lineage = [country, state, county, NO_ROW]
        if lineage[level] == NO_ROW:
            lineage[level] = row
        country, state, county = lineage[:CITY]
        return Record(
            latitude=location.latitude,
            longitude=location.longitude,
            population=location.population,
            metro_population=0,
            country=country,
            state=state,
            county=county,
            part_of=NO_ROW,
            zone=0,
            level=level,
            seat_of=NO_SEAT,
            is_district=False,
            borrowed_coordinates=False,
        )

    def _read_location(self, row: int, county: int | None, state: int | None) -> Location:
        database = self.database
        record = database.record(row)
        name, code, fips = database.label(row)
        place_id, level = database.ids[row], record.level
        lineage = (
            record.country,
            record.state if state is None else state,
            record.county if county is None else county,
        )
        parent = level - 1
        while parent >= COUNTRY and lineage[parent] == NO_ROW:
            parent -= 1
        if parent < COUNTRY:
            above = EARTH.facts
        elif parent == COUNTY and state is not None:
            above = self._stored_location(lineage[parent], None, state).facts
        else:
            above = self._stored_location(lineage[parent], None, None).facts
        country, state_name, county_name = above.country, above.state, above.county
        countrycode, statecode = above.countrycode, above.statecode
        country_id, state_id, county_id = above.country_id, above.state_id, above.county_id
        county_fips, county_code = above.county_fips, above.county_code
        metro_code, metro = above.metro_code, above.metro
        city = whole_city = whole_city_id = None
        if level == CITY:
            city, whole_city, whole_city_id = name, name, place_id
            if (whole := record.part_of) != NO_ROW:
                whole_city, whole_city_id = database.label(whole)[0], database.ids[whole]
            if not county_fips and countrycode in _CENSUS_COUNTRIES:
                centre = self.county_fips_at(record)
                metro_code, metro = shipped_codes().metro_of(centre, database.census)
        elif level == COUNTY:
            county_name, county_id = name, place_id
            county_code = county_code or shipped_codes().county_code(countrycode, place_id)
        elif level == STATE:
            state_name, statecode, state_id = name, code or None, place_id
        else:
            country, countrycode, country_id = name, code or None, place_id
        # By length, since GeoNames files a US territory's counties as states.
        if len(fips) == _COUNTY_FIPS_DIGITS:
            county_fips = county_code = fips
            metro_code, metro = shipped_codes().metro_of(fips, database.census)
        # In the order of `Facts`, whose own constructor takes three times as long.
        facts = (
            place_id, above.id, country, state_name, county_name, city,
            record.latitude, record.longitude, countrycode, statecode,
            fips[:2] or above.state_fips, county_fips, country_id, state_id, county_id,
            record.population, database.time_zones[record.zone] or None,
            record.borrowed_coordinates, True, None, None,
            county_code, whole_city, whole_city_id, metro, metro_code,
        )  # fmt: skip
        origin = tuple.__new__(_StoredEntry, (database.path, place_id, database.census))
        return assemble(tuple.__new__(Facts, facts), origin)

    def county_fips_at(self, city: Record) -> str:
        """Return the FIPS code at a city's centre, which tells the metro area of one that spans."""
        if city.county != NO_ROW and (fips := self.database.label(city.county)[2]):
            return fips
        if city.borrowed_coordinates:
            return ""
        borders = shipped_borders()
        return borders.region(borders.region_at(*city.point), self.database.census).county_fips


@lru_cache(maxsize=8)
def _shared(database: Database) -> Gazetteer:
    return Gazetteer(database)


def _reopened(path: Path | None, census: int, added: list[Location]) -> Gazetteer:
    gazetteer = Gazetteer.open(path, census)
    if added:
        gazetteer = gazetteer.copy()
        for location in added:
            gazetteer.add(location)
    return gazetteer
