"""The countries, states and counties of a build, by their dotted GeoNames codes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from carmen2.builder.dump import Row
from carmen2.builder.folder import Dumps, Kind
from carmen2.builder.places import COUNTRY_FEATURES, Place, parse_id, parse_population
from carmen2.builder.supplements import DivisionFacts
from carmen2.gazetteer.entry import COUNTY, Name

#: Serbia and Montenegro and the Netherlands Antilles, which countryInfo.txt still lists.
FORMER_COUNTRIES = frozenset({"CS", "AN"})
_COUNTRY_ID_COLUMN = 16


@dataclass
class Division:
    code: str
    id: int
    name: str
    population: int = 0
    point: tuple[float, float] | None = None
    iso: str = ""
    fips: str = ""
    other_names: str = ""
    listed_names: list[Name] = field(default_factory=list)

    @property
    def level(self) -> int:
        return min(self.code.count("."), COUNTY)


def lineage(code: str) -> list[str]:
    """Return the codes of a division and those above it: US.IL.031, US.IL, US."""
    parts = code.split(".", COUNTY)
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def division_code(place: Place) -> str:
    """Return the code of the smallest division that a row says it is in."""
    if place.admin2:
        return f"{place.country}.{place.admin1}.{place.admin2}"
    return f"{place.country}.{place.admin1}" if place.admin1 else place.country


class Divisions:
    """The rows of the tables of divisions, completed from the main table and the supplement."""

    def __init__(self, countries: Collection[str]) -> None:
        self.by_code: dict[str, Division] = {}
        self.by_id: dict[int, Division] = {}
        self._countries = countries

    def __iter__(self) -> Iterator[Division]:
        """Yield the divisions, each after those above it."""
        return (self.by_code[code] for code in sorted(self.by_code))

    def nearest(self, code: str) -> Division | None:
        """Return the division with this code, or else the first above it that exists."""
        if division := self.by_code.get(code):
            return division
        return self.nearest(code.rpartition(".")[0]) if code else None

    def above(self, division: Division) -> Division | None:
        return self.nearest(lineage(division.code)[1]) if division.level else None

    def read_tables(self, dumps: Dumps) -> None:
        for dump in dumps[Kind.COUNTRIES]:
            for countries in dump.read(_parse_countries):
                self._add(countries)
        for dump in dumps[Kind.STATES] + dumps[Kind.COUNTIES]:
            for divisions in dump.read(_parse_divisions, ends_filled=True):
                self._add(divisions)

    def complete(self, places: Iterable[Place], supplement: dict[int, DivisionFacts]) -> None:
        """Call once, when all is read."""
        for place in sorted(places, key=lambda place: place.id):
            self._add([Division(_own_code(place), place.id, place.name)])
            if division := self.by_id.get(place.id):
                division.population = division.population or place.population
                division.point = place.latitude, place.longitude
                division.other_names = f"{place.name},{place.other_names}"
        for facts in supplement.values():
            self._apply(facts)
        for division in list(self.by_code.values()):
            if division.code[:2] not in self.by_code:
                self._remove(division)

    def _apply(self, facts: DivisionFacts) -> None:
        if facts.restored_as and lineage(facts.code)[1] in self.by_code:
            self._add([Division(facts.code, facts.id, facts.restored_as)])
        # GeoNames gives old codes to new divisions, except in the US, whose codes are not its own.
        is_us = facts.code.startswith("US.")
        division = self.by_code.get(facts.code) if is_us else self.by_id.get(facts.id)
        if division is None or division.code[:2] != facts.code[:2]:
            return
        if facts.left_out:
            self._remove(division)
        division.iso, division.fips = facts.iso, facts.fips
        if facts.population and (is_us or not division.population):
            division.population = facts.population
        if division.point is None and (facts.latitude or facts.longitude):
            division.point = facts.latitude, facts.longitude

    def _add(self, divisions: Iterable[Division]) -> None:
        for division in divisions:
            country = division.code[:2]
            is_wanted = country in self._countries or not self._countries
            is_new = division.code not in self.by_code and division.id not in self.by_id
            if is_wanted and is_new and country and country not in FORMER_COUNTRIES:
                self.by_code[division.code] = self.by_id[division.id] = division

    def _remove(self, division: Division) -> None:
        del self.by_code[division.code], self.by_id[division.id]


def _own_code(place: Place) -> str:
    if place.feature in COUNTRY_FEATURES:
        return place.country
    state = f"{place.country}.{place.admin1}"
    return state if place.feature == "ADM1" else f"{state}.{place.admin2}"


def _parse_countries(rows: list[Row]) -> list[Division]:
    return [
        Division(
            code=row[0],
            id=parse_id(row[_COUNTRY_ID_COLUMN]),
            # People join on "Netherlands", which GeoNames gives an article.
            name=row[4].strip().removeprefix("The "),
            population=parse_population(row[7]),
            listed_names=[Name(row[1], "abbr"), Name(row[4].strip(), "en")],
        )
        for row in rows
        if row[_COUNTRY_ID_COLUMN]
    ]


def _parse_divisions(rows: list[Row]) -> list[Division]:
    return [
        Division(code, parse_id(place_id), name.strip() or ascii_name or code)
        for code, name, ascii_name, place_id in rows
    ]
