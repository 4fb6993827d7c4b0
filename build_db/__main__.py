"""Rebuilds every generated file in carmen2/data from the pinned packages."""

from __future__ import annotations

import argparse
from pathlib import Path

from build_db import (
    borders,
    codes,
    counties,
    districts,
    dumps,
    geonames,
    localities,
    municipalities,
    namesakes,
    native_names,
    statistics_codes,
    terms,
    translations,
    urban_areas,
    words,
)
from build_db.packages import Packages, fetch
from carmen2.builder import build_database
from carmen2.gazetteer.borders import SHIPPED_BORDERS
from carmen2.gazetteer.container import Container, pack, save
from carmen2.gazetteer.database import SHIPPED_CITY_INDEX, SHIPPED_DATABASE, Database
from carmen2.gazetteer.writing.city_index import build_sections
from carmen2.matching.tables import WORD_FREQUENCIES

_WORK = Path(__file__).parent / "work"
_DUMPS = _WORK / "dumps"


def write_dumps(packages: Packages) -> None:
    """Turn the packages into GeoNames' dump files, the two supplements and the codes file."""
    world = geonames.gather(packages)
    us_counties = counties.align(world, packages)
    translations.add(world, packages)
    native_names.tag(world)
    towns = municipalities.match(world)
    namesakes.correct(world, packages)
    districts.mark(world, towns, packages)
    urban_areas.add(world, packages["libmagics++-data"])
    codes.add_airports(world, packages["airportsdata"])
    codes.add_postcodes(world, packages)
    dumps.write(world, _DUMPS)
    statistics_codes.write(world, us_counties, packages)


def build_locations(packages: Packages) -> None:
    pins = {name: f"{each.version} sha256:{each.sha256}" for name, each in packages.items()}
    notes = {"packages": pins}
    build_database(_DUMPS, SHIPPED_DATABASE, notes=notes, index_cities=False, progress=True)


def build_borders(packages: Packages) -> None:
    borders.build(SHIPPED_DATABASE, packages, SHIPPED_BORDERS)


def build_localities(packages: Packages) -> None:
    localities.build(Database(Container.open(SHIPPED_DATABASE), None), packages)


def build_city_index(packages: Packages) -> None:
    database = Database(Container.open(SHIPPED_DATABASE), None)
    sections = build_sections(database.sections, database.countries)
    save(SHIPPED_CITY_INDEX, pack({"rows_digest": database.metadata["rows_digest"]}, sections))


def build_words(packages: Packages) -> None:
    words.build(WORD_FREQUENCIES)


def build_terms(packages: Packages) -> None:
    terms.build()


_STEPS = {
    "dumps": write_dumps,
    "locations": build_locations,
    "borders": build_borders,
    "index": build_city_index,
    "localities": build_localities,
    "words": build_words,
    "terms": build_terms,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m build_db", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_STEPS, default=_STEPS, help="steps to run")
    chosen = parser.parse_args().only
    packages = fetch(_WORK / "downloads")
    for name, step in _STEPS.items():
        if name in chosen:
            print(name, flush=True)
            step(packages)


if __name__ == "__main__":
    main()
