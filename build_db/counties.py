"""Brings US counties, their FIPS codes and their cities into line with one Census vintage."""

from __future__ import annotations

import io

import shapefile
import shapely

from build_db.borders.shapes import read_census
from build_db.packages import Package
from build_db.world import World
from carmen2.builder.divisions import division_code
from carmen2.builder.supplements import CENSUS_VINTAGE, DivisionFacts

#: Counties of the vintage that GeoNames has since retired or never listed, with their ids there.
_RESTORED = {
    "US.AK.261": (5877395, "Valdez-Cordova Census Area"),
    "US.CT.001": (4834162, "Fairfield County"),
    "US.CT.003": (4835806, "Hartford County"),
    "US.CT.005": (4837802, "Litchfield County"),
    "US.CT.007": (4838627, "Middlesex County"),
    "US.CT.009": (4839373, "New Haven County"),
    "US.CT.011": (4839420, "New London County"),
    "US.CT.013": (4844275, "Tolland County"),
    "US.CT.015": (4845904, "Windham County"),
    "US.DC.001": (4140987, "District of Columbia"),
}
#: It has five counties, and so belongs to none.
_NEW_YORK_CITY = 5128581
#: GeoNames makes each territory a country. Guam is a single county.
_GUAM = "GU"


def align(world: World, census: Package) -> None:
    for code, (place_id, name) in _RESTORED.items():
        world.divisions[code] = DivisionFacts(place_id, code, restored_as=name)
        world.division_names[code] = name

    states = {}
    dbf = io.BytesIO(census.file(f"*/cb_{CENSUS_VINTAGE}_us_state_500k.dbf"))
    for state in shapefile.Reader(dbf=dbf).records():
        letters = state["STUSPS"]
        code = f"US.{letters}" if f"US.{letters}" in world.divisions else letters
        world.divisions[code].fips = state["STATEFP"]
        states[state["STATEFP"]] = code

    polygons = {}
    for fips, polygon in read_census(census.path):
        state_code = states[fips[:2]]
        code = _GUAM if state_code == _GUAM else f"{state_code}.{fips[2:]}"
        world.divisions[code].fips = fips
        polygons[code] = polygon
    for code, division in world.divisions.items():
        division.left_out = code.startswith("US.") and not division.fips
    for code, polygon in polygons.items():
        division = world.divisions[code]
        if not division.latitude:
            inside = polygon.representative_point()
            division.latitude, division.longitude = round(inside.y, 3), round(inside.x, 3)
    _move_cities(world, polygons)


def _move_cities(world: World, polygons: dict[str, shapely.Geometry]) -> None:
    """Put each city in the county that its coordinates resolve to, if that is in its state."""
    codes = list(polygons)
    tree = shapely.STRtree(list(polygons.values()))
    countries = {code[:2] for code in codes} - {_GUAM}
    cities = [c for c in world.cities.values() if c.country in countries and c.id != _NEW_YORK_CITY]
    for city in cities:
        point, stated = shapely.Point(city.longitude, city.latitude), division_code(city)
        state = f"US.{city.admin1}." if city.country == "US" else f"{city.country}."
        near = [codes[i] for i in tree.query(point.buffer(0.2, 1)) if codes[i].startswith(state)]
        stated_county = next((code for code in near if f"{stated}.".startswith(f"{code}.")), None)
        holding = [code for code in near if polygons[code].intersects(point)]
        if stated_county and (stated_county in holding or not holding):
            continue
        if choices := holding or near:
            world.facts(city).division = min(choices, key=lambda c: polygons[c].distance(point))
