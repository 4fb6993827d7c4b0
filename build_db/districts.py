"""Finds the districts of cities, most of which GeoNames' hierarchy lacks."""

from __future__ import annotations

from build_db.tables import rows_of
from build_db.world import World, point_of, pull
from carmen2.builder.districts import WIDEST_REACH_KM, could_hold
from carmen2.builder.divisions import division_code, lineage
from carmen2.builder.places import Place
from carmen2.builder.short_names import short_names
from carmen2.gazetteer.entry import Name
from carmen2.gazetteer.normalise import normalise

_NEIGHBOURHOOD_KM = 45
_SECTION, _CAPITAL, _UNKNOWN = "PPLX", "PPLC", ""
#: How many times the people of a place of unknown kind a city must have, to be taken to hold it.
_UNKNOWN_RATIO = 8
#: The advantage of the city that GeoNames' hierarchy or the municipality points to.
_STATED_WEIGHT = 1.5
_SMALLEST_WITH_SECTIONS = 10_000
_SMALLEST_WITH_UNMARKED_SECTIONS = 100_000
#: The radius of a city's core, by the root of its population: 6 km for a million.
_CORE_KM = 0.006


def mark(world: World, towns: dict[str, Place]) -> None:
    """`towns` has the town of each county that is a municipality."""
    listed = _mark_whole_divisions(world) | _mark_neighbourhoods(world)
    cities, links = world.cities, set(world.hierarchy)
    sections = {child for parent, child in links if could_hold(cities[parent], cities[child])}
    sections.update(city.id for city in world.cities.values() if city.feature == _SECTION)
    self_governing = {town.id for town in towns.values()}
    best: dict[int, tuple[float, int]] = {}
    for city in world.cities.values():
        if city.population < _SMALLEST_WITH_SECTIONS or city.feature == _SECTION:
            continue
        for km, place in world.around(point_of(city), min(3 * _core_km(city) + 3, 30)):
            if place.id in listed or place.id in self_governing or not _may_hold(city, place):
                continue
            is_in_town = towns.get(division_code(place)) is city
            is_stated = is_in_town or (city.id, place.id) in links
            # In the US, GeoNames also calls the unincorporated suburbs sections.
            if place.country == "US" and not is_stated and km > 2 * _core_km(city):
                continue
            if place.id in sections or _is_unmarked_section(city, place, km, is_in_town):
                weight = _STATED_WEIGHT if is_stated else 1
                best[place.id] = max(best.get(place.id, (0, 0)), (weight * pull(km, city), city.id))
    for place_id, (_, city_id) in best.items():
        world.facts(world.cities[place_id]).part_of = city_id


def _may_hold(city: Place, place: Place) -> bool:
    # South Boston and its like carry populations close to their city's.
    is_named_for_it = place.feature == _SECTION and place.name.endswith(f" {city.name}")
    is_large = city.population >= _SMALLEST_WITH_UNMARKED_SECTIONS
    return could_hold(city, place) or (is_named_for_it and is_large and place.admin1 == city.admin1)


def _largest_called(world: World, name: str, country: str) -> Place:
    namesakes = (city for city in world.called(name) if city.country == country)
    return max(namesakes, key=lambda city: city.population)


def _mark_whole_divisions(world: World) -> set[int]:
    """Apply the table of cities that fill whole divisions. Return their ids and their parts'."""
    listed = set()
    for row in rows_of("whole_cities.tsv"):
        codes = row["divisions"].split()
        city = _largest_called(world, row["city"], codes[0][:2])
        listed.add(city.id)
        for _, place in world.around(point_of(city), float(row["km"] or WIDEST_REACH_KM)):
            if place is not city and not set(codes).isdisjoint(_divisions_of(world, place)):
                listed.add(place.id)
                # New Delhi is named in its own right.
                if place.feature != _CAPITAL:
                    world.facts(place).part_of = city.id
        if len(codes) == 1:
            _lend_official_names(world, codes[0], city)
    return listed


def _lend_official_names(world: World, code: str, city: Place) -> None:
    """Give a city the names of its division that contain its own, such as "Bogotá, D.C."."""
    names = {Name(world.division_names[code]), *world.names[world.divisions[code].id]}
    for name in names:
        is_official = normalise(city.name) in normalise(name.text) and name.language in ("", "en")
        if is_official and not short_names("", [name], is_city=False) and "." in code:
            world.add_names(city.id, [name.text])


def _mark_neighbourhoods(world: World) -> set[int]:
    listed = set()
    for row in rows_of("neighbourhoods.tsv"):
        city, parts = _largest_called(world, row["city"], row["country"]), row["parts"].split(", ")
        for _, place in world.around(point_of(city), _NEIGHBOURHOOD_KM):
            if place.name in parts and place.admin1 == city.admin1:
                world.facts(place).part_of = city.id
                listed.add(place.id)
    return listed


def _divisions_of(world: World, place: Place) -> list[str]:
    facts = world.city_facts.get(place.id)
    return lineage((facts and facts.division) or division_code(place))


def _core_km(city: Place) -> float:
    return float(_CORE_KM * city.population**0.5)


def _is_unmarked_section(city: Place, place: Place, km: float, is_in_town: bool) -> bool:
    if city.population < _SMALLEST_WITH_UNMARKED_SECTIONS:
        return False
    is_dwarfed = city.population >= _UNKNOWN_RATIO * place.population
    return is_in_town or (place.feature == _UNKNOWN and is_dwarfed and km <= _core_km(city))
