"""The rows of a table of counts, and the one row in which each answer is counted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple

from carmen2.errors import OptionError
from carmen2.gazetteer.entry import COUNTY, STATE
from carmen2.gazetteer.gazetteer import Gazetteer
from carmen2.location import Location

REGION_LEVELS: Final = ("country", "state", "county")

STATE_ONLY: Final = "state known, county unknown"
COUNTRY_ONLY: Final = "country only"
ELSEWHERE: Final = "elsewhere"
UNRESOLVED: Final = "unresolved"

_COUNTY_DIGITS: Final = 5
_STATE_DIGITS: Final = 2

#: A kind of row, and the code or id of its place.
Key = tuple[str, str | int | None]


class Row(NamedTuple):
    """A region, or a remainder that no one region can be given."""

    kind: str  # a level for a region
    place: Location | None
    #: The division whose own count is the sum of this row and its siblings.
    parent: str | None = None
    #: Of a region, where the database has a true figure.
    population: int | None = None

    @property
    def is_region(self) -> bool:
        return self.kind in REGION_LEVELS

    @property
    def label(self) -> str:
        """A name that tells the row from all others."""
        names = [name for name in reversed(self.place.name()) if name] if self.place else []
        if self.is_region:
            return ", ".join(dict.fromkeys(names[:2]))
        return f"{names[0]}: {self.kind}" if names else self.kind


def keys_of(location: Location | None, level: str) -> tuple[Key, ...]:
    """Return the rows that could count an answer, best first. The last is in every table."""
    if location is None:
        return ((UNRESOLVED, None),)
    facts = location.facts
    country = facts.countrycode and facts.countrycode.upper()
    if level == "county":
        finer: tuple[Key, ...] = (level, facts.county_fips), (STATE_ONLY, facts.state_fips)
    elif level == "state":
        finer = ((level, facts.state_id),)
    else:
        return (level, country), (ELSEWHERE, None)
    return *finer, (COUNTRY_ONLY, country), (ELSEWHERE, None)


def rows_of(gazetteer: Gazetteer, level: str, country: str | None = None) -> dict[Key, Row]:
    """Return the regions in the order of their codes, and then the remainders."""
    if level not in REGION_LEVELS:
        raise OptionError(f"cannot count by {level!r}; choose from {', '.join(REGION_LEVELS)}")
    countries = {
        code: gazetteer.location(row) for code, row in sorted(gazetteer.database.countries.items())
    }
    if country is not None:
        if level != "state":
            raise OptionError("a country can be chosen only for the level state")
        if country.upper() not in countries:
            raise OptionError(f"{country!r} is not the ISO code of a country, such as US or BR")
        countries = {country.upper(): countries[country.upper()]}
    lister = {"country": _countries, "state": _states, "county": _counties}[level]
    rows = dict(lister(gazetteer, countries))
    if not any(row.is_region for row in rows.values()):
        wanted = "US county with a FIPS code" if level == "county" else level
        raise OptionError(f"this database has no {wanted} to count by")
    summed = set(gazetteer.database.metadata.get("summed_populations", ()))
    for key, row in rows.items():
        # The sum of a region's towns leaves out its countryside, and would inflate its rate.
        if row.is_region and row.place and row.place.id not in summed:
            rows[key] = row._replace(population=row.place.population or None)
    return rows | {(kind, None): Row(kind, None) for kind in (ELSEWHERE, UNRESOLVED)}


def _countries(gazetteer: Gazetteer, countries: dict[str, Location]) -> Iterator[tuple[Key, Row]]:
    for code, country in countries.items():
        yield ("country", code), Row("country", country)


def _states(gazetteer: Gazetteer, countries: dict[str, Location]) -> Iterator[tuple[Key, Row]]:
    columns = gazetteer.database.columns()
    states = map(gazetteer.location, (columns["level"] == STATE).nonzero()[0].tolist())
    for state in sorted(states, key=lambda s: (s.countrycode or "", s.statecode or "~", s.id)):
        if state.countrycode in countries:
            yield ("state", state.id), Row("state", state, state.countrycode)
    for code, country in countries.items():
        yield (COUNTRY_ONLY, code), Row(COUNTRY_ONLY, country, code)


def _counties(gazetteer: Gazetteer, countries: dict[str, Location]) -> Iterator[tuple[Key, Row]]:
    # GeoNames files a US territory as a country, and its counties as states.
    database = gazetteer.database
    columns = database.columns()
    coded: dict[str, int] = {}
    for row in database.countries.values():
        if database.label(row)[2] or row == database.countries.get("US"):
            inside = (columns["country"] == row) & (columns["level"] <= COUNTY)
            coded |= {database.label(each)[2]: each for each in inside.nonzero()[0].tolist()}
    counties = sorted(fips for fips in coded if len(fips) == _COUNTY_DIGITS)
    for fips in counties:
        yield ("county", fips), Row("county", gazetteer.location(coded[fips]), fips[:_STATE_DIGITS])
    for fips in sorted(fips for fips in coded if len(fips) == _STATE_DIGITS):
        yield (STATE_ONLY, fips), Row(STATE_ONLY, gazetteer.location(coded[fips]), fips)
    if "US" in countries:
        yield (COUNTRY_ONLY, "US"), Row(COUNTRY_ONLY, countries["US"])
